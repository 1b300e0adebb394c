// An ATB funnel with 8 inputs. docs/rtl.md gives the choices that the protocol leaves open.
module cssim_funnel (
    input logic clk,
    input logic resetn,

    input  logic [7:0] atvalid_s,
    output logic [7:0] atready_s,
    input  logic [7:0][31:0] atdata_s,
    input  logic [7:0][1:0] atbytes_s,
    input  logic [7:0][6:0] atid_s,
    output logic [7:0] afvalid_s,
    input  logic [7:0] afready_s,
    output logic [7:0] syncreq_s,

    output logic atvalid_m,
    input  logic atready_m,
    output logic [31:0] atdata_m,
    output logic [1:0] atbytes_m,
    output logic [6:0] atid_m,
    input  logic afvalid_m,
    output logic afready_m,
    input  logic syncreq_m,

    input  logic        psel,
    input  logic        penable,
    input  logic        pwrite,
    input  logic [11:0] paddr,
    input  logic [31:0] pwdata,
    output logic [31:0] prdata,
    output logic        pready,
    output logic        pslverr
);

  logic [7:0] enabled;
  logic [3:0] hold_time;
  logic [7:0][2:0] priorities;
  logic [31:0] management_data;
  logic write;

  cssim_management #(
      .PART(12'h908),
      .DEVTYPE(8'h12),
      .DEVID(32'h38)
  ) management (
      .read_data(management_data),
      /* verilator lint_off PINCONNECTEMPTY */
      .locked(),
      /* verilator lint_on PINCONNECTEMPTY */
      .*
  );

  assign pready = 1'b1;
  assign pslverr = 1'b0;
  assign prdata = paddr == 12'h000 ? 32'({hold_time, enabled}) :
                  paddr == 12'h004 ? 32'(priorities) : management_data;

  always_ff @(posedge clk or negedge resetn) begin
    if (!resetn) begin
      {hold_time, enabled} <= 12'h300;
      priorities <= '0;
    end else if (write) begin
      if (paddr == 12'h000) {hold_time, enabled} <= pwdata[11:0];
      if (paddr == 12'h004) priorities <= pwdata[23:0];
    end
  end

  logic [2:0] owner;
  logic [3:0] sent;  // by the owner, in this turn
  logic flushing;
  logic [7:0] waiting, will_wait, flushed, will_be_flushed;
  cssim_atb_pkg::beat_t heads[8];

  logic sends, flush_start, flush_end;
  assign sends = atvalid_m && atready_m;
  assign flush_start = afvalid_m && !flushing;
  assign flush_end = afvalid_m && afready_m;

  for (genvar port = 0; port < 8; port++) begin : inputs
    cssim_atb_stage #(
        .WIDTH(41)
    ) stage (
        .push(atvalid_s[port] && atready_s[port] && enabled[port]),
        .pushed({atid_s[port], atbytes_s[port], atdata_s[port]}),
        .pop(sends && owner == port),
        .has_room(atready_s[port]),
        .has_head(waiting[port]),
        .will_have_head(will_wait[port]),
        .head(heads[port]),
        .flush_both(flush_start && enabled[port]),
        .flush_stage(flush_start && !enabled[port]),
        .afvalid(afvalid_s[port]),
        .afready(afready_s[port]),
        .flushed(flushed[port]),
        .will_be_flushed(will_be_flushed[port]),
        .*
    );
  end

  assign atvalid_m = waiting[owner];
  assign {atid_m, atbytes_m, atdata_m} = heads[owner];
  assign afready_m = &flushed;

  // Narrows the requests down: first to those that a flush waits for, then by each bit of the
  // priority, and last to the one that comes next after the owner.
  function automatic logic [2:0] winner(logic [7:0] requests, logic [7:0] late);
    logic [7:0] left, better;
    left = (requests & ~late) != '0 ? requests & ~late : requests;
    for (int weight = 2; weight >= 0; weight--) begin
      for (int port = 0; port < 8; port++) better[port] = left[port] && !priorities[port][weight];
      if (better != '0) left = better;
    end
    winner = owner;
    for (int distance = 7; distance > 0; distance--) begin
      if (left[owner+3'(distance)]) winner = owner + 3'(distance);
    end
  endfunction

  logic [3:0] next_sent;
  logic keeps_turn;
  assign next_sent = sent + 4'(sends);
  // A hold time of 15 is reserved, and counts as 14.
  assign keeps_turn = will_wait[owner] && next_sent != 0 && next_sent <= hold_time &&
                      next_sent != 15;

  always_ff @(posedge clk or negedge resetn) begin
    if (!resetn) begin
      owner <= 3'd7;
      {sent, flushing, syncreq_s} <= '0;
    end else begin
      flushing  <= flush_start || (flushing && !flush_end);
      syncreq_s <= syncreq_m ? enabled : '0;
      if (!atvalid_m || atready_m) begin
        sent <= keeps_turn ? next_sent : '0;
        if (!keeps_turn && will_wait != '0) owner <= winner(will_wait, will_be_flushed);
      end
    end
  end

endmodule
