/*
 * A trace unit's fast path. It runs the flow ahead on the assumption that the bus takes a beat in
 * every cycle, which makes the FIFO's level a matter of arithmetic, and then offers all the beats
 * as one burst. If they would have been held back, it goes back and stops short of that cycle.
 *
 * Cycles here are counted from the start of the window. Unhindered, beat k leaves in cycle
 * lag + k, where the lag grows whenever the FIFO runs out of whole beats.
 */
#include "sources/trace_unit.h"

#include <string.h>

enum {
    SHORTEST_WINDOW = 64,
    LONGEST_WINDOW = 1 << 28,
    /* Plain blocks run in chunks, which are short after one has had to be taken back. */
    SHORTEST_CHUNK = 16,
    LONGEST_CHUNK = 2048,
    /* The most marks that one word of the flow adds. */
    MARKS_PER_WORD = 4,
};

ALWAYS_INLINE int64_t lag_at(int64_t lag, int64_t cycle, size_t tail)
{
    int64_t if_drained = cycle + 1 - (int64_t)(tail / ATB_BYTES);
    return lag > if_drained ? lag : if_drained;
}

ALWAYS_INLINE int64_t level_at(int64_t lag, int64_t cycle, size_t tail)
{
    return (int64_t)tail - ATB_BYTES * (cycle + 1 - lag);
}

void cssim_unit_run_untraced(struct trace_unit *unit, struct window *window, uint64_t low,
                             uint64_t last)
{
    struct cpu cpu = unit->state.cpu;
    uint64_t begun = NEVER;

    while (cpu_is_busy(&cpu) && *cpu.word < cpu.block_count && cpu.time < window->end_tick) {
        const struct cssim_block *block = &cpu.blocks[*cpu.word];
        if (block->address < low || block->address + block->size - 1 > last) {
            break;
        }
        begun = cpu.time;
        cpu_run_block(&cpu, block);
    }
    if (begun != NEVER) {
        window->last_begun = clock_fraction(cpu.pace.bus_cycles_per_tick, begun);
        unit->state.cpu = cpu;
        unit_skip_details(unit, &unit->state.cpu);
    }
}

/* Turns a chunk's ticks into lags. False if the FIFO may have stalled, filled or set a new peak. */
static bool time_chunk(const struct trace_unit *unit, const struct chunk *chunk,
                       struct window *window)
{
    const struct unit_state *state = &unit->state;
    const uint64_t ratio = state->cpu.pace.bus_cycles_per_tick;
    const uint64_t start = state->cpu.time;
    int32_t *const lags = state->fifo.lag;
    int64_t lag = window->lag;
    int64_t cycle = (int64_t)(window->last_begun - window->from);
    int64_t highest = level_at(lag_at(lag, cycle, state->fifo.tail), cycle, state->fifo.tail);

    for (size_t beat = state->fifo.tail / ATB_BYTES, last = ATB_BYTES - 1; last < chunk->tail;
         beat++, last += ATB_BYTES) {
        cycle = (int64_t)(clock_fraction(ratio, start + chunk->ticks[last]) - window->from);
        lag = lag_at(lag, cycle, beat * ATB_BYTES);
        lags[beat] = (int32_t)lag;
        int64_t level = level_at(lag, cycle, (beat + 1) * ATB_BYTES);
        highest = level > highest ? level : highest;
    }
    if ((uint64_t)highest + ATB_BYTES - 1 > min_u64(state->peak_level, unit->stall_level)) {
        return false;
    }
    window->lag = lag;
    window->last_begun = clock_fraction(ratio, start + chunk->last_begun);
    return true;
}

bool cssim_unit_encode_chunk(struct trace_unit *unit, struct chunk_limits limits,
                             struct chunk *chunk)
{
    const struct unit_state *state = &unit->state;
    const size_t start = state->fifo.tail / ATB_BYTES * ATB_BYTES;

    if (state->overflowed || !cpu_is_busy(&state->cpu) || state->cpu.time >= limits.end_tick) {
        return false;
    }
    chunk->cpu = state->cpu;
    chunk->bytes = state->fifo.bytes + start;
    chunk->tail = state->fifo.tail - start;
    chunk->end_word =
        state->cpu.word + min_u64(limits.words, (size_t)(state->cpu.end - state->cpu.word));
    chunk->end_tail = min_u64(limits.end_tail - min_u64(limits.end_tail, start), CHUNK_BYTES);
    chunk->end_tick = (uint32_t)min_u64(limits.end_tick - state->cpu.time, INT32_MAX);
    unit->protocol->encode_chunk(unit, chunk);
    return chunk->cpu.word != state->cpu.word;
}

void cssim_unit_keep_chunk(struct trace_unit *unit, const struct chunk *chunk)
{
    struct unit_state *state = &unit->state;

    state->cpu = chunk->cpu;
    state->fifo.tail = (size_t)(chunk->bytes - state->fifo.bytes) + chunk->tail;
    unit->protocol->keep_chunk(unit);
    unit_skip_details(unit, &state->cpu);
}

void cssim_unit_run_chunks(struct trace_unit *unit, struct window *window, uint64_t end_tick,
                           size_t word_bytes)
{
    const struct unit_state *state = &unit->state;
    uint64_t before_sync = state->sync_due - min_u64(state->sync_due, state->fifo.sent);
    uint64_t end_tail = min_u64(state->fifo.last_tail, before_sync);
    struct chunk_limits limits = {window->chunk_words, min_u64(end_tick, window->end_tick),
                                  end_tail - min_u64(end_tail, word_bytes)};
    struct chunk chunk;

    if (window->is_for_lead) {
        cssim_unit_begin_lead(unit, window->from, limits);
        return;
    }
    if (window->careful_words > 0) {
        window->careful_words--;
        return;
    }
    for (bool is_whole = true; is_whole && cssim_unit_encode_chunk(unit, limits, &chunk);) {
        if (!time_chunk(unit, &chunk, window)) {
            window->careful_words = window->chunk_words == SHORTEST_CHUNK ? 4 * SHORTEST_CHUNK : 0;
            window->chunk_words = SHORTEST_CHUNK;
            return;
        }
        is_whole = chunk.cpu.word >= chunk.end_word;
        limits.words = window->chunk_words = min_u64(2 * window->chunk_words, LONGEST_CHUNK);
        cssim_unit_keep_chunk(unit, &chunk);
    }
}

/* Any word. Returns false if it would begin outside the window. */
static bool run_word(struct trace_unit *unit, struct window *window)
{
    struct trace_fifo *fifo = &unit->state.fifo;
    struct cpu *cpu = &unit->state.cpu;
    uint64_t bus_cycle = max_u64(cpu_bus_cycle(cpu), window->from);

    if (bus_cycle >= window->until) {
        return false;
    }
    int64_t cycle = (int64_t)(bus_cycle - window->from);
    int64_t lag = lag_at(window->lag, cycle, fifo->tail);
    size_t level = (size_t)level_at(lag, cycle, fifo->tail);
    if (unit->stalls && level > unit->stall_level) {
        size_t wait = divide_up(level - unit->stall_level, ATB_BYTES);
        bus_cycle += wait;
        level -= wait * ATB_BYTES;
        if (bus_cycle >= window->until) {
            return false;
        }
    }

    size_t beat = fifo->tail / ATB_BYTES;
    cssim_cpu_stall_until(cpu, bus_cycle);
    cssim_unit_run_word(unit, bus_cycle, level);
    for (; beat < fifo->tail / ATB_BYTES; beat++) {
        fifo->lag[beat] = (int32_t)lag;
    }
    window->lag = lag;
    window->last_begun = bus_cycle;
    return true;
}

static bool can_go_on(const struct unit_state *state)
{
    return cpu_is_busy(&state->cpu) && state->fifo.tail < state->fifo.last_tail &&
           state->mark_count + MARKS_PER_WORD <= UNIT_PENDING_MARKS;
}

/* Runs the flow through the window, or less of it, and sets the burst to what comes out. */
static void run_ahead(struct trace_unit *unit, struct atb_burst *burst)
{
    struct unit_state *state = &unit->state;
    struct window window = {
        .from = burst->from,
        .until = burst->until,
        .end_tick = cssim_cpu_first_tick(&state->cpu, burst->until),
        .lag = state->fifo.offered ? 0 : 1,
        .chunk_words = LONGEST_CHUNK / 8,
    };
    bool is_inside;

    for (size_t beat = 0; beat < state->fifo.tail / ATB_BYTES; beat++) {
        state->fifo.lag[beat] = (int32_t)window.lag;
    }
    do {
        size_t tail = state->fifo.tail;
        is_inside = run_word(unit, &window);
        cssim_unit_extend_flow(unit);
        /* After a word that did not stall and added nothing, untraced ones cannot stall. */
        bool was_silent = state->fifo.tail == tail;
        if (state->outputs) {
            break;
        }
        if (is_inside && unit->active) {
            unit->protocol->run_quickly(unit, &window, was_silent);
        } else if (is_inside && was_silent) {
            cssim_unit_run_untraced(unit, &window, 0, UINT64_MAX);
        }
        while (cssim_unit_extend_flow(unit) && unit->active) {
            unit->protocol->run_quickly(unit, &window, false);
        }
    } while (is_inside && can_go_on(state));

    if (is_inside) {
        burst->until = window.last_begun;
    }
    burst->count = state->fifo.tail / ATB_BYTES;
    atb_burst_trim(burst);
}

uint64_t cssim_unit_stream(struct node *node, uint64_t now, uint64_t until)
{
    struct trace_unit *unit = (struct trace_unit *)node;
    struct trace_fifo *fifo = &unit->state.fifo;
    struct atb_wire *out = node->outputs[0];

    if (!unit_can_run_ahead(unit)) {
        return now;
    }
    cssim_fifo_rewind(fifo);
    unit->stream_window = max_u64(unit->stream_window, SHORTEST_WINDOW);
    struct atb_burst burst = {
        .data = fifo->bytes,
        .lag = fifo->lag,
        .base = now,
        .id = fifo->id,
        .from = now,
        .until = min_u64(until, now + unit->stream_window),
    };
    burst.until = cssim_atb_pass(out, &burst);
    if (burst.until == now) {
        return now;
    }

    const struct protocol *protocol = unit->protocol;
    const struct unit_state before = unit->state;
    char *const own_state = (char *)unit + protocol->state_offset;
    char *const own_before = (char *)unit + protocol->spare_offset;
    memcpy(own_before, own_state, protocol->state_size);
    run_ahead(unit, &burst);
    uint64_t reached = cssim_atb_pass(out, &burst);
    if (reached < burst.until) {
        unit->state = before;
        memcpy(own_state, own_before, protocol->state_size);
        unit->stream_window = reached - now;
        if (reached == now) {
            return now;
        }
        burst.until = reached;
        run_ahead(unit, &burst);
    } else {
        unit->stream_window = min_u64(2 * unit->stream_window, LONGEST_WINDOW);
    }
    cssim_fifo_send_burst(fifo, out, &burst);
    cssim_unit_report(unit);
    return burst.until;
}
