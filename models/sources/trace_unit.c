/* A trace unit as a node, a cycle at a time. */
#include "sources/trace_unit.h"

#include "core/platform.h"

enum {
    COUNTER_INSTRUCTIONS,
    COUNTER_EXCEPTIONS,
    COUNTER_CYCLES,
    COUNTER_STALL_CYCLES,
    COUNTER_BYTES_WRITTEN,
    COUNTER_BYTES_LOST,
    COUNTER_OVERFLOWS,
    COUNTER_SYNCS,
    COUNTER_PEAK_LEVEL,
    COUNTER_BAD_FLOWS,
    COUNTER_TRIGGERS,
};

const char *const cssim_unit_counters[UNIT_COUNTERS] = {
    [COUNTER_INSTRUCTIONS] = "instructions",
    [COUNTER_EXCEPTIONS] = "exceptions",
    [COUNTER_CYCLES] = "cycles",
    [COUNTER_STALL_CYCLES] = "stall_cycles",
    [COUNTER_BYTES_WRITTEN] = "bytes_written",
    [COUNTER_BYTES_LOST] = "bytes_lost",
    [COUNTER_OVERFLOWS] = "overflows",
    [COUNTER_SYNCS] = "syncs",
    [COUNTER_PEAK_LEVEL] = "peak_level",
    [COUNTER_BAD_FLOWS] = "bad_flows",
    [COUNTER_TRIGGERS] = "triggers",
};

uint64_t cssim_unit_counter(const struct node *node, size_t index)
{
    const struct trace_unit *unit = (const struct trace_unit *)node;
    const struct unit_state *state = &unit->state;
    const uint64_t values[] = {
        [COUNTER_INSTRUCTIONS] = state->cpu.instructions,
        [COUNTER_EXCEPTIONS] = state->cpu.exceptions,
        [COUNTER_CYCLES] = (state->cpu.time - state->cpu.idle_ticks) / CPU_TICKS_PER_CYCLE,
        [COUNTER_STALL_CYCLES] = state->cpu.stall_ticks / CPU_TICKS_PER_CYCLE,
        [COUNTER_BYTES_WRITTEN] = fifo_written(&state->fifo),
        [COUNTER_BYTES_LOST] = state->bytes_lost,
        [COUNTER_OVERFLOWS] = unit->overflows,
        [COUNTER_SYNCS] = unit->syncs,
        [COUNTER_PEAK_LEVEL] = min_u64(state->peak_level, unit_fifo_size(unit)),
        [COUNTER_BAD_FLOWS] = state->cpu.bad_flows,
        [COUNTER_TRIGGERS] = state->fifo.triggers_sent,
    };

    return values[index];
}

static bool stalls_cpu(const struct trace_unit *unit)
{
    return unit->stalls && fifo_level(&unit->state.fifo) > unit->stall_level;
}

bool cssim_unit_extend_flow(struct trace_unit *unit)
{
    const struct cssim_observer *observer = &unit->node.platform->observer;
    struct unit_state *state = &unit->state;

    if (cpu_is_busy(&state->cpu) || !observer->extend_flow) {
        return false;
    }
    state->cpu.end += observer->extend_flow(observer->context, unit->node.index, state->cpu.end,
                                            fifo_written(&state->fifo), state->bytes_lost);
    return cpu_is_busy(&state->cpu);
}

static void execute(struct node *node, uint64_t now)
{
    struct trace_unit *unit = (struct trace_unit *)node;
    struct cpu *cpu = &unit->state.cpu;
    bool has_run = false;

    if (unit->lead.words > 0 && cssim_unit_follow_lead(unit, now)) {
        return;
    }
    while (cpu_is_busy(cpu) && cpu_bus_cycle(cpu) <= now && !stalls_cpu(unit)) {
        has_run = true;
        cssim_cpu_stall_until(cpu, now);
        cssim_unit_run_word(unit, now, fifo_level(&unit->state.fifo));
        cssim_unit_report(unit);
        cssim_unit_extend_flow(unit);
    }
    if (has_run) {
        cssim_unit_try_lead(unit, now);
    }
}

static uint64_t deadline(const struct trace_unit *unit)
{
    return unit->active && unit->protocol->deadline ? unit->protocol->deadline(unit) : NEVER;
}

static void pulse_outputs(struct trace_unit *unit)
{
    if (unit->state.outputs & unit->trigger_outputs) {
        fifo_add_trigger(&unit->state.fifo);
    }
    for (; unit->state.outputs; unit->state.outputs &= unit->state.outputs - 1) {
        cssim_trigger_pulse(&unit->node, (unsigned)__builtin_ctz(unit->state.outputs));
    }
}

void cssim_unit_signal(struct node *node, enum cssim_signal signal)
{
    unsigned input = (unsigned)signal - CSSIM_SIGNAL_EXTERNAL_INPUT;

    ((struct trace_unit *)node)->inputs |= input < UNIT_INPUTS ? BIT(input) : 0;
}

void cssim_unit_tick(struct node *node, uint64_t now)
{
    struct trace_unit *unit = (struct trace_unit *)node;
    struct trace_fifo *fifo = &unit->state.fifo;
    const struct atb_wire *out = node->outputs[0];

    if (unit->inputs || out->signals.syncreq || out->signals.afvalid) {
        cssim_unit_end_lead(node, now + 1);
    }
    if (unit->inputs || deadline(unit) <= now) {
        cssim_unit_attend(unit);
    }
    if (out->signals.syncreq) {
        unit->state.sync_due = min_u64(unit->state.sync_due, fifo_written(fifo));
    }
    if (unit->flush == UNIT_FLUSH_DONE) {
        unit->flush = UNIT_FLUSH_NONE;
    } else if (unit->flush == UNIT_FLUSH_NONE && out->signals.afvalid) {
        cssim_unit_flush(unit);
        unit->flush = UNIT_FLUSH_PUSHING;
        unit->flush_until = fifo_written(fifo);
    }
    cssim_fifo_tick(fifo, out);
    if (unit->flush == UNIT_FLUSH_PUSHING && fifo->sent >= unit->flush_until &&
        !fifo->has_trigger) {
        unit->flush = UNIT_FLUSH_DONE;
    }
    pulse_outputs(unit);
}

uint64_t cssim_unit_drive(struct node *node, uint64_t now)
{
    struct trace_unit *unit = (struct trace_unit *)node;
    const struct cpu *cpu = &unit->state.cpu;
    struct atb_wire *out = node->outputs[0];

    out->signals.afready = unit->flush == UNIT_FLUSH_DONE;
    if (cssim_fifo_drive(&unit->state.fifo, out) || unit->inputs || unit->state.outputs) {
        return now;
    }
    if (unit->lead.words > 0) {
        return cssim_unit_lead_wake(unit);
    }
    return max_u64(cpu_is_busy(cpu) && !stalls_cpu(unit) ? cpu_bus_cycle(cpu) : deadline(unit),
                   now);
}

size_t cssim_unit_storage_size(const struct cssim_node_config *config)
{
    return cssim_fifo_storage_size(config->settings[UNIT_FIFO_SIZE]);
}

void cssim_unit_init(struct trace_unit *unit, const struct protocol *protocol)
{
    unit->protocol = protocol;
    cssim_cpu_init(&unit->state.cpu, &unit->node);
    cssim_fifo_init(&unit->state.fifo, unit->node.storage, unit_fifo_size(unit));
}

bool cssim_unit_is_idle(const struct node *node)
{
    return !((const struct trace_unit *)node)->active;
}

static struct cpu *cpu_of(struct node *node)
{
    return &((struct trace_unit *)node)->state.cpu;
}

static void push(struct node *node)
{
    cssim_unit_flush((struct trace_unit *)node);
}

static bool is_pushing(const struct node *node)
{
    return fifo_is_pushing(&((const struct trace_unit *)node)->state.fifo);
}

static bool can_stall(const struct node *node)
{
    return ((const struct trace_unit *)node)->stalls;
}

static void stop_stalling(struct node *node)
{
    ((struct trace_unit *)node)->stalls = false;
}

const struct source_type cssim_unit_source = {
    cpu_of, execute,    cssim_unit_stream, cssim_unit_end_lead,
    push,   is_pushing, can_stall,         stop_stalling};
