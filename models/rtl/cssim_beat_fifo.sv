// The ETF as a link: a FIFO of beats, each of which may leave LATENCY cycles after it came.
module cssim_beat_fifo #(
    parameter int DEPTH   = 2,
    parameter int LATENCY = 4,  // at least 3
    parameter int BITS    = $clog2(DEPTH + 1)
) (
    input  logic                            clk,
    input  logic                            resetn,
    input  logic                            clear,
    input  logic                            push,
    input  cssim_atb_pkg::beat_t            pushed,
    input  logic                            pop,
    output logic                            valid,
    output cssim_atb_pkg::beat_t            head,
    output logic                 [BITS-1:0] count
);

  localparam logic [BITS-1:0] Last = BITS'(DEPTH - 1);

  cssim_atb_pkg::beat_t beats[DEPTH];
  logic [BITS-1:0] write_at, read_at, ripe;
  logic [LATENCY-2:0] ripening;

  assign valid = ripe != 0;
  assign head  = beats[read_at];

  always_ff @(posedge clk) if (push) beats[write_at] <= pushed;

  always_ff @(posedge clk or negedge resetn) begin
    if (!resetn) begin
      {write_at, read_at, count, ripe, ripening} <= '0;
    end else if (clear) begin
      {write_at, read_at, count, ripe, ripening} <= '0;
    end else begin
      if (push) write_at <= write_at == Last ? '0 : write_at + 1;
      if (pop) read_at <= read_at == Last ? '0 : read_at + 1;
      count <= count + BITS'(push) - BITS'(pop);
      ripening <= {ripening[LATENCY-3:0], push};
      ripe <= ripe + BITS'(ripening[LATENCY-2]) - BITS'(pop);
    end
  end

endmodule
