// A funnel that is timed unlike cssim's own: a beat passes in the cycle in which it comes, the
// inputs take turns after every beat, and a register access has a wait state.
//
//   cssim record --component funnel0=plain_funnel.so -- PROGRAM
module plain_funnel (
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
  logic [31:0] management_data;
  logic write;

  cssim_management #(
      .PART(12'h908),
      .DEVTYPE(8'h12),
      .DEVID(32'h38)
  ) management (
      .penable(penable && pready),
      .read_data(management_data),
      .locked(),
      .*
  );

  assign prdata  = paddr == 12'h000 ? 32'(enabled) : management_data;
  assign pslverr = 1'b0;

  logic [7:0] requests, unflushed;
  logic [2:0] last, chosen;
  logic stalled, flushing;

  assign requests = atvalid_s & enabled;

  always_comb begin
    chosen = last;
    for (int distance = 7; distance > 0; distance--) begin
      if (!stalled && requests[last+3'(distance)]) chosen = last + 3'(distance);
    end
  end

  // A beat that is on offer stays on offer, even if its input is disabled meanwhile.
  assign atvalid_m = requests[chosen] || stalled;
  assign {atid_m, atbytes_m, atdata_m} = {atid_s[chosen], atbytes_s[chosen], atdata_s[chosen]};

  always_comb begin
    atready_s = ~enabled;
    if (atvalid_m) atready_s[chosen] = atready_m;
  end

  // It holds no trace, so it has flushed as soon as its inputs have.
  assign afvalid_s = unflushed;
  assign afready_m = flushing && unflushed == '0;
  assign syncreq_s = syncreq_m ? enabled : '0;

  always_ff @(posedge clk or negedge resetn) begin
    if (!resetn) begin
      {enabled, pready, last, stalled, flushing, unflushed} <= '0;
    end else begin
      pready <= psel && penable && !pready;
      if (write && paddr == 12'h000) enabled <= pwdata[7:0];
      last <= chosen;
      stalled <= atvalid_m && !atready_m;
      flushing <= afvalid_m && !afready_m;
      unflushed <= afvalid_m && !flushing ? enabled : unflushed & ~afready_s;
    end
  end

endmodule
