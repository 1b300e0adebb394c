#include "core/cpu.h"

#include "core/platform.h"

enum {
    SETTING_CLOCK,
    SETTING_IPC,
    SETTING_BRANCH_PENALTY,
    SETTING_EXCEPTION_PENALTY,
};

/* The slowest CPU still has more ticks a second than the fastest bus has cycles. */
static const struct cssim_setting settings[] = {
    [SETTING_CLOCK] = {"clock", CSSIM_UNIT_HERTZ, 2 * GIGA, 10 * MEGA, 10 * GIGA,
                       .meaning = "clock of the CPU and its trace unit"},
    [SETTING_IPC] = {"ipc", CSSIM_UNIT_THOUSANDTHS, 1000, 10, 16000,
                     .meaning = "instructions per cycle, branch penalties aside"},
    [SETTING_BRANCH_PENALTY] = {"branch-penalty", CSSIM_UNIT_NUMBER, 1, 0, 1000,
                                .meaning = "extra cycles for a taken branch"},
    [SETTING_EXCEPTION_PENALTY] = {"exception-penalty", CSSIM_UNIT_NUMBER, 40, 0, 100000,
                                   .meaning = "cycles that taking an exception takes"},
};

const struct node_type cssim_cpu_type = {
    .info = {.name = "CPU", KIND_SETTINGS(settings)},
    .size = sizeof(struct node),
};

void cssim_cpu_init(struct cpu *cpu, const struct node *trace_unit)
{
    const struct cssim_platform *platform = trace_unit->platform;
    const uint64_t *values = platform->nodes[trace_unit->config.cpu]->config.settings;
    uint64_t tick_hertz = values[SETTING_CLOCK] * CPU_TICKS_PER_CYCLE;
    uint64_t ipc = values[SETTING_IPC];

    *cpu = (struct cpu){
        .pace.instruction_ticks = (CPU_TICKS_PER_CYCLE * KILO + ipc / 2) / ipc,
        .pace.branch_ticks = values[SETTING_BRANCH_PENALTY] * CPU_TICKS_PER_CYCLE,
        .pace.exception_ticks = values[SETTING_EXCEPTION_PENALTY] * CPU_TICKS_PER_CYCLE,
        .pace.bus_cycles_per_tick = clock_ratio_make(tick_hertz, platform->bus_hertz).fraction,
        .pace.ticks_per_bus_cycle = clock_ratio_make(platform->bus_hertz, tick_hertz),
        .ending = CSSIM_END_EXCEPTION,
    };
}

uint64_t cssim_cpu_first_tick(const struct cpu *cpu, uint64_t bus_cycle)
{
    uint64_t fraction = cpu->pace.bus_cycles_per_tick;
    uint64_t tick = clock_floor(cpu->pace.ticks_per_bus_cycle, bus_cycle);

    /* The two ratios are rounded separately, and the one toward the bus decides. */
    while (tick > 0 && clock_fraction(fraction, tick - 1) >= bus_cycle) {
        tick--;
    }
    while (clock_fraction(fraction, tick) < bus_cycle) {
        tick++;
    }
    return tick;
}

static uint64_t wait_until(struct cpu *cpu, uint64_t bus_cycle)
{
    uint64_t before = cpu->time;

    if (cpu_bus_cycle(cpu) < bus_cycle) {
        cpu->time = cssim_cpu_first_tick(cpu, bus_cycle);
    }
    return cpu->time - before;
}

void cssim_cpu_stall_until(struct cpu *cpu, uint64_t bus_cycle)
{
    cpu->stall_ticks += wait_until(cpu, bus_cycle);
}

void cssim_cpu_feed(struct cpu *cpu, const struct cssim_flow *flow, uint64_t now)
{
    if (flow->word_count == 0) {
        return;
    }
    cpu->blocks = flow->blocks;
    cpu->block_count = flow->block_count;
    cpu->word = flow->words;
    cpu->end = flow->words + flow->word_count;
    cpu->idle_ticks += wait_until(cpu, now);
}

static void go_to(struct cpu *cpu, uint64_t vector)
{
    cpu->time += cpu->pace.exception_ticks;
    cpu->next_address = vector;
    cpu->ending = CSSIM_END_EXCEPTION;
    cpu->is_call = false;
}

void cssim_cpu_run_event(struct cpu *cpu, const struct cssim_event *event, size_t words)
{
    if (event->type == CSSIM_EVENT_EXCEPTION) {
        go_to(cpu, event->vector);
        cpu->exceptions++;
        cpu->context.level = event->context.level;
        cpu->context.is_aarch32 = event->context.is_aarch32;
    } else if (event->type == CSSIM_EVENT_CONTEXT) {
        cpu->context = event->context;
    } else if (event->type == CSSIM_EVENT_TRANSACTION_START) {
        cpu->transaction_depth++;
    } else if (event->type == CSSIM_EVENT_TRANSACTION_COMMIT) {
        cpu->transaction_depth -= cpu->transaction_depth > 0;
    } else if (event->type == CSSIM_EVENT_TRANSACTION_FAILURE) {
        go_to(cpu, event->vector);
        cpu->transaction_depth = 0;
    } else if (event->type == CSSIM_EVENT_PACKETS) {
        cpu->time += (uint64_t)CSSIM_EVENT_PACKET_BYTES * CPU_TICKS_PER_CYCLE;
    }
    cpu->word += words;
}

void cssim_cpu_skip_details(struct cpu *cpu)
{
    struct cssim_event event;

    for (size_t words = 1; words > 0 && cpu_is_at_detail(cpu); cpu->word += words) {
        words = cssim_event_unpack(cpu->word, (size_t)(cpu->end - cpu->word), &event);
    }
}
