/*
 * What every component is to the engine. A component's struct starts with a struct node. So that
 * its state can be saved, a pointer in it keeps the value that `init` gave it, and its storage
 * holds no pointers.
 */
#ifndef CSSIM_NODE_H
#define CSSIM_NODE_H

#include "core/atb.h"
#include "core/registers.h"
#include "core/util.h"

struct cpu;

/* What a trace unit adds: it runs its CPU's flow. */
struct source_type {
    struct cpu *(*cpu)(struct node *node);
    /* Begins the flow's words that are due in this cycle, before the cycle's tick. */
    void (*execute)(struct node *node, uint64_t now);
    /*
     * Does at once what executing and ticking would do from `now`, in this node and in all that is
     * downstream, and stops at `until` at the latest. Returns the cycle reached.
     */
    uint64_t (*stream)(struct node *node, uint64_t now, uint64_t until);
    /* If it has encoded ahead of time, keeps only the words that begin before `until`. */
    void (*end_lead)(struct node *node, uint64_t until);
    /* Begins to push out all that it holds. */
    void (*push)(struct node *node);
    bool (*is_pushing)(const struct node *node);
    bool (*can_stall)(const struct node *node);
    void (*stop_stalling)(struct node *node);
};

struct node_type {
    struct cssim_kind_info info;
    size_t size;
    struct identity identity;
    const struct register_table *registers;
    const struct source_type *source;
    /* The most beats that it holds when nothing stalls. */
    unsigned latency;

    /* Bytes that it needs beyond its struct, which it finds at `storage`. */
    size_t (*storage_size)(const struct cssim_node_config *config);
    void (*init)(struct node *node);
    bool (*is_idle)(const struct node *node);
    /* Moves the state on by the cycle whose signals are on the wires. */
    void (*tick)(struct node *node, uint64_t now);
    /*
     * Sets its signals for cycle `now` from its state, which stays as it is. Returns the next
     * cycle in which it needs a tick if its wires do not change.
     */
    uint64_t (*drive)(struct node *node, uint64_t now);
    /* See cssim_atb_pass. It passes something, if only nothing, down each of its outputs. */
    uint64_t (*pass)(struct node *node, unsigned port, const struct atb_burst *burst);
    /* In place of `registers`. It may let time pass. Returns false for a bus error. */
    bool (*access)(struct node *node, unsigned offset, bool is_write, uint32_t *value);
    void (*signal)(struct node *node, enum cssim_signal signal);
    uint64_t (*room)(const struct node *node);
    uint64_t (*counter)(const struct node *node, size_t index);
};

struct node {
    const struct node_type *type;
    struct cssim_platform *platform;
    size_t index;
    struct cssim_node_config config;
    struct atb_wire *inputs[CSSIM_MAX_PORTS];
    struct atb_wire *outputs[CSSIM_MAX_PORTS];
    void *storage;
    uint64_t ignored_writes;
    bool is_accessed_by_cpu; /* during a write through a system register */
    uint32_t faults;         /* see faults.h */

    /* A bit for each trigger output. */
    uint32_t trigger_levels;
    uint32_t trigger_pulses;
    uint32_t routed_triggers; /* that a CTI maps to a channel */

    /* The engine's. */
    uint64_t wake;
    bool listed_awake;
    /* For a source: every node downstream, or NULL if bursts cannot pass through them. */
    struct node **reach;
    size_t reach_count;

    uint32_t registers[REGISTER_WORDS];
};

/* A `tick` and a `drive` for a node that can be woken, and has nothing to do. */
void cssim_node_rest(struct node *node, uint64_t now);
uint64_t cssim_node_sleep(struct node *node, uint64_t now);

#define KIND_SETTINGS(table) .settings = (table), .setting_count = COUNT_OF(table)
#define KIND_COUNTERS(table) .counters = (table), .counter_count = COUNT_OF(table)

const struct node_type *cssim_node_type(enum cssim_kind kind);

extern const struct node_type cssim_bus_type;
extern const struct node_type cssim_cpu_type;
extern const struct node_type cssim_timestamp_generator_type;
extern const struct node_type cssim_etm4_type;
extern const struct node_type cssim_funnel_type;
extern const struct node_type cssim_static_funnel_type;
extern const struct node_type cssim_replicator_type;
extern const struct node_type cssim_static_replicator_type;
extern const struct node_type cssim_etb_type;
extern const struct node_type cssim_etf_type;
extern const struct node_type cssim_etr_type;
extern const struct node_type cssim_ete_type;
extern const struct node_type cssim_trbe_type;
extern const struct node_type cssim_ptm_type;
extern const struct node_type cssim_etm3_type;
extern const struct node_type cssim_stm_type;
extern const struct node_type cssim_cti_type;
extern const struct node_type cssim_catu_type;
extern const struct node_type cssim_etb10_type;
extern const struct node_type cssim_tpiu_type;
extern const struct node_type cssim_rom_table_type;
extern const struct node_type cssim_pass_through_type;
extern const struct node_type cssim_idle_source_type;

/* rom_table.c. Whether the ROM table with the index `table` lists the node with `index`. */
bool cssim_rom_table_lists(size_t table, bool is_first, const struct cssim_node_config *node,
                           size_t index);

#endif
