// An Embedded Trace FIFO: a circular buffer, a software FIFO or a hardware FIFO, with flushes,
// triggers, stopping and draining. It leaves out RWD. docs/rtl.md gives its choices.
//
// In each cycle the trace bus acts first, then a register access, then TRIGIN and FLUSHIN. A read
// has its effect at the end of its setup phase.
module cssim_etf #(
    parameter int RAM_BYTES    = 65536,
    parameter int MEMORY_WIDTH = 8,
    parameter int STOP_FRAMES  = 1,
    parameter int FIFO_LATENCY = 4
) (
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

  // Levels and pointers count 32-bit words. A beat takes the room that it would in a frame.
  localparam int Words = RAM_BYTES / 4;
  localparam int Beats = RAM_BYTES / 16 * 15 / 4;
  localparam int Bits = $clog2(Words);
  localparam logic [Bits:0] AllWords = (Bits + 1)'(Words);
  localparam logic [Bits-1:0] Aligned = ~Bits'(MEMORY_WIDTH / 4 - 1);
  localparam logic [6:0] TriggerId = 7'h7D;

  localparam logic [11:0] RSZ = 12'h004, STS = 12'h00C, RRD = 12'h010, RRP = 12'h014;
  localparam logic [11:0] RWP = 12'h018, TRG = 12'h01C, CTL = 12'h020, MODE = 12'h028;
  localparam logic [11:0] LBUFLEVEL = 12'h02C, CBUFLEVEL = 12'h030, BUFWM = 12'h034;
  localparam logic [11:0] FFSR = 12'h300, FFCR = 12'h304, PSCR = 12'h308;
  localparam int EnFt = 0, EnTI = 1, FOnFlIn = 4, FOnTrigEvt = 5, FlushMan = 6, TrigOnTrigIn = 8;
  localparam int TrigOnTrigEvt = 9, TrigOnFl = 10, StopOnFl = 12, StopOnTrigEvt = 13;
  localparam int DrainBuffer = 14;

  localparam logic [2:0] Disabled = 0, Running = 1, Stopping = 2, Stopped = 3, Disabling = 4;
  localparam logic [2:0] Draining = 5;
  localparam logic [1:0] Circular = 0, SoftwareFifo = 1, HardwareFifo = 2;
  // A flush waits for the upstream side, then for older beats to leave, then for padding.
  localparam logic [1:0] NoFlush = 0, Upstream = 1, OlderBeats = 2, Padding = 3;

  // Each register has its next value beside it.
  logic [2:0] state, n_state;
  logic [1:0] mode, n_mode, flush, n_flush;
  logic enabled, n_enabled;
  logic [13:0] control, n_control;
  logic [Bits-1:0] write_at, n_write_at, read_at, n_read_at;
  logic [Bits:0] level, n_level, older, n_older;
  logic wrapped, n_wrapped, has_stored, n_has_stored;
  logic flush_wanted, n_flush_wanted, flush_is_own, n_flush_is_own;
  logic flush_is_passed, n_flush_is_passed, n_afready_m;
  logic [3:0] zero_frames, n_zero_frames;
  logic triggered, n_triggered, counting, n_counting;
  logic [31:0] countdown, n_countdown;
  logic [1:0] marks, n_marks;

  logic [31:0] trigger_words, management_data;
  logic [29:0] watermark;
  logic [1:0] chosen_mode;
  logic [4:0] sync_power;
  logic locked, write, read;

  cssim_management #(
      .PART(12'h961),
      .DEVTYPE(8'h32),
      .DEVID(32'h80 | $clog2(MEMORY_WIDTH) << 8)
  ) management (
      .read_data(management_data),
      .*
  );

  assign read = psel && !penable && !pwrite;

  // The data path.

  logic is_link, captures, takes, sends, has_room, inserts, abandons;
  logic bypassed, empty, will_be_empty, frame_valid, forgets_id, starts, starts_drain;
  logic queue_valid, drain_valid, drain_will_be_empty, loads_frame;
  logic [Bits:0] queued, n_queued;
  logic [Bits-1:0] data_at;
  logic [127:0] frame, read_words;
  cssim_atb_pkg::beat_t arriving, queue_head, drain_head;

  function automatic logic must_insert(logic [2:0] in_state, logic [1:0] in_flush,
                                       logic has_marks, logic has_rest);
    must_insert = has_marks || (has_rest && (in_state == Stopping ||
                  (in_state == Running && in_flush == Padding && !bypassed)));
  endfunction

  assign arriving = {atid_s, atbytes_s, atdata_s};
  assign is_link = state == Running && mode == HardwareFifo;
  assign captures = state == Running && mode != HardwareFifo;
  assign has_room = mode != SoftwareFifo || level <= AllWords - 4;
  // The trace ends on a whole word of memory.
  assign inserts = has_room && must_insert(state, flush, marks != 0,
                   !empty || zero_frames != 0 || (write_at & ~Aligned) != 0);
  assign atready_s = is_link ? queued != (Bits + 1)'(Beats) :
                     !captures || (has_room && flush != Padding && marks == 0);
  assign afvalid_s = flush == Upstream;
  assign takes = atvalid_s && atready_s;

  assign atvalid_m = queue_valid || drain_valid;
  assign {atid_m, atbytes_m, atdata_m} = queue_valid ? queue_head : drain_head;
  assign sends = atvalid_m && atready_m;
  assign abandons = state == Disabling && (!atvalid_m || atready_m);
  assign loads_frame = state == Draining && drain_will_be_empty && level >= 4;
  assign n_queued = queued + (Bits + 1)'(takes && is_link) - (Bits + 1)'(sends && queue_valid);

  cssim_formatter formatter (
      .put(inserts ? marks != 0 : takes && captures),
      .beat(inserts ? {TriggerId, 34'b0} : arriving),
      .pad(inserts && marks == 0),
      .forget_id(forgets_id),
      .restart(starts || abandons),
      .restart_bypassed(starts && n_mode == Circular && !control[EnFt] && !control[EnTI]),
      .*
  );

  cssim_trace_ram #(
      .WORDS(Words)
  ) ram (
      .clk,
      .write(frame_valid),
      .write_frame(write_at[Bits-1:2]),
      .written(frame),
      .read_word(state == Draining ? read_at : data_at),
      .words(read_words)
  );

  cssim_beat_fifo #(
      .DEPTH(Beats),
      .LATENCY(FIFO_LATENCY)
  ) queue (
      .clear(abandons),
      .push(takes && is_link),
      .pushed(arriving),
      .pop(sends && queue_valid),
      .valid(queue_valid),
      .head(queue_head),
      .count(queued[Bits-1:0]),
      .*
  );
  assign queued[Bits] = 1'b0;

  cssim_deformatter drain (
      .restart(starts_drain || abandons),
      .load(loads_frame),
      .frame(read_words),
      .will_be_empty(drain_will_be_empty),
      .valid(drain_valid),
      .beat(drain_head),
      .pop(sends && !queue_valid),
      .*
  );

  // The state machine.

  logic gives_data;
  logic [Bits-1:0] next_data_at;
  logic [Bits:0] seen_level;

  always_comb begin
    logic asks, passes, stops, has_emptied;

    {n_state, n_mode, n_flush, n_enabled, n_control} = {state, mode, flush, enabled, control};
    {n_write_at, n_read_at, n_level, n_older} = {write_at, read_at, level, older};
    {n_wrapped, n_has_stored, n_zero_frames} = {wrapped, has_stored, zero_frames};
    {n_flush_wanted, n_flush_is_own} = {flush_wanted, flush_is_own};
    {n_flush_is_passed, n_triggered, n_counting} = {flush_is_passed, triggered, counting};
    {n_countdown, n_marks} = {countdown, marks};
    {forgets_id, starts, starts_drain, gives_data, stops} = '0;

    if (frame_valid) begin
      n_write_at += 4;
      n_level = level >= AllWords - 4 ? AllWords : level + 4;
      if (n_level == AllWords) n_read_at = n_write_at;
      n_wrapped |= n_write_at == 0;
      n_has_stored = 1'b1;
      n_countdown  = countdown > 4 ? countdown - 4 : 0;
    end
    if (inserts && marks != 0) n_marks -= 1;
    else if (inserts && empty && zero_frames != 0) n_zero_frames -= 1;
    if (loads_frame) {n_read_at, n_level} = {read_at + Bits'(4), level - (Bits + 1)'(4)};
    else if (state == Draining && drain_will_be_empty) n_state = Stopped;
    if (abandons) n_state = Disabled;

    if (takes && captures && atid_s == TriggerId && mode == Circular && !triggered) begin
      {n_triggered, n_counting, n_countdown} = {2'b11, trigger_words};
      n_marks += 2'(control[EnTI] && control[TrigOnTrigIn]);
    end
    if (n_counting && n_countdown == 0) begin
      n_counting = 1'b0;
      n_marks += 2'(control[EnTI] && control[TrigOnTrigEvt]);
      stops = control[StopOnTrigEvt];
      n_flush_wanted |= !stops && control[FOnTrigEvt];
    end

    // The output's request goes upstream only from a link, or from what is left of one.
    asks = afvalid_m && !afready_m && !flush_is_passed;
    passes = asks && (is_link || (n_queued != 0 && !abandons));
    n_afready_m = asks && !passes && n_state != Draining;
    if (flush == Upstream) n_older = n_queued;
    else if (sends && older != 0) n_older -= 1;
    if (flush == NoFlush) begin
      if (n_flush_wanted || passes) begin
        {n_flush, n_flush_is_own, n_flush_is_passed} = {Upstream, n_flush_wanted, passes};
        n_flush_wanted = 1'b0;
      end
    end else if (flush == OlderBeats || (flush == Upstream && afready_s)) begin
      n_flush = n_older != 0 ? OlderBeats : mode == HardwareFifo ? NoFlush : Padding;
      if (n_older == 0) begin
        n_afready_m |= flush_is_passed;
        n_flush_is_passed = 1'b0;
        if (flush_is_own && state == Running && !stops) begin
          n_marks += 2'(control[EnTI] && control[TrigOnFl] && mode != HardwareFifo);
          stops = control[StopOnFl];
        end
      end
    end
    if (abandons) n_older = 0;

    if (stops) begin
      {n_state, n_counting} = {Stopping, 1'b0};
      // Without frames, the end marker needs a frame to go in.
      if (bypassed) n_zero_frames = 4'(will_be_empty);
      else n_zero_frames = n_has_stored || !will_be_empty ? 4'(STOP_FRAMES) : 0;
    end
    has_emptied = (n_queued == 0 || abandons) && !must_insert(n_state, n_flush, n_marks != 0,
                  !will_be_empty || n_zero_frames != 0 || (n_write_at & ~Aligned) != 0);
    if (n_flush == Padding && has_emptied) {n_flush, forgets_id} = {NoFlush, 1'b1};
    if (n_flush == NoFlush) n_flush_is_own = 1'b0;
    if (n_state == Stopping && has_emptied) {n_state, n_flush_wanted} = {Stopped, 1'b0};

    next_data_at = n_read_at;
    seen_level = mode != HardwareFifo ? n_level : abandons ? 0 : n_queued;
    if (read && paddr == RRD && !locked) begin
      gives_data = mode == SoftwareFifo || (mode == Circular && n_state == Stopped);
      gives_data = n_state == Disabled || (gives_data && n_level != 0);
      if (gives_data) n_read_at += 1;
      if (gives_data && n_level != 0) n_level -= 1;
    end
    if (write) begin
      case (paddr)
        RRP:
        if (n_state == Disabled || n_state == Stopped) begin
          n_read_at = pwdata[Bits+1:2] & Aligned;
          n_level   = {n_wrapped && n_write_at == n_read_at, n_write_at - n_read_at};
        end
        RWP: if (n_state == Disabled) n_write_at = pwdata[Bits+1:2] & Aligned;
        CTL:
        if (pwdata[0] && n_state == Disabled) begin
          {starts, n_enabled, n_state} = {2'b11, Running};
          n_mode = chosen_mode == 3 ? Circular : chosen_mode;
          {n_write_at, n_read_at, n_level, n_wrapped, n_has_stored, n_triggered} = '0;
        end else if (!pwdata[0] && enabled) begin
          n_state = n_state == Stopped ? Disabled : Disabling;
          {n_enabled, n_flush_wanted, n_flush_is_own, n_counting, n_marks, n_zero_frames} = '0;
        end
        FFCR: begin
          n_control = pwdata[13:0] & 14'h3733;
          n_flush_wanted |= pwdata[FlushMan] && n_state == Running;
          starts_drain = pwdata[DrainBuffer] && n_state == Stopped && mode == Circular && !bypassed;
          if (starts_drain) n_state = Draining;
        end
        default: ;
      endcase
    end

    if (trigin && n_state == Running && n_mode == Circular && !n_triggered) begin
      {n_triggered, n_counting, n_countdown} = {2'b11, trigger_words};
      n_marks += 2'(n_control[EnTI] && n_control[TrigOnTrigIn]);
    end
    n_flush_wanted |= flushin && n_control[FOnFlIn] && n_state == Running;
  end

  always_ff @(posedge clk or negedge resetn) begin
    if (!resetn) begin
      {state, mode, flush, enabled, control, write_at, read_at, level, older} <= '0;
      {wrapped, has_stored, zero_frames, flush_wanted, flush_is_own, flush_is_passed} <= '0;
      {afready_m, triggered, counting, countdown, marks} <= '0;
    end else begin
      {state, mode, flush, enabled, control} <= {n_state, n_mode, n_flush, n_enabled, n_control};
      {write_at, read_at, level, older} <= {n_write_at, n_read_at, n_level, n_older};
      {wrapped, has_stored, zero_frames} <= {n_wrapped, n_has_stored, n_zero_frames};
      {flush_wanted, flush_is_own} <= {n_flush_wanted, n_flush_is_own};
      {flush_is_passed, afready_m} <= {n_flush_is_passed, n_afready_m};
      {triggered, counting, countdown, marks} <= {n_triggered, n_counting, n_countdown, n_marks};
    end
  end

  // Sync requests, after every 2 ** PSCR bytes.

  logic [27:0] since_sync, n_since_sync;
  logic [4:0] used_power;
  logic sync_is_due;

  assign n_since_sync = since_sync + (takes && state == Running ? 28'(atbytes_s) + 1 : 0);
  assign used_power = sync_power < 7 ? 7 : sync_power > 27 ? 27 : sync_power;
  assign sync_is_due = sync_power != 0 && n_since_sync >> used_power != 0;

  always_ff @(posedge clk or negedge resetn) begin
    if (!resetn) begin
      {since_sync, syncreq_s} <= '0;
    end else begin
      since_sync <= sync_is_due || starts || (write && paddr == PSCR) ? '0 : n_since_sync;
      syncreq_s  <= sync_is_due || (is_link && syncreq_m);
    end
  end

  // The rest of the registers.

  logic [Bits:0] shown_level, peak_queued, n_peak_queued, peak_read, latched_level;
  logic has_data, is_ready, is_empty, is_full;

  assign shown_level = mode == HardwareFifo ? queued : level;
  assign n_peak_queued = n_queued > peak_queued ? n_queued : peak_queued;
  assign is_ready = state == Disabled || state == Stopped;
  assign is_empty = state != Disabled && shown_level == 0;
  assign is_full = mode == Circular ? wrapped :
                   32'(shown_level) + 32'(watermark) >= (mode == HardwareFifo ? Beats : Words);

  always_ff @(posedge clk or negedge resetn) begin
    if (!resetn) begin
      {trigger_words, chosen_mode, watermark, sync_power} <= '0;
      {has_data, data_at, peak_queued, peak_read, latched_level} <= '0;
    end else begin
      if (write && n_state == Disabled) begin
        if (paddr == TRG) trigger_words <= pwdata;
        if (paddr == MODE) chosen_mode <= pwdata[1:0];
        if (paddr == BUFWM) watermark <= pwdata[29:0];
      end
      if (write && paddr == PSCR) sync_power <= pwdata[4:0];
      if (read) {has_data, data_at} <= {gives_data, next_data_at};
      peak_queued <= n_peak_queued;
      if (gives_data && seen_level > peak_read) peak_read <= seen_level;
      if (read && paddr == LBUFLEVEL) begin
        peak_read <= '0;
        if (mode == HardwareFifo) {latched_level, peak_queued} <= {n_peak_queued, seen_level};
        else latched_level <= seen_level > peak_read ? seen_level : peak_read;
      end
    end
  end

  assign pready  = 1'b1;
  assign pslverr = 1'b0;

  always_comb begin
    prdata = management_data;
    if (psel) begin
      case (paddr)
        RSZ: prdata = Words;
        STS: prdata = 32'({is_empty, is_ready, is_ready, triggered && !is_ready, is_full});
        RRD: prdata = has_data ? read_words[31:0] : '1;
        RRP: prdata = 32'({read_at & Aligned, 2'b00});
        RWP: prdata = 32'({write_at & Aligned, 2'b00});
        TRG: prdata = trigger_words;
        CTL: prdata = 32'(enabled);
        MODE: prdata = 32'(chosen_mode);
        LBUFLEVEL: prdata = 32'(latched_level);
        CBUFLEVEL: prdata = 32'(shown_level);
        BUFWM: prdata = 32'(watermark);
        FFSR: prdata = 32'({is_ready, flush != NoFlush});
        FFCR: prdata = 32'(control) | 32'(flush_wanted || flush_is_own) << FlushMan;
        PSCR: prdata = 32'(sync_power);
        default: ;
      endcase
    end
  end

endmodule
