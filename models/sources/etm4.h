/*
 * An ETMv4.2 instruction trace unit for A64 (IHI 0064), choosing its packets as Arm's cores do, and
 * its variant ETE (DDI 0608) with TRFCR, choosing them as Arm's models do.
 *
 * Left out, and not advertised: data and conditional trace,
 * Q elements, speculation, context comparators, single-shots, the sequencer and external inputs.
 * Counters and selectors serve only to pace timestamps, which ignore the counter's virtual offset.
 *
 * Chosen: the packets of one word of the flow enter the FIFO together. Trace that is on stays on
 * up to the next branch, whatever the address filters say.
 */
#ifndef CSSIM_ETM4_H
#define CSSIM_ETM4_H

#include "core/cpu.h"
#include "sources/etm4_packer.h"
#include "sources/etm4_view.h"
#include "sources/return_stack.h"
#include "sources/trace_fifo.h"

enum etm4_setting {
    ETM4_FIFO_SIZE,
    ETM4_TIMESTAMP_INTERVAL,
    ETM4_RETURN_STACK_DEPTH,
};

enum {
    ETM4_PENDING_MARKS = 16,
    ETM4_CYCLE_COUNTER_BITS = 12,
};

/* The registers, as they were when the unit was enabled. */
struct etm4_config {
    bool traces_context_id;
    bool traces_vmid;
    bool vmid_is_context_id;
    bool timestamps;
    uint64_t timestamp_period;   /* in ticks; 0 for none but those that events bring */
    uint32_t cycle_threshold;    /* 0 when cycles are not counted */
    uint64_t sync_period;        /* in bytes; 0 for none */
    unsigned return_stack_depth; /* 0 when it is off */
    bool broadcasts; /* taken direct branches give their targets, where `broadcast_ranges` allow */
    bool broadcasts_inside;
    uint8_t broadcast_ranges;
    bool stalls;
    size_t stall_level; /* the CPU waits while the FIFO holds more */
    struct view_config view;
};

/* All that running the flow changes, so that a burst that is refused can be taken back. */
struct etm4_state {
    struct cpu cpu;
    struct trace_fifo fifo;
    struct view view;

    bool tracing;    /* the decoder knows where the CPU is */
    bool overflowed; /* packets are dropped until the FIFO has drained */
    struct packer packer;
    struct return_stack return_stack;
    struct cssim_context sent_context;

    uint64_t sync_due; /* in bytes written */
    uint64_t timestamp_due;
    uint64_t last_counted_cycle; /* NEVER if the next count is unknown */

    struct cssim_mark marks[ETM4_PENDING_MARKS];
    size_t mark_count;

    size_t peak_level;
    uint64_t bytes_lost;
};

enum etm4_flush {
    ETM4_FLUSH_NONE,
    ETM4_FLUSH_PUSHING,
    ETM4_FLUSH_DONE,
};

struct etm4 {
    struct node node;
    bool active; /* enabled, and not held by the OS lock */
    struct etm4_config config;
    struct etm4_state state;
    enum etm4_flush flush;
    uint64_t flush_until;
    uint64_t stream_window;
    uint64_t overflows;
    uint64_t syncs;
    uint64_t bytes_reported;
    struct atom_tables atom_tables;
};

static inline size_t etm4_fifo_size(const struct etm4 *etm)
{
    return etm->node.config.settings[ETM4_FIFO_SIZE];
}

static inline bool etm4_is_ete(const struct etm4 *etm)
{
    return etm->node.config.kind == CSSIM_KIND_ETE;
}

/* etm4_registers.c */
extern const struct register_table cssim_ete_registers;
extern const struct register_table cssim_etm4_registers;

void cssim_etm4_reset_packer(struct etm4 *etm);

/* The level for the filters: LEVEL_PROHIBITED where TRFCR forbids trace. */
unsigned cssim_etm4_viewed_level(const struct etm4 *etm, const struct cssim_context *context);
/* What the unit puts out as its VMID. */
uint32_t cssim_etm4_vmid(const struct etm4 *etm, const struct cssim_context *context);

/* etm4_encoder.c */
void cssim_etm4_start(struct etm4 *etm);
/* Puts out the atoms that are pending, and pushes the FIFO's contents out. */
void cssim_etm4_flush(struct etm4 *etm);
/* Begins the next word of the flow, in bus cycle `now`, with `level` bytes in the FIFO. */
void cssim_etm4_run_word(struct etm4 *etm, uint64_t now, size_t level);
/* Tells the observer of the marks and bytes since the last call. */
void cssim_etm4_report(struct etm4 *etm);
bool cssim_etm4_context_differs(const struct etm4 *etm, const struct cssim_context *context);

/* etm4_stream.c */
uint64_t cssim_etm4_stream(struct node *node, uint64_t now, uint64_t until);

#endif
