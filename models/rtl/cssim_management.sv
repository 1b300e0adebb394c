// The management registers of a CoreSight component: its IDs, the software lock and claim tags.
module cssim_management #(
    parameter logic [11:0] PART    = '0,
    parameter logic [7:0]  DEVTYPE = '0,
    parameter logic [31:0] DEVID   = '0
) (
    input  logic        clk,
    input  logic        resetn,
    input  logic        psel,
    input  logic        penable,
    input  logic        pwrite,
    input  logic [11:0] paddr,
    input  logic [31:0] pwdata,
    output logic [31:0] read_data,  // zero outside these registers
    output logic        locked,
    output logic        write       // a write that the lock lets through ends in this cycle
);

  localparam logic [31:0] UnlockKey = 32'hC5AC_CE55;

  logic [3:0] claimed;

  assign write = psel && penable && pwrite && !locked;

  always_ff @(posedge clk or negedge resetn) begin
    if (!resetn) begin
      locked  <= 1'b1;
      claimed <= '0;
    end else begin
      if (psel && penable && pwrite && paddr == 12'hFB0) locked <= pwdata != UnlockKey;
      if (write && paddr == 12'hFA0) claimed <= claimed | pwdata[3:0];
      if (write && paddr == 12'hFA4) claimed <= claimed & ~pwdata[3:0];
    end
  end

  always_comb begin
    read_data = '0;
    if (psel) begin
      case (paddr)
        12'hFA0: read_data = 32'hF;
        12'hFA4: read_data = 32'(claimed);
        12'hFB4: read_data = 32'({locked, 1'b1});
        12'hFC8: read_data = DEVID;
        12'hFCC: read_data = 32'(DEVTYPE);
        12'hFD0: read_data = 32'h04;
        12'hFE0: read_data = 32'(PART[7:0]);
        12'hFE4: read_data = 32'({4'hB, PART[11:8]});
        12'hFE8: read_data = 32'h0B;
        12'hFF0: read_data = 32'h0D;
        12'hFF4: read_data = 32'h90;
        12'hFF8: read_data = 32'h05;
        12'hFFC: read_data = 32'hB1;
        default: ;
      endcase
    end
  end

endmodule
