// A register stage for one ATB input: a beat in every cycle, and no path from an input to an
// output. It also asks the upstream side to flush, and knows when the older beats have left.
module cssim_atb_stage #(
    parameter int WIDTH = 1
) (
    input  logic             clk,
    input  logic             resetn,
    input  logic             push,
    input  logic [WIDTH-1:0] pushed,
    input  logic             pop,
    output logic             has_room,
    output logic             has_head,
    output logic             will_have_head,
    output logic [WIDTH-1:0] head,

    input  logic flush_both,    // starts a flush of the upstream side, and then of this stage
    input  logic flush_stage,   // starts one of this stage alone
    input  logic flush_end,
    output logic afvalid,
    input  logic afready,
    output logic flushed,
    output logic will_be_flushed
);

  logic [WIDTH-1:0] spare;
  // Bit 0 is for the head, and bit 1 for the spare.
  logic [1:0] full, staying, next_full;
  logic [1:0] old, next_old;
  logic emptying, is_emptying;

  assign has_room = !full[1];
  assign has_head = full[0];
  assign staying = pop ? full >> 1 : full;
  assign next_full = push ? {staying[0], 1'b1} : staying;
  assign will_have_head = next_full[0];

  assign is_emptying = emptying || (afvalid && afready);
  assign next_old = (afvalid && afready) || flush_stage ? next_full : pop ? old >> 1 : old;
  assign will_be_flushed = !flush_end && is_emptying && next_old == '0;

  always_ff @(posedge clk) begin
    if (push && !staying[0]) head <= pushed;
    else if (pop) head <= spare;
    if (push) spare <= pushed;
  end

  always_ff @(posedge clk or negedge resetn) begin
    if (!resetn) begin
      {full, old, afvalid, emptying, flushed} <= '0;
    end else begin
      full     <= next_full;
      old      <= next_old;
      afvalid  <= flush_both || (afvalid && !afready);
      emptying <= flush_stage || (is_emptying && !flush_end);
      flushed  <= will_be_flushed;
    end
  end

endmodule
