// An ATB replicator with ID filters. docs/rtl.md gives the choices that the protocol leaves open.
module cssim_replicator (
    input logic clk,
    input logic resetn,

    input  logic atvalid_s,
    output logic atready_s,
    input  logic [31:0] atdata_s,
    input  logic [1:0] atbytes_s,
    input  logic [6:0] atid_s,
    output logic afvalid_s,
    input  logic afready_s,
    output logic syncreq_s,

    output logic [1:0] atvalid_m,
    input  logic [1:0] atready_m,
    output logic [1:0][31:0] atdata_m,
    output logic [1:0][1:0] atbytes_m,
    output logic [1:0][6:0] atid_m,
    input  logic [1:0] afvalid_m,
    output logic [1:0] afready_m,
    input  logic [1:0] syncreq_m,

    input  logic        psel,
    input  logic        penable,
    input  logic        pwrite,
    input  logic [11:0] paddr,
    input  logic [31:0] pwdata,
    output logic [31:0] prdata,
    output logic        pready,
    output logic        pslverr
);

  // Bit n drops the IDs 0xn0 to 0xnF.
  logic [1:0][7:0] filters;
  logic [31:0] management_data;
  logic write, is_filter;

  cssim_management #(
      .PART(12'h909),
      .DEVTYPE(8'h22),
      .DEVID(32'h2)
  ) management (
      .read_data(management_data),
      /* verilator lint_off PINCONNECTEMPTY */
      .locked(),
      /* verilator lint_on PINCONNECTEMPTY */
      .*
  );

  assign pready = 1'b1;
  assign pslverr = 1'b0;
  assign is_filter = paddr == 12'h000 || paddr == 12'h004;
  assign prdata = is_filter ? 32'(filters[paddr[2]]) : management_data;

  cssim_atb_pkg::beat_t head;
  // A bit for each output.
  logic [1:0] wanted, head_wanted, delivered, asking, answering;
  logic has_head, pop, flushed, flush_start;

  assign wanted = ~{filters[1][atid_s[6:4]], filters[0][atid_s[6:4]]};
  assign atvalid_m = has_head ? head_wanted & ~delivered : '0;
  assign pop = has_head && (atvalid_m & ~atready_m) == '0;
  assign atdata_m = {2{head.data}};
  assign atbytes_m = {2{head.bytes}};
  assign atid_m = {2{head.id}};

  assign afready_m = flushed ? answering : '0;
  assign asking = afvalid_m & ~afready_m;
  assign flush_start = asking != '0 && (answering == '0 || flushed);

  cssim_atb_stage #(
      .WIDTH(43)
  ) stage (
      .push(atvalid_s && atready_s && wanted != '0),
      .pushed({wanted, atid_s, atbytes_s, atdata_s}),
      .has_room(atready_s),
      .head({head_wanted, head}),
      .flush_both(flush_start),
      .flush_stage(1'b0),
      .flush_end(flushed),
      .afvalid(afvalid_s),
      .afready(afready_s),
      /* verilator lint_off PINCONNECTEMPTY */
      .will_have_head(),
      .will_be_flushed(),
      /* verilator lint_on PINCONNECTEMPTY */
      .*
  );

  always_ff @(posedge clk or negedge resetn) begin
    if (!resetn) begin
      {filters, delivered, answering, syncreq_s} <= '0;
    end else begin
      if (write && is_filter) filters[paddr[2]] <= pwdata[7:0];
      delivered <= pop ? '0 : delivered | (atvalid_m & atready_m);
      if (flush_start || flushed) answering <= asking;
      syncreq_s <= syncreq_m != '0;
    end
  end

endmodule
