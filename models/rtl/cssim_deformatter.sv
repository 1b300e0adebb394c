// Takes frames apart again, into beats of one ID each. What has the null ID is dropped.
module cssim_deformatter (
    input logic clk,
    input logic resetn,
    input logic restart,  // drops what it holds, and the ID

    input  logic             load,
    input  logic [15:0][7:0] frame,
    output logic             will_be_empty,

    output logic                 valid,
    output cssim_atb_pkg::beat_t beat,
    input  logic                 pop
);

  logic [6:0] id;
  logic [3:0] count;
  // The next byte to leave is the lowest, and one that is not there has the null ID.
  logic [14:0][7:0] data;
  logic [14:0][6:0] ids;
  logic [3:0] leaving;

  assign valid = count != 0;
  assign beat.id = ids[0];
  assign beat.data = data[3:0];
  assign beat.bytes = ids[1] != ids[0] ? 0 : ids[2] != ids[0] ? 1 : ids[3] != ids[0] ? 2 : 3;
  assign leaving = pop ? 4'(beat.bytes) + 1 : 0;
  assign will_be_empty = count == leaving;

  /* verilator lint_off BLKSEQ */
  always_ff @(posedge clk or negedge resetn) begin
    if (!resetn) begin
      {id, count} <= '0;
      data <= '0;
      ids <= '0;
    end else if (restart) begin
      {id, count} <= '0;
    end else if (load) begin : take_apart
      logic [6:0] current, owner, before_change;
      logic [3:0] kept;
      logic is_late;
      current = id;
      kept = 0;
      {is_late, before_change} = '0;
      ids <= '0;
      for (int place = 0; place < 15; place++) begin
        if (place % 2 == 0 && frame[place][0]) begin
          {is_late, before_change} = {frame[15][place/2], current};
          current = frame[place][7:1];
        end else begin
          owner   = is_late ? before_change : current;
          is_late = 1'b0;
          if (owner != 0) begin
            data[kept] <= place % 2 == 0 ? {frame[place][7:1], frame[15][place/2]} : frame[place];
            ids[kept]  <= owner;
            kept += 1;
          end
        end
      end
      id <= current;
      count <= kept;
    end else if (pop) begin
      data  <= data >> 8 * leaving;
      ids   <= ids >> 7 * leaving;
      count <= count - leaving;
    end
  end
  /* verilator lint_on BLKSEQ */

endmodule
