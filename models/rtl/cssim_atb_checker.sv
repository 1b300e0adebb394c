// The rules of the ATB protocol that can be seen on one link. For simulation only.
module cssim_atb_checker (
    input logic        clk,
    input logic        resetn,
    input logic        atvalid,
    input logic        atready,
    input logic [31:0] atdata,
    input logic [1:0]  atbytes,
    input logic [6:0]  atid,
    input logic        afvalid,
    input logic        afready,
    input logic        syncreq
);

  logic [40:0] payload;
  logic        is_reserved;

  assign payload = {atid, atbytes, cssim_atb_pkg::used_lanes(atdata, atbytes)};
  // 0x7B marks a flush, and 0x7D a trigger.
  assign is_reserved = atid == 7'h00 || (atid >= 7'h70 && atid != 7'h7B && atid != 7'h7D);

  quiet_in_reset :
  assert property (@(posedge clk) !resetn && $past(!resetn) |-> !atvalid && !afvalid)
  else $error("ATVALID or AFVALID is high during reset");

  handshakes_are_known :
  assert property (@(posedge clk)
      resetn |-> !$isunknown({atvalid, atready, afvalid, afready, syncreq}))
  else $error("a handshake signal is unknown");

  payload_is_known :
  assert property (@(posedge clk) resetn && atvalid |-> !$isunknown(payload))
  else $error("ATID, ATBYTES or ATDATA is unknown in a transfer");

  valid_stays :
  assert property (@(posedge clk) resetn && $past(resetn && atvalid && !atready) |-> atvalid)
  else $error("ATVALID fell before ATREADY");

  payload_stays :
  assert property (@(posedge clk)
      resetn && atvalid && $past(resetn && atvalid && !atready) |-> payload == $past(payload))
  else $error("ATID, ATBYTES or ATDATA changed before ATREADY");

  id_is_allowed :
  assert property (@(posedge clk) resetn && atvalid |-> !is_reserved)
  else $error("ATID has a reserved value");

  flush_request_stays :
  assert property (@(posedge clk) resetn && $past(resetn && afvalid && !afready) |-> afvalid)
  else $error("AFVALID fell before AFREADY");

endmodule
