/* The ETMv4 and the ETE as nodes, a cycle at a time. */
#include "sources/etm4.h"

static const struct cssim_setting settings[] = {
    [ETM4_FIFO_SIZE] = {"fifo-size", CSSIM_UNIT_BYTES, 256, 16, 1 << 20,
                        .meaning = "FIFO between the packet generator and the trace bus"},
    [ETM4_TIMESTAMP_INTERVAL] = {"timestamp-interval", CSSIM_UNIT_NUMBER, 1024, 1, 1 << 24,
                                 .meaning = "fewest CPU cycles between periodic timestamps"},
    [ETM4_RETURN_STACK_DEPTH] = {"return-stack-depth", CSSIM_UNIT_NUMBER, 4, 1, RETURN_STACK_ROOM,
                                 .meaning = "calls that the return stack remembers"},
};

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
};

static const char *const counters[] = {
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
};

static uint64_t counter(const struct node *node, size_t index)
{
    const struct etm4 *etm = (const struct etm4 *)node;
    const struct etm4_state *state = &etm->state;
    const uint64_t values[] = {
        [COUNTER_INSTRUCTIONS] = state->cpu.instructions,
        [COUNTER_EXCEPTIONS] = state->cpu.exceptions,
        [COUNTER_CYCLES] = (state->cpu.time - state->cpu.idle_ticks) / CPU_TICKS_PER_CYCLE,
        [COUNTER_STALL_CYCLES] = state->cpu.stall_ticks / CPU_TICKS_PER_CYCLE,
        [COUNTER_BYTES_WRITTEN] = fifo_written(&state->fifo),
        [COUNTER_BYTES_LOST] = state->bytes_lost,
        [COUNTER_OVERFLOWS] = etm->overflows,
        [COUNTER_SYNCS] = etm->syncs,
        [COUNTER_PEAK_LEVEL] = min_u64(state->peak_level, etm4_fifo_size(etm)),
        [COUNTER_BAD_FLOWS] = state->cpu.bad_flows,
    };

    return values[index];
}

static bool stalls_cpu(const struct etm4 *etm)
{
    return etm->config.stalls && fifo_level(&etm->state.fifo) > etm->config.stall_level;
}

static void execute(struct node *node, uint64_t now)
{
    struct etm4 *etm = (struct etm4 *)node;
    struct cpu *cpu = &etm->state.cpu;

    while (cpu_is_busy(cpu) && cpu_bus_cycle(cpu) <= now && !stalls_cpu(etm)) {
        cssim_cpu_stall_until(cpu, now);
        cssim_etm4_run_word(etm, now, fifo_level(&etm->state.fifo));
        cssim_etm4_report(etm);
    }
}

static void tick(struct node *node, uint64_t now)
{
    struct etm4 *etm = (struct etm4 *)node;
    struct trace_fifo *fifo = &etm->state.fifo;
    const struct atb_wire *out = node->outputs[0];

    (void)now;
    if (out->signals.syncreq) {
        etm->state.sync_due = min_u64(etm->state.sync_due, fifo_written(fifo));
    }
    if (etm->flush == ETM4_FLUSH_DONE) {
        etm->flush = ETM4_FLUSH_NONE;
    } else if (etm->flush == ETM4_FLUSH_NONE && out->signals.afvalid) {
        cssim_etm4_flush(etm);
        etm->flush = ETM4_FLUSH_PUSHING;
        etm->flush_until = fifo_written(fifo);
    }
    cssim_fifo_tick(fifo, out);
    if (etm->flush == ETM4_FLUSH_PUSHING && fifo->sent >= etm->flush_until) {
        etm->flush = ETM4_FLUSH_DONE;
    }
}

static uint64_t drive(struct node *node, uint64_t now)
{
    struct etm4 *etm = (struct etm4 *)node;
    const struct cpu *cpu = &etm->state.cpu;
    struct atb_wire *out = node->outputs[0];

    out->signals.afready = etm->flush == ETM4_FLUSH_DONE;
    if (cssim_fifo_drive(&etm->state.fifo, out)) {
        return now;
    }
    return cpu_is_busy(cpu) && !stalls_cpu(etm) ? max_u64(cpu_bus_cycle(cpu), now) : NEVER;
}

static size_t storage_size(const struct cssim_node_config *config)
{
    return cssim_fifo_storage_size(config->settings[ETM4_FIFO_SIZE]);
}

static void init(struct node *node)
{
    struct etm4 *etm = (struct etm4 *)node;

    cssim_cpu_init(&etm->state.cpu, node);
    cssim_fifo_init(&etm->state.fifo, node->storage, etm4_fifo_size(etm));
    cssim_atom_tables_build(&etm->atom_tables);
    cssim_etm4_reset_packer(etm);
}

static bool is_idle(const struct node *node)
{
    return !((const struct etm4 *)node)->active;
}

static struct cpu *cpu_of(struct node *node)
{
    return &((struct etm4 *)node)->state.cpu;
}

static void push(struct node *node)
{
    cssim_etm4_flush((struct etm4 *)node);
}

static bool is_pushing(const struct node *node)
{
    return fifo_is_pushing(&((const struct etm4 *)node)->state.fifo);
}

static void stop_stalling(struct node *node)
{
    ((struct etm4 *)node)->config.stalls = false;
}

static const struct source_type source = {cpu_of, execute,    cssim_etm4_stream,
                                          push,   is_pushing, stop_stalling};

#define UNIT_INFO \
    .outputs = 1, .belongs_to_cpu = true, KIND_SETTINGS(settings), KIND_COUNTERS(counters)

#define UNIT_BEHAVIOUR                                                                          \
    .size = sizeof(struct etm4), .source = &source, .storage_size = storage_size, .init = init, \
    .is_idle = is_idle, .tick = tick, .drive = drive, .counter = counter

const struct node_type cssim_etm4_type = {
    .info = {.name = "ETMv4", .has_registers = true, UNIT_INFO},
    .identity = {.part = 0xD0C,
                 .device_type = 0x13,
                 .architecture = 0x47724A13,
                 .authentication = 0x8C},
    .registers = &cssim_etm4_registers,
    UNIT_BEHAVIOUR,
};

const struct node_type cssim_ete_type = {
    .info = {.name = "ETE", .has_system_registers = true, UNIT_INFO},
    .identity = {.architecture = 0x47705A13, .authentication = 0x8C},
    .registers = &cssim_ete_registers,
    UNIT_BEHAVIOUR,
};
