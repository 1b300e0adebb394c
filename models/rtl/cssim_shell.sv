// Gives any component the same ports, for the harness, and puts a checker on each of its links.
// cssim_verilate sets the macros.
/* verilator lint_off UNUSED */
/* verilator lint_off UNDRIVEN */
/* verilator lint_off SYNCASYNCNET */
module cssim_shell (
    input logic clk,
    input logic resetn,

    input  logic [7:0]       atvalid_s,
    output logic [7:0]       atready_s,
    input  logic [7:0][31:0] atdata_s,
    input  logic [7:0][1:0]  atbytes_s,
    input  logic [7:0][6:0]  atid_s,
    output logic [7:0]       afvalid_s,
    input  logic [7:0]       afready_s,
    output logic [7:0]       syncreq_s,

    output logic [7:0]       atvalid_m,
    input  logic [7:0]       atready_m,
    output logic [7:0][31:0] atdata_m,
    output logic [7:0][1:0]  atbytes_m,
    output logic [7:0][6:0]  atid_m,
    input  logic [7:0]       afvalid_m,
    output logic [7:0]       afready_m,
    input  logic [7:0]       syncreq_m,

    input logic trigin,
    input logic flushin,

    input  logic        psel,
    input  logic        penable,
    input  logic        pwrite,
    input  logic [11:0] paddr,
    input  logic [31:0] pwdata,
    output logic [31:0] prdata,
    output logic        pready,
    output logic        pslverr
);

  localparam int Inputs = `CSSIM_INPUTS;
  localparam int Outputs = `CSSIM_OUTPUTS;

  `CSSIM_TOP #(`CSSIM_PARAMETERS) component (
      .clk,
      .resetn,
`ifdef CSSIM_HAS_OUTPUTS
      .atvalid_m(atvalid_m[Outputs-1:0]),
      .atready_m(atready_m[Outputs-1:0]),
      .atdata_m(atdata_m[Outputs-1:0]),
      .atbytes_m(atbytes_m[Outputs-1:0]),
      .atid_m(atid_m[Outputs-1:0]),
      .afvalid_m(afvalid_m[Outputs-1:0]),
      .afready_m(afready_m[Outputs-1:0]),
      .syncreq_m(syncreq_m[Outputs-1:0]),
`endif
`ifdef CSSIM_HAS_APB
      .psel,
      .penable,
      .pwrite,
      .paddr,
      .pwdata,
      .prdata,
      .pready,
      .pslverr,
`endif
`ifdef CSSIM_HAS_TRIGGERS
      .trigin,
      .flushin,
`endif
      .atvalid_s(atvalid_s[Inputs-1:0]),
      .atready_s(atready_s[Inputs-1:0]),
      .atdata_s(atdata_s[Inputs-1:0]),
      .atbytes_s(atbytes_s[Inputs-1:0]),
      .atid_s(atid_s[Inputs-1:0]),
      .afvalid_s(afvalid_s[Inputs-1:0]),
      .afready_s(afready_s[Inputs-1:0]),
      .syncreq_s(syncreq_s[Inputs-1:0])
  );

  for (genvar port = 0; port < Inputs; port++) begin : inputs
    cssim_atb_checker rules (
        .clk,
        .resetn,
        .atvalid(atvalid_s[port]),
        .atready(atready_s[port]),
        .atdata (atdata_s[port]),
        .atbytes(atbytes_s[port]),
        .atid   (atid_s[port]),
        .afvalid(afvalid_s[port]),
        .afready(afready_s[port]),
        .syncreq(syncreq_s[port])
    );
  end

  for (genvar port = 0; port < Outputs; port++) begin : outputs
    cssim_atb_checker rules (
        .clk,
        .resetn,
        .atvalid(atvalid_m[port]),
        .atready(atready_m[port]),
        .atdata (atdata_m[port]),
        .atbytes(atbytes_m[port]),
        .atid   (atid_m[port]),
        .afvalid(afvalid_m[port]),
        .afready(afready_m[port]),
        .syncreq(syncreq_m[port])
    );
  end

endmodule
