/* A CPU that a scenario moves along, one instruction or event at a time. */
#ifndef CSSIM_SCENARIO_CPU_H
#define CSSIM_SCENARIO_CPU_H

#include "scenario/statements.h"
#include "scenario/walker.h"

struct place {
    uint64_t address; /* odd for T32 */
    enum instruction_set set;
    uint8_t level;
};

struct cpu {
    struct cpus *cpus;
    struct bench_source *source; /* NULL if it has no trace unit */
    bool is_armv7;
    struct walker walker; /* has its context and its words, for all statements */
    struct place place;
    uint64_t after_failure; /* of the transactions that its walker counts */
    bool has_told_context;
    bool is_traced;     /* it has run since its trace unit was last off */
    GArray *calls;      /* struct place: where each returns */
    GArray *interrupts; /* the same for exceptions */
};

struct cpus {
    struct bench *bench;
    struct code *program; /* NULL until one is needed */
    GHashTable *blocks;
    struct code_budget budget;
    unsigned chosen;
    unsigned count;
    struct cpu all[];
};

/* Each goes on from the CPU's place. `target` is for a direct branch. */
void cpu_run_plain(struct cpu *cpu, struct statement *s, uint64_t count);
void cpu_run_one(struct cpu *cpu, struct statement *s, enum operation operation,
                 bool is_conditional, uint64_t target);
void cpu_add_event(struct cpu *cpu, struct statement *s, struct cssim_event event);
void cpu_take_exception(struct cpu *cpu, struct statement *s, enum cssim_exception exception,
                        struct place vector);
/* Does nothing outside a transaction. */
void cpu_fail_transactions(struct cpu *cpu, struct statement *s);
void cpu_tell_context(struct cpu *cpu, struct statement *s);

void cpus_make_program(struct cpus *cpus, uint32_t seed, bool is_aarch32);
void cpu_run_random(struct cpu *cpu, struct statement *s, uint64_t blocks);

#endif
