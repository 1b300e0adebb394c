// An ETF that is slower than the model and pads differently, which is legal. The number in the file
// `fault` plants one mistake in it.
module faulty_etf (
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

  typedef enum int {
    None,
    DropsBeat,
    KeepsFlushToItself,
    EndsFlushEarly,
    ChangesStalledData,
    StaysStalled,
    ReadsWrongly,
    NeverAnswers
  } fault_t;

  fault_t fault;
  int file, beats, words;
  logic was_stalled, etf_atready, etf_afvalid, etf_afready, etf_pready, swallows, sticks;
  logic [31:0] etf_atdata, etf_prdata;

  initial begin
    file = $fopen("fault", "r");
    if (file == 0 || $fscanf(file, "%d", fault) != 1) fault = None;
  end

  always_ff @(posedge clk) begin
    beats <= resetn ? beats + int'(atvalid_s && atready_s) : 0;
    words <= resetn ? words + int'(psel && penable && paddr == 12'h010) : 0;
    was_stalled <= atvalid_m && !atready_m;
  end

  assign swallows = fault == DropsBeat && beats == 100;
  assign sticks = fault == StaysStalled && beats == 100;
  assign atready_s = etf_atready && !sticks;
  assign afvalid_s = etf_afvalid && fault != KeepsFlushToItself;
  assign afready_m = etf_afready || (fault == EndsFlushEarly && afvalid_s && afready_s);
  assign atdata_m = etf_atdata ^ 32'(fault == ChangesStalledData && was_stalled);
  assign prdata = etf_prdata ^ (fault == ReadsWrongly && words == 100 ? 32'h100 : 0);
  assign pready = etf_pready && fault != NeverAnswers;

  cssim_etf #(
      .STOP_FRAMES (3),
      .FIFO_LATENCY(1000)
  ) etf (
      .atvalid_s(atvalid_s && !swallows && !sticks),
      .atready_s(etf_atready),
      .afvalid_s(etf_afvalid),
      .afready_s(afready_s || fault == KeepsFlushToItself),
      .atdata_m(etf_atdata),
      .afready_m(etf_afready),
      .prdata(etf_prdata),
      .pready(etf_pready),
      .trigin(1'b0),
      .flushin(1'b0),
      .*
  );

endmodule
