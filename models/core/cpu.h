/*
 * A CPU as its trace unit sees it: a place in a flow, and a pace. QEMU has no timing, so the pace
 * is a setting. A word of the flow begins at one instant, when the way that the block before it
 * ended becomes known, and then takes its time.
 */
#ifndef CSSIM_CPU_H
#define CSSIM_CPU_H

#include "core/clock.h"
#include "core/node.h"

enum {
    /* CPU time is counted in ticks, so that an instruction can take part of a cycle. */
    CPU_TICKS_PER_CYCLE = 256
};

struct cpu_pace {
    uint64_t instruction_ticks;
    uint64_t branch_ticks;
    uint64_t exception_ticks;
    uint64_t bus_cycles_per_tick; /* a fraction of 2^64 */
    struct clock_ratio ticks_per_bus_cycle;
};

struct cpu {
    struct cpu_pace pace;
    const struct cssim_block *blocks;
    uint32_t block_count;
    const uint32_t *word;
    const uint32_t *end;

    uint64_t time;         /* when the next word begins, in ticks */
    uint64_t next_address; /* where it goes on if it does not branch */
    enum cssim_ending ending;
    bool is_call;
    uint32_t transaction_depth;
    struct cssim_context context;

    uint64_t instructions;
    uint64_t exceptions;
    uint64_t stall_ticks;
    uint64_t idle_ticks;
    uint64_t bad_flows;
};

void cssim_cpu_init(struct cpu *cpu, const struct node *trace_unit);
void cssim_cpu_feed(struct cpu *cpu, const struct cssim_flow *flow, uint64_t now);

/* The first tick that falls in a bus cycle. */
uint64_t cssim_cpu_first_tick(const struct cpu *cpu, uint64_t bus_cycle);

/* Holds the CPU back, if need be, so that its next word begins no earlier than `bus_cycle`. */
void cssim_cpu_stall_until(struct cpu *cpu, uint64_t bus_cycle);

/* Moves past an event, which is `words` long. */
void cssim_cpu_run_event(struct cpu *cpu, const struct cssim_event *event, size_t words);

/* Moves past failed conditions and accesses, which take no time. */
void cssim_cpu_skip_details(struct cpu *cpu);

static inline bool cpu_is_busy(const struct cpu *cpu)
{
    return cpu->word != cpu->end;
}

static inline bool cpu_is_at_detail(const struct cpu *cpu)
{
    return cpu_is_busy(cpu) && (*cpu->word >> 24 == CSSIM_EVENT_FAILED_CONDITION ||
                                *cpu->word >> 24 == CSSIM_EVENT_ACCESS);
}

/* The bus cycle in which the next word begins. */
static inline uint64_t cpu_bus_cycle(const struct cpu *cpu)
{
    return clock_fraction(cpu->pace.bus_cycles_per_tick, cpu->time);
}

static inline uint64_t cpu_position(const struct cpu *cpu)
{
    return cpu->instructions + cpu->exceptions;
}

/* Moves past a block. */
ALWAYS_INLINE void cpu_run_block(struct cpu *cpu, const struct cssim_block *block)
{
    uint64_t jumped = block->address != cpu->next_address;

    cpu->time +=
        block->instructions * cpu->pace.instruction_ticks + (cpu->pace.branch_ticks & -jumped);
    cpu->instructions += block->instructions;
    cpu->next_address = block->address + block->size;
    cpu->ending = block->ending;
    cpu->is_call = block->is_call;
    cpu->word++;
}

#endif
