/* A scenario from the inside, for the files that carry out its statements. */
#ifndef CSSIM_SCENARIO_STATEMENTS_H
#define CSSIM_SCENARIO_STATEMENTS_H

#include "scenario/bench.h"
#include "scenario/script.h"

struct cpu;
struct cpus;

struct scenario {
    const struct trace_request *request;
    GPtrArray *unmet;

    /* Where each was given, or NULL. */
    struct statement *platform;
    struct statement *cpu_count;
    struct statement *sink;
    GPtrArray *settings; /* struct statement */
    struct sink_request sinks;

    struct description *description;
    struct bench *bench;
    struct cpus *cpus;
    GPtrArray *packet_checks;  /* struct packet_check, for the end */
    GPtrArray *expected_rules; /* the names of those that `expect finding` has named */
};

enum phase {
    PHASE_SETUP,     /* before all others, since the machine is built from them */
    PHASE_EXECUTION, /* adds to what a CPU is to run */
    PHASE_CONTROL,   /* waits until the CPUs have run that */
};

struct statement_type {
    const char *keyword;
    enum phase phase;
    const char *usage;
    /* One of these. It notes any failure in the statement. */
    void (*run)(struct scenario *scenario, struct statement *s);
    void (*run_on_cpu)(struct cpu *cpu, struct statement *s);
};

/* Each ends with a row of zeros. */
extern const struct statement_type setup_statements[];
extern const struct statement_type execution_statements[];
extern const struct statement_type source_statements[];
extern const struct statement_type control_statements[];
extern const struct statement_type check_statements[];

/* setup.c: makes the description and the bench. */
bool setup_finish(struct scenario *scenario, const char *file, GError **error);

/* cpu.c */
struct cpus *cpus_new(struct bench *bench);
void cpus_free(struct cpus *cpus);
/* Call once the trace units may have been disabled. */
void cpus_note_stops(struct cpus *cpus);
/* NULL, after a failure, if the chosen CPU has no trace unit. */
struct cpu *cpus_present(struct cpus *cpus, struct statement *s);
unsigned cpus_chosen(const struct cpus *cpus);
bool cpus_chosen_is_aarch32(const struct cpus *cpus);

/* control.c: a node, by a name from the last word. -1 after a failure. */
int statement_node(const struct scenario *scenario, struct statement *s, const char *name);

/* checks.c */
bool packet_checks_run(const struct scenario *scenario, GError **error);

#endif
