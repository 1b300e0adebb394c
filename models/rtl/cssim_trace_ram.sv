// Trace memory in four banks: a frame is written at once, and four words are read from any word.
module cssim_trace_ram #(
    parameter int WORDS = 16,
    parameter int BITS  = $clog2(WORDS)
) (
    input  logic                  clk,
    input  logic                  write,
    input  logic [BITS-3:0]       write_frame,
    input  logic [     3:0][31:0] written,
    input  logic [BITS-1:0]       read_word,
    output logic [     3:0][31:0] words
);

  logic [31:0] outputs[4];

  for (genvar bank = 0; bank < 4; bank++) begin : banks
    logic [31:0] cells[WORDS/4];
    logic [BITS-3:0] row;

    initial for (int i = 0; i < WORDS / 4; i++) cells[i] = '0;
    always_ff @(posedge clk) if (write) cells[write_frame] <= written[bank];

    assign row = (BITS - 2)'((read_word + BITS'(3 - bank)) >> 2);
    assign outputs[bank] = cells[row];
    assign words[bank] = outputs[read_word[1:0]+2'(bank)];
  end

endmodule
