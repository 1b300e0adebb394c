/*
 * An ETMv4.2 instruction trace unit (IHI 0064), choosing its packets as Arm's cores do, and
 * its variant ETE (DDI 0608) with TRFCR, choosing them as Arm's models do.
 *
 * Left out, and not advertised: data and conditional trace,
 * Q elements, speculation, context comparators, single-shots, the sequencer and external inputs.
 * Counters and selectors serve only to pace timestamps, which ignore the counter's virtual offset.
 *
 * Chosen: trace that is on stays on up to the next branch, whatever the address filters say.
 */
#ifndef CSSIM_ETM4_H
#define CSSIM_ETM4_H

#include "sources/etm4_packer.h"
#include "sources/etm4_view.h"
#include "sources/return_stack.h"
#include "sources/trace_unit.h"

enum etm4_setting {
    ETM4_TIMESTAMP_INTERVAL = UNIT_FIFO_SIZE + 1,
    ETM4_RETURN_STACK_DEPTH,
};

enum {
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
    unsigned return_stack_depth; /* 0 when it is off */
    bool broadcasts; /* taken direct branches give their targets, where `broadcast_ranges` allow */
    bool broadcasts_inside;
    uint8_t broadcast_ranges;
    struct view_config view;
};

struct etm4_state {
    struct view view;
    bool tracing;              /* the decoder knows where the CPU is */
    uint64_t last_instruction; /* of the last traced block */
    struct packer packer;
    struct return_stack return_stack;
    struct cssim_context sent_context;
    uint64_t timestamp_due;
    uint64_t last_counted_cycle; /* NEVER if the next count is unknown */
};

/* What a chunk changes. */
struct etm4_draft {
    struct address_history history;
    unsigned atoms;
    struct return_stack return_stack;
};

struct etm4 {
    struct trace_unit unit; /* active when enabled, and not held by the OS lock */
    struct etm4_config config;
    struct etm4_state state;
    struct etm4_state spare_state;
    struct etm4_draft draft;
    struct atom_tables atom_tables;
};

static inline bool etm4_is_ete(const struct etm4 *etm)
{
    return etm->unit.node.config.kind == CSSIM_KIND_ETE;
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
extern const struct protocol cssim_etm4_protocol;
bool cssim_etm4_context_differs(const struct etm4 *etm, const struct cssim_context *context);

/* etm4_stream.c */
void cssim_etm4_run_quickly(struct trace_unit *unit, struct window *window, bool last_was_silent);
void cssim_etm4_encode_chunk(struct trace_unit *unit, struct chunk *chunk);
void cssim_etm4_keep_chunk(struct trace_unit *unit);

#endif
