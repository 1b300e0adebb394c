// A funnel, an ETF as a link, a replicator, and an ETF as the sink. Each has 4 KiB of the APB.
module fabric (
    input logic clk,
    input logic resetn,

    input  logic [3:0]       atvalid,
    output logic [3:0]       atready,
    input  logic [3:0][31:0] atdata,
    input  logic [3:0][1:0]  atbytes,
    input  logic [3:0][6:0]  atid,

    input  logic        select,
    input  logic        penable,
    input  logic        pwrite,
    input  logic [13:0] address,
    input  logic [31:0] pwdata,
    output logic [31:0] read_data
);

  logic [11:0] paddr;
  logic [31:0] answers[4];
  logic [3:0] unused_ready;

  assign paddr = address[11:0];
  assign read_data = answers[address[13:12]];

  // Links 0 to 3 leave the funnel, the first ETF, and the replicator's two outputs.
  logic valid[4], ready[4], afvalid[4], afready[4], syncreq[4];
  logic [31:0] data[4];
  logic [1:0] bytes[4];
  logic [6:0] id[4];

  assign {ready[3], afvalid[3], syncreq[3]} = 3'b100;

  `define REGISTERS(n) \
    .psel(select && address[13:12] == n), .prdata(answers[n]), .pready(), .pslverr()
  `define LINK(side, n) \
    .atvalid_``side(valid[n]), .atready_``side(ready[n]), .atdata_``side(data[n]), \
    .atbytes_``side(bytes[n]), .atid_``side(id[n]), .afvalid_``side(afvalid[n]), \
    .afready_``side(afready[n]), .syncreq_``side(syncreq[n])

  cssim_funnel funnel (
      .atvalid_s({4'b0, atvalid}),
      .atready_s({unused_ready, atready}),
      .atdata_s({128'b0, atdata}),
      .atbytes_s({8'b0, atbytes}),
      .atid_s({28'b0, atid}),
      .afvalid_s(),
      .afready_s(8'hFF),
      .syncreq_s(),
      `LINK(m, 0),
      `REGISTERS(0),
      .*
  );

  cssim_etf link (
      `LINK(s, 0),
      `LINK(m, 1),
      `REGISTERS(1),
      .trigin (1'b0),
      .flushin(1'b0),
      .*
  );

  cssim_replicator replicator (
      `LINK(s, 1),
      .atvalid_m({valid[3], valid[2]}),
      .atready_m({ready[3], ready[2]}),
      .atdata_m ({data[3], data[2]}),
      .atbytes_m({bytes[3], bytes[2]}),
      .atid_m   ({id[3], id[2]}),
      .afvalid_m({afvalid[3], afvalid[2]}),
      .afready_m({afready[3], afready[2]}),
      .syncreq_m({syncreq[3], syncreq[2]}),
      `REGISTERS(2),
      .*
  );

  cssim_etf sink (
      `LINK(s, 2),
      .atvalid_m(),
      .atready_m(1'b1),
      .atdata_m (),
      .atbytes_m(),
      .atid_m   (),
      .afvalid_m(1'b0),
      .afready_m(),
      .syncreq_m(1'b0),
      `REGISTERS(3),
      .trigin (1'b0),
      .flushin(1'b0),
      .*
  );

endmodule
