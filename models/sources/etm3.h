/*
 * PTM 1.0 and 1.1 (IHI 0035), and ETMv3.3 and 3.5 (IHI 0014), for A32 and T32 in Non-secure state.
 * The two share their registers and resources. A PTM traces branches; an ETMv3 traces every
 * instruction, and data.
 *
 * Left out: Jazelle and ThumbEE, data-only mode, coprocessor transfers, out-of-order data, the
 * FIFOFULL region and the OS save-and-restore register. Extended external inputs are always low.
 *
 * Chosen: a PTM's trace begins at the first instruction that is enabled, and goes on to the next
 * branch. An instruction that faults is not traced, so none is cancelled.
 */
#ifndef CSSIM_ETM3_H
#define CSSIM_ETM3_H

#include "sources/etm3_packer.h"
#include "sources/etm3_resources.h"
#include "sources/return_stack.h"
#include "sources/trace_unit.h"

enum etm3_setting {
    ETM3_CORE = UNIT_FIFO_SIZE + 1,
    ETM3_FIFOFULL,
    ETM3_TIMESTAMP_INTERVAL,
    PTM_RETURN_STACK_DEPTH,
};

struct etm3_state {
    struct etm3_resources resources;
    struct cssim_etm3_packer packer;
    struct return_stack return_stack;
    bool tracing; /* the decoder knows where the CPU is */
    bool has_lost_trace;
    struct cssim_context sent_context;
    uint64_t timestamp_due;
    uint64_t counted_cycle;

    /* The last block. An ETMv3 traces it as later words tell what its instructions did. */
    struct cssim_block block;
    struct cssim_context block_context;
    uint64_t block_ends;   /* in ticks */
    unsigned pending;      /* its last instructions, which are still to be traced */
    bool block_is_enabled; /* its instructions need no steps of the resources */
    bool block_is_lost;    /* they make no trace */
    bool branch_has_failed;

    /* Of the last instruction. */
    bool access_is_traced;
    bool data_is_suppressed;
    bool has_told_suppression;
    uint32_t next_data_address;
};

/* What a chunk changes. */
struct etm3_draft {
    unsigned atoms;
    uint32_t address;
    struct return_stack return_stack;
    struct cssim_block block;
    unsigned pending;
    bool branch_has_failed;
};

struct etm3 {
    struct trace_unit unit;
    uint32_t options; /* ETMCR, as it was when trace began */
    struct etm3_state state;
    struct etm3_state spare_state;
    struct etm3_draft draft;
};

static inline struct etm3 *etm3_of(const struct writer *writer)
{
    return (struct etm3 *)writer->unit;
}

static inline void etm3_emit(struct writer *writer, const struct cssim_etm3_element *element)
{
    writer->out += cssim_etm3_packer_put(&etm3_of(writer)->state.packer, element, writer->out);
}

/* etm3_registers.c */
extern const struct register_table cssim_ptm_registers;
extern const struct register_table cssim_etm3_registers;
void cssim_etm3_reset_os_lock(struct node *node);

/* etm3_encoder.c: what both protocols do. Times are in ticks. */
void cssim_etm3_restart(struct writer *writer);
unsigned cssim_etm3_held_atoms(const struct trace_unit *unit);
void cssim_etm3_overflow(struct writer *writer, unsigned held_atoms, uint64_t position);
void cssim_etm3_flush(struct writer *writer);
/* The cycles since the last call. */
uint32_t cssim_etm3_count_cycles(struct writer *writer, uint64_t time);
/* Runs the resources past an instruction or an access, and does what their events ask. */
bool cssim_etm3_step(struct writer *writer, const struct etm3_moment *moment);
void cssim_etm3_trace_on(struct writer *writer, const struct cssim_context *context,
                         uint32_t address, uint64_t time);
/* Between blocks: a sync that is due, and while tracing a new context and a timestamp. */
void cssim_etm3_catch_up(struct writer *writer, uint32_t address);
void cssim_etm3_take_exception(struct writer *writer, const struct cssim_event *event);
void cssim_etm3_run_quickly(struct trace_unit *unit, struct window *window, bool last_was_silent);

/* An A32 address loses its low bits, which no packet can carry. */
static inline uint32_t etm3_address(uint64_t address)
{
    return (uint32_t)address & (address & 1 ? ~0U : ~3U);
}

#define ETM3_PROTOCOL                                                                            \
    .state_offset = offsetof(struct etm3, state),                                                \
    .spare_offset = offsetof(struct etm3, spare_state), .state_size = sizeof(struct etm3_state), \
    .restart = cssim_etm3_restart, .held_atoms = cssim_etm3_held_atoms,                          \
    .overflow = cssim_etm3_overflow, .run_quickly = cssim_etm3_run_quickly

/* ptm_waypoints.c and etm3_instructions.c */
extern const struct protocol cssim_ptm_protocol;
extern const struct protocol cssim_etm3_protocol;

#endif
