/*
 * A trace unit's shortcut while other sources keep it from sending bursts. It encodes a chunk ahead
 * of time, and then needs a tick only when a beat is due, and not for every word.
 *
 * Meanwhile its state is that of the chunk's start, but for the FIFO's tail, which shows the whole
 * beats so far. To end a lead at any cycle, it encodes the chunk again up to there.
 */
#include "core/platform.h"
#include "sources/trace_unit.h"

enum {
    /* In words. After one is cut short, the next is the shortest. */
    SHORTEST_LEAD = 16,
    LONGEST_LEAD = 512,
    FEWEST_CYCLES = 16,
    MOST_CYCLES = 1 << 28,
};

/* Whether the words before the next beat can neither stall, overflow nor set a new peak. */
static bool has_room(const struct trace_unit *unit, size_t tail)
{
    const struct trace_fifo *fifo = &unit->state.fifo;

    return (tail | (ATB_BYTES - 1)) - fifo->head - fifo->offered <=
           min_u64(unit->state.peak_level, unit->stall_level);
}

void cssim_unit_try_lead(struct trace_unit *unit, uint64_t now)
{
    const struct cssim_platform *platform = unit->node.platform;
    struct unit_state *state = &unit->state;

    if (now + FEWEST_CYCLES > platform->lead_until || !unit->active || !unit_can_run_ahead(unit) ||
        state->cpu.end - state->cpu.word < SHORTEST_LEAD ||
        fifo_level(&state->fifo) + 2 * (size_t)ATB_BYTES >
            min_u64(state->peak_level, unit->stall_level)) {
        return;
    }
    cssim_fifo_rewind(&state->fifo);
    struct window window = {
        .from = now,
        .end_tick =
            cssim_cpu_first_tick(&state->cpu, min_u64(platform->lead_until, now + MOST_CYCLES)),
        .is_for_lead = true,
    };
    unit->protocol->run_quickly(unit, &window, false);
}

void cssim_unit_begin_lead(struct trace_unit *unit, uint64_t now, struct chunk_limits limits)
{
    struct unit_state *state = &unit->state;
    const uint64_t ratio = state->cpu.pace.bus_cycles_per_tick;
    struct chunk chunk;

    limits.words = unit->lead_words = max_u64(unit->lead_words, SHORTEST_LEAD);
    if (!cssim_unit_encode_chunk(unit, limits, &chunk)) {
        return;
    }
    size_t beat = state->fifo.tail / ATB_BYTES;
    for (size_t last = ATB_BYTES - 1; last < chunk.tail; last += ATB_BYTES) {
        state->fifo.lag[beat++] =
            (int32_t)(clock_fraction(ratio, state->cpu.time + chunk.ticks[last]) - now);
    }
    unit->lead = (struct lead){
        .words = (size_t)(chunk.cpu.word - state->cpu.word),
        .first_tail = state->fifo.tail,
        .end_beat = beat,
        .from = now,
        .last_cycle = clock_fraction(ratio, state->cpu.time + chunk.last_begun),
    };
    unit->node.platform->leads++;
}

static uint64_t cycle_of_beat(const struct trace_unit *unit, size_t beat)
{
    return unit->lead.from + (uint64_t)unit->state.fifo.lag[beat];
}

uint64_t cssim_unit_lead_wake(const struct trace_unit *unit)
{
    size_t beat = unit->state.fifo.tail / ATB_BYTES;

    return beat < unit->lead.end_beat ? cycle_of_beat(unit, beat) : unit->lead.last_cycle;
}

void cssim_unit_end_lead(struct node *node, uint64_t until)
{
    struct trace_unit *unit = (struct trace_unit *)node;
    const struct lead lead = unit->lead;
    struct chunk chunk;

    if (lead.words == 0) {
        return;
    }
    unit->lead = (struct lead){0};
    unit->lead_words = until > lead.last_cycle ? min_u64(2 * unit->lead_words, LONGEST_LEAD) : 0;
    node->platform->leads--;
    unit->state.fifo.tail = lead.first_tail;
    const struct chunk_limits limits = {lead.words, cssim_cpu_first_tick(&unit->state.cpu, until),
                                        SIZE_MAX};
    if (cssim_unit_encode_chunk(unit, limits, &chunk)) {
        cssim_unit_keep_chunk(unit, &chunk);
        cssim_unit_report(unit);
        cssim_unit_extend_flow(unit);
    }
}

bool cssim_unit_follow_lead(struct trace_unit *unit, uint64_t now)
{
    struct trace_fifo *fifo = &unit->state.fifo;
    size_t beat = fifo->tail / ATB_BYTES;

    while (beat < unit->lead.end_beat && cycle_of_beat(unit, beat) <= now) {
        beat++;
    }
    size_t tail = max_u64(fifo->tail, beat * ATB_BYTES);
    if (!has_room(unit, tail)) {
        cssim_unit_end_lead(&unit->node, now);
    } else if (unit->lead.last_cycle <= now) {
        cssim_unit_end_lead(&unit->node, now + 1);
    } else {
        fifo->tail = tail;
    }
    return unit->lead.words > 0;
}
