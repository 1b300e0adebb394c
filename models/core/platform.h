/* A platform from the inside. */
#ifndef CSSIM_CORE_PLATFORM_H
#define CSSIM_CORE_PLATFORM_H

#include "core/node.h"
#include "cssim/tap.h"
#include "cssim/watch.h"

#define KILO UINT64_C(1000)
#define MEGA (KILO * KILO)
#define GIGA (KILO * MEGA)

struct cssim_platform {
    struct node **nodes;
    size_t node_count;
    /* The configuration's links in order, then the wires of unconnected ports. */
    struct atb_wire *wires;
    size_t wire_count;
    struct bus *bus;
    struct node *timestamp_generator;
    struct cssim_memory memory;
    struct cssim_memory *memories; /* one for each node */
    struct cssim_observer observer;
    struct cssim_tap tap;
    uint64_t bus_hertz;
    uint64_t register_cycles;
    /* Users' components whose outputs follow their inputs within a cycle. */
    struct node **combinational;
    size_t combinational_count;
    /* The wires and each node's struct as they were made, and as much room again. */
    uint8_t *pristine;
    uint8_t *scratch;

    /* The engine's. */
    uint64_t now;
    bool step_every_cycle;
    struct node **awake; /* the nodes whose `wake` is not NEVER */
    size_t awake_count;
    struct node **ticking;
    uint64_t next_stream_attempt;
    uint64_t stream_pause;
    uint64_t stepped_cycles;
    /* While several sources are busy, each may encode ahead up to a cycle. `leads` are doing so. */
    bool is_contended;
    uint64_t lead_until;
    size_t leads;
    bool has_new_triggers; /* or may have: delivering none does no harm */
    struct cssim_watch watch;
    uint64_t watched_until; /* the cycle after the last that the watch was told of */
};

/* Where a node's own memory accesses go. */
static inline const struct cssim_memory *node_memory(const struct node *node)
{
    return &node->platform->memories[node->index];
}

static inline size_t node_storage_size(const struct node *node)
{
    return node->type->storage_size ? node->type->storage_size(&node->config) : 0;
}

static inline size_t wires_size(const struct cssim_platform *platform)
{
    return platform->wire_count * sizeof(struct atb_wire);
}

/* error.c. Sets the message, and is false. */
__attribute__((format(printf, 2, 3))) bool cssim_fail(struct cssim_error *error, const char *format,
                                                      ...);

/* platform.c. Puts back the structs and wires as they were made, and clears storage and time. */
void cssim_platform_rewind(struct cssim_platform *platform);

/* engine.c. Call after changing a node's state from outside its tick. */
void cssim_engine_refresh(struct node *node);
/* Asks for a tick in a cycle, or earlier. The node's own `drive` must then keep asking. */
void cssim_engine_wake(struct node *node, uint64_t cycle);
/* For a source that is fed from outside the engine: how far a burst from it may go, and its end. */
uint64_t cssim_engine_burst_limit(const struct node *source);
void cssim_engine_end_burst(struct node *source, uint64_t until);

/*
 * triggers.c. Pulses one of a node's trigger outputs in the present cycle. Only from `execute`,
 * `tick` or a register access: a burst must stop short of it.
 */
void cssim_trigger_pulse(struct node *node, unsigned output);
/* Between two cycles: passes on what the last one did to trigger outputs. */
void cssim_triggers_deliver(struct cssim_platform *platform);

/* tap.c. One word of a register access. Returns false for a bus error. */
bool cssim_node_access(struct node *node, unsigned offset, bool is_write, uint32_t *value);

/* timestamp_generator.c */
uint64_t cssim_timestamp_at(const struct cssim_platform *platform, uint64_t cycle);
/* Stops the count at a value, or with NULL where it is; and lets it go on from there. */
void cssim_timestamp_hold(struct node *node, const uint64_t *count);
void cssim_timestamp_release(struct node *node);

#endif
