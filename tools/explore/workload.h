/*
 * A run of `record` or `boot`, opened once for any number of trials. Its words stay compressed, so
 * memory does not grow with its length.
 */
#ifndef CSSIM_EXPLORE_WORKLOAD_H
#define CSSIM_EXPLORE_WORKLOAD_H

#include "explore/functions.h"
#include "record/provenance.h"

enum {
    ANY_UNIT = -1
};

struct workload {
    char *path;
    json_object *stats;
    struct provenance *provenance; /* NULL for a boot, or for a scenario, which is taken as one */
    struct flow_content content;
    GBytes *events;
    GArray *blocks;    /* struct cssim_block, by number */
    GArray *functions; /* struct function */
    GArray *owners;    /* uint32_t: the function of each block */
    GArray *units;     /* int: the nodes that were given words, in order */
    bool is_unit[CSSIM_MAX_NODES];
    bool is_armv7[CSSIM_MAX_NODES];
    unsigned cpu_count;
    uint64_t stm_writes;
    /* What was traced: the levels and filters, and for a boot the other options too. */
    struct cssim_fw_trace_options options;
};

struct workload *workload_open(const char *path, GError **error);
void workload_free(struct workload *workload);
DEFINE_AUTO(workload)

/* Its platform and settings. `platform` or `cpus` may replace them, as for `replay`. */
struct description *workload_description(const struct workload *workload, const char *platform,
                                         const char *cpus, GError **error);

/* What one CPU runs in a trial: the words of one of a workload's trace units, or of all. */
struct lane {
    const struct workload *workload;
    int unit;
};

enum lane_step {
    LANE_WORDS,
    LANE_PAUSE, /* the trace unit was disabled, until the next words */
    LANE_END,
};

struct lane_reader {
    struct lane lane;
    struct flow_reader *flow;
    const uint32_t *words; /* that have yet to be taken */
    size_t count;
};

void lane_reader_open(struct lane_reader *reader, struct lane lane);
enum lane_step lane_reader_next(struct lane_reader *reader);
void lane_reader_close(struct lane_reader *reader);

/* A place in a lane. */
struct walk {
    const struct workload *workload;
    uint64_t position; /* instructions and exceptions before it */
    uint64_t interruptions;
    uint8_t level;
};

/* Moves past an event, and returns its length; or past all `count` words, if they start none. */
size_t walk_event(struct walk *walk, const uint32_t *words, size_t count);

static inline const struct cssim_block *workload_block(const struct workload *workload,
                                                       uint32_t word)
{
    return word < workload->blocks->len ? &g_array_index(workload->blocks, struct cssim_block, word)
                                        : NULL;
}

static inline uint32_t workload_owner(const struct workload *workload, uint32_t block)
{
    return g_array_index(workload->owners, uint32_t, block);
}

#endif
