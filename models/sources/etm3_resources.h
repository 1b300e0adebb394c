/*
 * The comparators, counters, sequencer and start/stop block of PTM and ETMv3, and the TraceEnable
 * and ViewData that come of them. They take a step for each instruction, and one more for each
 * access that a comparator matches.
 */
#ifndef CSSIM_ETM3_RESOURCES_H
#define CSSIM_ETM3_RESOURCES_H

#include "core/node.h"
#include "cssim/flow.h"
#include "sources/etm3_map.h"

/* An instruction, or one of its accesses. */
struct etm3_moment {
    const struct cssim_context *context;
    uint32_t address;
    bool has_failed;
    const struct cssim_access *access; /* or NULL */
};

struct etm3_resources {
    bool started;
    bool triggered;
    uint8_t sequencer;
    uint8_t inputs; /* pulses since the last step */
    uint16_t counters[ETM3_COUNTERS];

    /* No event but TraceEnable's can change, and that only with the address and the context. */
    bool is_steady;
    /* Then the addresses from `low` to `last` hold no comparator, and have one verdict. */
    bool is_known;
    bool is_enabled;
    uint64_t low;
    uint64_t last;
};

struct etm3_outcome {
    bool is_viewed; /* TraceEnable, or ViewData for an access */
    bool triggers;
    bool wants_timestamp;
    uint8_t outputs;
};

/* Takes the state that software has left in the registers. */
struct etm3_resources cssim_etm3_resources_load(const struct node *node);

/* Whether the trigger or an external output can ever fire. */
bool cssim_etm3_has_outputs(const struct node *node);

/* TraceEnable, with no step. */
bool cssim_etm3_would_enable(const struct node *node, const struct etm3_resources *resources,
                             const struct etm3_moment *moment);
struct etm3_outcome cssim_etm3_resources_step(const struct node *node,
                                              struct etm3_resources *resources,
                                              const struct etm3_moment *moment);

/* True if `is_enabled` holds for the whole of a block, which then needs no steps. */
bool cssim_etm3_resources_learn(const struct node *node, struct etm3_resources *resources,
                                const struct cssim_context *context,
                                const struct cssim_block *block);

static inline bool etm3_resources_know(const struct etm3_resources *resources,
                                       const struct cssim_block *block)
{
    return resources->is_known && block->address >= resources->low &&
           block->address + block->size - 1 <= resources->last;
}

#endif
