// The CoreSight formatter: beats in, 16-byte frames out. A frame is 15 bytes, and then a bit for
// each even one. An even byte with bit 0 set is an ID, and its bit says whether it takes effect one
// byte late. For data, that bit is the byte's bit 0.
module cssim_formatter (
    input logic clk,
    input logic resetn,

    input logic                 put,
    input cssim_atb_pkg::beat_t beat,
    input logic                 pad,  // ends the frame with the null ID, or makes one of padding

    // These act after the two above.
    input logic forget_id,
    input logic restart,
    input logic restart_bypassed,

    output logic         bypassed,
    output logic         empty,
    output logic         will_be_empty,
    output logic         frame_valid,
    output logic [127:0] frame
);

  localparam logic [3:0] FramesBetweenIds = 8;

  // The bytes beyond `fill` are zero. An ID's byte holds its extra bit until the frame is sealed.
  logic [15:0][7:0] held;
  logic [19:0][7:0] bytes;  // with the new ones, which may run on into the next frame
  logic [7:0] held_ids, ids;
  logic [4:0] fill, next_fill;
  logic [6:0] id, next_id;
  logic has_id, changes_id;
  logic [3:0] frames_since_id;

  assign empty = fill == 0;
  assign next_id = pad ? '0 : beat.id;
  assign changes_id = !has_id || id != next_id || (put && frames_since_id == FramesBetweenIds);
  assign will_be_empty = next_fill == 0;

  always_comb begin
    logic [4:0] size;
    size = bypassed ? 16 : 15;
    bytes = 160'(held);
    ids = held_ids;
    next_fill = fill;
    frame_valid = pad;
    frame = '0;

    if ((put || pad) && changes_id && !bypassed) begin
      // An ID cannot be in an odd byte, so there it goes in front of the byte before.
      if (fill[0]) bytes[fill] = held[{fill[3:1], 1'b0}];
      bytes[{fill[4:1], 1'b0}] = {next_id, fill[0]};
      ids[fill[3:1]] = 1'b1;
      next_fill += 1;
    end
    // Without frames, a single 1 marks the end of the trace.
    if (pad && changes_id && bypassed) bytes[fill] = 8'h01;
    if (put) begin
      bytes[next_fill+:4] = cssim_atb_pkg::used_lanes(beat.data, beat.bytes);
      next_fill += 5'(beat.bytes) + 1;
      frame_valid = next_fill >= size;
    end

    if (frame_valid) begin
      next_fill = pad ? 0 : next_fill - size;
      frame = bytes[15:0];
      if (!bypassed) begin
        for (int pair = 0; pair < 8; pair++) begin
          frame[120+pair] = bytes[2*pair][0];
          frame[16*pair]  = ids[pair];
        end
      end
    end
  end

  always_ff @(posedge clk or negedge resetn) begin
    if (!resetn) begin
      {held, held_ids, fill, id, has_id, frames_since_id, bypassed} <= '0;
    end else if (restart) begin
      {held, held_ids, fill, id, has_id, frames_since_id} <= '0;
      bypassed <= restart_bypassed;
    end else begin
      if (put || pad) begin
        fill <= next_fill;
        held <= !frame_valid ? bytes[15:0] : bypassed ? 128'(bytes[19:16]) : 128'(bytes[18:15]);
        held_ids <= frame_valid ? '0 : ids;
        frames_since_id <= (changes_id ? '0 : frames_since_id) + 4'(put && frame_valid);
        if (pad || !bypassed) {has_id, id} <= {1'b1, next_id};
      end
      if (forget_id) has_id <= 1'b0;
    end
  end

endmodule
