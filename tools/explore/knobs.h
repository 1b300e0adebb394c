/* What a sweep can vary beyond the platform's own settings. docs/sweep.md lists them. */
#ifndef CSSIM_EXPLORE_KNOBS_H
#define CSSIM_EXPLORE_KNOBS_H

#include "tree/description.h"

#define KNOB_PERF "perf."
#define KNOB_AUX_SIZE KNOB_PERF "aux-size"

enum knob {
    KNOB_PACE,
    KNOB_LINK_WIDTH,
    KNOB_LINK_CLOCK,
    KNOB_RATE,
    KNOB_PEAK,
    KNOB_BURST,
    KNOB_HOLD_TIME,
    KNOB_PRIORITY, /* one for each port */
    KNOB_COUNT = KNOB_PRIORITY + CSSIM_MAX_PORTS,
};

/* The synthetic sources take the place of the trace units of these CPUs. */
struct source_places {
    size_t first_cpu;
    size_t count;
};

struct knobs {
    struct source_places sources;
    uint64_t (*values)[KNOB_COUNT]; /* by node */
};

void knobs_init(struct knobs *knobs, const struct description *description,
                struct source_places sources);
void knobs_clear(struct knobs *knobs);

/* Sets a knob, or a setting of the platform. `name` is NODE.PROPERTY. */
bool knobs_set(struct knobs *knobs, struct description *description, const char *name,
               const char *value, GError **error);

/* The unit and range of a knob or a setting; NULL for none, or for one of perf's terms. */
const struct cssim_setting *knobs_describe(const struct description *description, const char *name);

/* Whether it is the size of a sink's buffer in memory. */
bool knobs_is_memory_size(const char *name);

#endif
