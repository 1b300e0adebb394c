/* The machine that a scenario drives, with its sinks, and the run directory that it leaves. */
#ifndef CSSIM_SCENARIO_BENCH_H
#define CSSIM_SCENARIO_BENCH_H

#include "record/recording.h"

struct sink_request {
    bool is_none; /* the scenario programs the path itself */
    const char *name;
    uint64_t wrap_size;
    bool is_software_fifo;
};

/* A trace unit or an STM. */
struct bench_source {
    size_t node;
    int sink; /* -1 if it has no way to one */
    struct trace_file *file;
    bool waits_for_start; /* it has a start filter */
    bool was_enabled;
    bool is_enabled; /* by the driver, as opposed to a register write */
    struct trace_source described;

    /* What its CPU has yet to run, and the places at which that may be cut. */
    GArray *words;
    GArray *cuts;
    guint fed_cuts;
};

struct bench {
    const struct description *description;
    struct sink_request sinks;
    struct route route;
    struct run_directory *run;
    struct ram *ram;
    struct machine *machine;
    struct trace_files *files;
    GPtrArray *captures;
    GArray *sources;    /* struct bench_source */
    GTree *context_ids; /* which perf takes for threads */
    bool is_claimed[CSSIM_MAX_NODES];
    bool has_trace; /* known once it is finished */
};

/* With no sink, the scenario has this much memory, from BENCH_MEMORY. */
#define BENCH_MEMORY 0x80000000U
enum {
    BENCH_MEMORY_BYTES = 16 << 20
};

/* Finds the mistakes in a request for sinks. */
struct bench *bench_new(const struct description *description, const struct sink_request *sinks,
                        GError **error);
bool bench_start(struct bench *bench, const struct trace_request *request, GError **error);
void bench_free(struct bench *bench);
DEFINE_AUTO(bench)

/* NULL for a node that is no source. */
struct bench_source *bench_source(const struct bench *bench, size_t node);

/* Starts a source's sink, unless that runs already. */
bool bench_connect(struct bench *bench, struct bench_source *source, GError **error);
struct trace_source bench_describe(const struct bench *bench, const struct bench_source *source);
bool bench_claim(struct bench *bench, size_t node, GError **error);
bool bench_disable(struct bench *bench, struct bench_source *source, GError **error);

void bench_note_context_id(struct bench *bench, uint32_t id);

/* Call between the additions to a source's words. False if too many are waiting. */
bool bench_allow_cut(struct bench_source *source, GError **error);

/* Runs the words of all CPUs, side by side. */
bool bench_catch_up(struct bench *bench, GError **error);
void bench_advance(struct bench *bench, uint64_t cycles);
void bench_flush(struct bench *bench);

/* Stops all trace, and writes the run without committing it. Returns its stats.json. */
json_object *bench_finish(struct bench *bench, const char *name, GError **error);

#endif
