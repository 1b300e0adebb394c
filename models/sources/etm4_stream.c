/*
 * The ETMv4's fast path. It runs the flow ahead on the assumption that the bus takes a beat in
 * every cycle, which makes the FIFO's level a matter of arithmetic, and then offers all the beats
 * as one burst. If they would have been held back, it goes back and stops short of that cycle.
 *
 * Cycles here are counted from the start of the window. Unhindered, beat k leaves in cycle
 * lag + k, where the lag grows whenever the FIFO runs out of whole beats.
 */
#include "sources/etm4.h"

enum {
    SHORTEST_WINDOW = 64,
    LONGEST_WINDOW = 1 << 28,
    /* Plain blocks run in chunks, which are short after one has had to be taken back. */
    SHORTEST_CHUNK = 16,
    LONGEST_CHUNK = 2048,
    /* The most marks that one word of the flow adds. */
    MARKS_PER_WORD = 2,
};

struct window {
    uint64_t from;
    uint64_t until;
    uint64_t end_tick; /* words that begin at or after this are outside */
    int64_t lag;
    uint64_t last_begun; /* the bus cycle of the last word */
    size_t chunk_words;
    size_t careful_words; /* to run one at a time before the next chunk */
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

/* Blocks that make no trace: the unit is off, or they lie where the filter is known to be. */
static void run_untraced(struct etm4 *etm, struct window *window)
{
    const struct view view =
        etm->active ? etm->state.view : (struct view){.is_known = true, .last = UINT64_MAX};
    struct cpu cpu = etm->state.cpu;
    uint64_t begun = NEVER;

    if (view.is_viewed || (etm->active && etm->state.overflowed)) {
        return;
    }
    while (cpu_is_busy(&cpu) && *cpu.word < cpu.block_count && cpu.time < window->end_tick &&
           view_knows(&view, &cpu.blocks[*cpu.word])) {
        begun = cpu.time;
        cpu_run_block(&cpu, &cpu.blocks[*cpu.word]);
    }
    if (begun != NEVER) {
        window->last_begun = clock_fraction(cpu.pace.bus_cycles_per_tick, begun);
        etm->state.cpu = cpu;
    }
}

/* The first tick at which a block may need more than atoms and an address. */
static uint64_t plain_end_tick(const struct etm4 *etm, const struct window *window)
{
    const struct etm4_state *state = &etm->state;
    uint64_t end = window->end_tick;

    if (etm->config.timestamps) {
        end = min_u64(end, state->timestamp_due);
    }
    if (etm->config.cycle_threshold) {
        uint64_t due = state->last_counted_cycle + etm->config.cycle_threshold;
        end = state->last_counted_cycle == NEVER ? 0 : min_u64(end, due * CPU_TICKS_PER_CYCLE);
    }
    return end;
}

/* The same for the FIFO's tail. */
static size_t plain_end_tail(const struct etm4_state *state)
{
    uint64_t before_sync = state->sync_due - min_u64(state->sync_due, state->fifo.sent);
    uint64_t end = min_u64(state->fifo.last_tail, before_sync);

    return end - min_u64(end, LONGEST_BRANCH_BYTES);
}

/* What a chunk of plain blocks changes. */
struct chunk {
    struct cpu cpu;
    struct address_history history;
    unsigned atoms;
    size_t tail;
    uint64_t last_begun; /* in ticks */
    struct return_stack return_stack;
};

/*
 * The inner loop: packets only. In place of each beat's lag it leaves the tick at which the beat
 * was completed, counted from the start of the chunk.
 */
ALWAYS_INLINE void encode(const struct etm4 *etm, struct chunk *chunk, const uint32_t *end_word,
                          uint64_t end_tick, bool is_filtered, bool uses_stack)
{
    const struct etm4_state *state = &etm->state;
    const struct atom_tables *const tables = &etm->atom_tables;
    const struct view view = state->view;
    const size_t end_tail = plain_end_tail(state);
    uint8_t *const bytes = state->fifo.bytes;
    int32_t *const ticks = state->fifo.lag;
    struct cpu cpu = chunk->cpu;
    const uint64_t start = cpu.time;
    const uint64_t duration = min_u64(end_tick - start, INT32_MAX);
    uint64_t begun = 0;
    unsigned atoms = chunk->atoms;
    size_t tail = chunk->tail;

    cpu.time = 0;
    while (cpu.word < end_word && *cpu.word < cpu.block_count && cpu.time < duration &&
           tail < end_tail) {
        const struct cssim_block block = cpu.blocks[*cpu.word];
        /* The order of the endings makes this the atom, or 3 for a jump with no branch. */
        const unsigned atom = cpu.ending | (block.address != cpu.next_address);
        int32_t *beat = &ticks[tail / ATB_BYTES];

        if (is_filtered && !view_knows(&view, &block)) {
            break;
        }
        if (LIKELY(atom <= ATOM_NONE)) {
            beat[0] = (int32_t)cpu.time;
            tail += put_atom(bytes + tail, tables, &atoms, atom);
        } else if (uses_stack && cpu.ending == CSSIM_END_INDIRECT && !cpu.is_call &&
                   return_stack_pop_if(&chunk->return_stack, block.address)) {
            beat[0] = (int32_t)cpu.time;
            tail += put_atom(bytes + tail, tables, &atoms, ATOM_E);
        } else if (cpu.ending == CSSIM_END_INDIRECT) {
            beat[0] = beat[1] = beat[2] = beat[3] = (int32_t)cpu.time;
            uint8_t *out = put_atom_ending(bytes + tail, tables->endings_after_e, &atoms);
            tail = (size_t)(put_target_address(out, &chunk->history, block.address) - bytes);
        } else {
            break;
        }
        if (uses_stack && cpu.is_call) {
            return_stack_push(&chunk->return_stack, etm->config.return_stack_depth,
                              cpu.next_address);
        }
        begun = cpu.time;
        cpu_run_block(&cpu, &block);
    }
    cpu.time += start;
    chunk->cpu = cpu;
    chunk->atoms = atoms;
    chunk->tail = tail;
    chunk->last_begun = start + begun;
}

/* Kept out of line, so that the loop has the registers to itself. */
__attribute__((noinline)) static void encode_chunk(const struct etm4 *etm, struct chunk *chunk,
                                                   const uint32_t *end_word, uint64_t end_tick)
{
    const struct view *view = &etm->state.view;

    if (etm->config.return_stack_depth > 0) {
        encode(etm, chunk, end_word, end_tick, true, true);
    } else if (view->low == 0 && view->last == UINT64_MAX) {
        encode(etm, chunk, end_word, end_tick, false, false);
    } else {
        encode(etm, chunk, end_word, end_tick, true, false);
    }
}

/* Turns a chunk's ticks into lags. False if the FIFO may have stalled, filled or set a new peak. */
static bool time_chunk(const struct etm4 *etm, const struct chunk *chunk, struct window *window)
{
    const struct etm4_state *state = &etm->state;
    const uint64_t ratio = state->cpu.pace.bus_cycles_per_tick;
    const uint64_t start = state->cpu.time;
    int32_t *const lags = state->fifo.lag;
    int64_t lag = window->lag;
    int64_t cycle = (int64_t)(window->last_begun - window->from);
    int64_t highest = level_at(lag_at(lag, cycle, state->fifo.tail), cycle, state->fifo.tail);

    for (size_t beat = state->fifo.tail / ATB_BYTES; beat < chunk->tail / ATB_BYTES; beat++) {
        cycle = (int64_t)(clock_fraction(ratio, start + (uint64_t)lags[beat]) - window->from);
        lag = lag_at(lag, cycle, beat * ATB_BYTES);
        lags[beat] = (int32_t)lag;
        int64_t level = level_at(lag, cycle, (beat + 1) * ATB_BYTES);
        highest = level > highest ? level : highest;
    }
    if ((uint64_t)highest + ATB_BYTES - 1 > min_u64(state->peak_level, etm->config.stall_level)) {
        return false;
    }
    window->lag = lag;
    window->last_begun = clock_fraction(ratio, chunk->last_begun);
    return true;
}

/* Traced blocks that need only atoms and addresses: nearly all of them. */
static void run_plain(struct etm4 *etm, struct window *window)
{
    struct etm4_state *state = &etm->state;
    const uint64_t end_tick = plain_end_tick(etm, window);

    if (window->careful_words > 0) {
        window->careful_words--;
        return;
    }
    if (state->overflowed || etm->config.broadcasts || !state->view.is_known ||
        !state->view.is_viewed || cssim_etm4_context_differs(etm, &state->cpu.context)) {
        return;
    }
    for (bool is_whole = true;
         is_whole && cpu_is_busy(&state->cpu) && state->cpu.time < end_tick;) {
        struct chunk chunk = {
            state->cpu, state->packer.history, state->packer.atoms, state->fifo.tail,
            0,          state->return_stack};
        const uint32_t *end_word =
            state->cpu.word +
            min_u64(window->chunk_words, (size_t)(state->cpu.end - state->cpu.word));

        encode_chunk(etm, &chunk, end_word, end_tick);
        if (chunk.cpu.word == state->cpu.word) {
            return;
        }
        if (!time_chunk(etm, &chunk, window)) {
            window->careful_words = window->chunk_words == SHORTEST_CHUNK ? 4 * SHORTEST_CHUNK : 0;
            window->chunk_words = SHORTEST_CHUNK;
            return;
        }
        is_whole = chunk.cpu.word == end_word;
        window->chunk_words = min_u64(2 * window->chunk_words, LONGEST_CHUNK);
        state->cpu = chunk.cpu;
        state->packer.history = chunk.history;
        state->packer.atoms = chunk.atoms;
        state->packer.exception_addresses = 0;
        state->return_stack = chunk.return_stack;
        state->fifo.tail = chunk.tail;
    }
}

/* Any word. Returns false if it would begin outside the window. */
static bool run_word(struct etm4 *etm, struct window *window)
{
    struct trace_fifo *fifo = &etm->state.fifo;
    struct cpu *cpu = &etm->state.cpu;
    uint64_t bus_cycle = max_u64(cpu_bus_cycle(cpu), window->from);

    if (bus_cycle >= window->until) {
        return false;
    }
    int64_t cycle = (int64_t)(bus_cycle - window->from);
    int64_t lag = lag_at(window->lag, cycle, fifo->tail);
    size_t level = (size_t)level_at(lag, cycle, fifo->tail);
    if (etm->config.stalls && level > etm->config.stall_level) {
        size_t wait = divide_up(level - etm->config.stall_level, ATB_BYTES);
        bus_cycle += wait;
        level -= wait * ATB_BYTES;
        if (bus_cycle >= window->until) {
            return false;
        }
    }

    size_t beat = fifo->tail / ATB_BYTES;
    cssim_cpu_stall_until(cpu, bus_cycle);
    cssim_etm4_run_word(etm, bus_cycle, level);
    for (; beat < fifo->tail / ATB_BYTES; beat++) {
        fifo->lag[beat] = (int32_t)lag;
    }
    window->lag = lag;
    window->last_begun = bus_cycle;
    return true;
}

static bool can_go_on(const struct etm4_state *state)
{
    return cpu_is_busy(&state->cpu) && state->fifo.tail < state->fifo.last_tail &&
           state->mark_count + MARKS_PER_WORD <= ETM4_PENDING_MARKS;
}

/* Runs the flow through the window, or less of it, and sets the burst to what comes out. */
static void run_ahead(struct etm4 *etm, struct atb_burst *burst)
{
    struct etm4_state *state = &etm->state;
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
        is_inside = run_word(etm, &window);
        if (is_inside && state->tracing) {
            run_plain(etm, &window);
        } else if (is_inside && state->fifo.tail == tail) {
            /* That word did not stall and added nothing, so these cannot stall. */
            run_untraced(etm, &window);
        }
    } while (is_inside && can_go_on(state));

    if (is_inside) {
        burst->until = window.last_begun;
    }
    burst->count = state->fifo.tail / ATB_BYTES;
    atb_burst_trim(burst);
}

static void commit(struct etm4 *etm, struct atb_burst *burst)
{
    struct trace_fifo *fifo = &etm->state.fifo;
    bool has_more = burst->count < fifo->tail / ATB_BYTES;

    fifo->offered =
        has_more && atb_burst_cycle(burst, burst->count) == burst->until ? ATB_BYTES : 0;
    fifo->head = burst->count * ATB_BYTES;
    fifo->sent += fifo->head;
    burst->commit = true;
    cssim_atb_pass(etm->node.outputs[0], burst);
    cssim_etm4_report(etm);
}

uint64_t cssim_etm4_stream(struct node *node, uint64_t now, uint64_t until)
{
    struct etm4 *etm = (struct etm4 *)node;
    struct trace_fifo *fifo = &etm->state.fifo;
    struct atb_wire *out = node->outputs[0];

    if (etm->flush != ETM4_FLUSH_NONE || fifo_is_pushing(fifo) || fifo->offered % ATB_BYTES != 0) {
        return now;
    }
    cssim_fifo_rewind(fifo);
    etm->stream_window = max_u64(etm->stream_window, SHORTEST_WINDOW);
    struct atb_burst burst = {
        .data = fifo->bytes,
        .lag = fifo->lag,
        .base = now,
        .id = fifo->id,
        .from = now,
        .until = min_u64(until, now + etm->stream_window),
    };
    burst.until = cssim_atb_pass(out, &burst);
    if (burst.until == now) {
        return now;
    }

    const struct etm4_state before = etm->state;
    run_ahead(etm, &burst);
    uint64_t reached = cssim_atb_pass(out, &burst);
    if (reached < burst.until) {
        etm->state = before;
        etm->stream_window = reached - now;
        if (reached == now) {
            return now;
        }
        burst.until = reached;
        run_ahead(etm, &burst);
    } else {
        etm->stream_window = min_u64(2 * etm->stream_window, LONGEST_WINDOW);
    }
    commit(etm, &burst);
    return burst.until;
}
