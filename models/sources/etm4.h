/*
 * An ETMv4 instruction trace unit (IHI 0064), choosing its packets as Arm's cores do, and its
 * variant ETE (DDI 0608) with TRFCR, choosing them as Arm's models do.
 *
 * Left out, and not advertised: data and conditional trace, PE comparators, and WFI and WFE as
 * branches. No PMU drives the external inputs. Timestamps ignore the counter's virtual offset.
 *
 * Chosen: trace that is on stays on up to the next branch, whatever the filters say. The resources
 * see all the instructions of a block as it begins, and its cycles afterwards.
 */
#ifndef CSSIM_ETM4_H
#define CSSIM_ETM4_H

#include "sources/etm4_packer.h"
#include "sources/etm4_resources.h"
#include "sources/etm4_view.h"
#include "sources/return_stack.h"
#include "sources/trace_unit.h"

enum etm4_setting {
    ETM4_TIMESTAMP_INTERVAL = UNIT_FIFO_SIZE + 1,
    ETM4_RETURN_STACK_DEPTH,
    ETM4_CORE,
    ETM4_Q_ELEMENTS,
    ETM4_SPECULATION_DEPTH,
    ETM4_SPECULATION_SEED,
    ETM4_COMMITS_IN_COUNTS,
    /* From here the two kinds differ. */
    ETM4_POWER_UP_REQUEST,
    ETM4_OS_LOCK_FAULTS,
    ETE_SOURCE_ADDRESSES = ETM4_POWER_UP_REQUEST,
    ETE_TIMESTAMP_MARKERS,
};

enum {
    ETM4_CORES = 9,
    ETE_CORES = 4,
    PREDICTOR_ENTRIES = 64,
};

/* The registers, as they were when the unit was enabled. */
struct etm4_config {
    bool traces_context_id;
    bool traces_vmid;
    bool vmid_is_context_id;
    bool traces_system_errors; /* whatever the filters say */
    bool timestamps;
    bool marks_timestamps;
    uint64_t timestamp_period;   /* in ticks; 0 for none but those that events bring */
    uint32_t cycle_threshold;    /* 0 when cycles are not counted */
    unsigned return_stack_depth; /* 0 when it is off */
    unsigned speculation_depth;
    bool has_source_addresses;
    bool has_backlog;       /* branches may make more than atoms and addresses */
    bool omits_full_counts; /* from a Q element that stands for all the branches that it can */
    struct region broadcast_region; /* where taken direct branches give their targets */
    struct region q_region;
    struct view_config view;

    struct resource_config resources;
    bool has_resources; /* that are more than passive */
    bool counts_while_idle;
    uint8_t traced_events;
    uint8_t selectors_of_input[UNIT_INPUTS];
};

/* What has run, and what the decoder has yet to be told or to be sure of. */
struct backlog {
    /* Branches that wait for a Q element, or else that were not taken and may need no atoms. */
    unsigned branches;
    bool is_q;
    bool was_taken;
    uint32_t instructions;
    uint64_t target;

    unsigned uncommitted;
};

struct predictor {
    uint64_t random;
    unsigned commit_at;
    uint8_t confidence[PREDICTOR_ENTRIES]; /* that a branch is taken, from 0 to 3 */
};

struct etm4_state {
    struct view view;
    bool tracing;              /* the decoder knows where the CPU is */
    uint64_t last_instruction; /* of the last traced block */
    uint32_t run_instructions; /* since the last branch */
    bool has_implied_return;   /* the last branch's target is on the decoder's return stack */
    bool is_in_transaction;    /* as far as the decoder knows */
    struct backlog backlog;
    struct backlog backlog_before_word;
    struct predictor predictor;
    struct packer packer;
    struct return_stack return_stack;
    struct cssim_context sent_context;
    uint64_t timestamp_due;
    uint64_t last_timestamp_tick;
    uint64_t last_counted_cycle; /* NEVER if the next count is unknown */

    struct resources resources;
    uint64_t resource_cycle; /* the first that they have yet to count */
    unsigned untraced_events;
    bool is_marked_off; /* the last mark was CSSIM_MARK_VIEW_OFF */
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
    bool is_cpu_off;
    bool is_unpowered;
};

static inline bool etm4_is_ete(const struct etm4 *etm)
{
    return etm->unit.node.config.kind == CSSIM_KIND_ETE;
}

static inline uint64_t etm4_setting(const struct etm4 *etm, enum etm4_setting setting)
{
    return etm->unit.node.config.settings[setting];
}

static inline struct etm4 *etm_of(const struct writer *writer)
{
    return (struct etm4 *)writer->unit;
}

/* Whether the last traced instruction lies in a region. */
static inline bool etm4_was_in(const struct etm4 *etm, struct region region)
{
    return view_in_region(&etm->config.view, &etm->state.view, region, etm->state.last_instruction);
}

/* etm4_cores.c */
extern const char *const cssim_etm4_core_names[ETM4_CORES];
extern const char *const cssim_ete_core_names[ETE_CORES];
/* Sets the ID registers from the settings. */
void cssim_etm4_identify(struct etm4 *etm);

/* etm4_registers.c */
extern const struct register_table cssim_ete_registers;
extern const struct register_table cssim_etm4_registers;
bool cssim_etm4_access(struct node *node, unsigned offset, bool is_write, uint32_t *value);

/* etm4_control.c */
void cssim_etm4_start(struct etm4 *etm);
void cssim_etm4_stop(struct etm4 *etm);
/* Brings the registers that show the resources up to date. */
void cssim_etm4_show_resources(struct etm4 *etm);
/* Tells the filters of a context, or of a change in what TRFCR makes of it. */
void cssim_etm4_enter(struct etm4 *etm, const struct cssim_context *context);
/* What the unit puts out as its VMID. */
uint32_t cssim_etm4_vmid(const struct etm4 *etm, const struct cssim_context *context);

/* etm4_power.c */
/* Call when the CPU's power or TRCPDCR has changed. */
void cssim_etm4_settle_power(struct etm4 *etm);

/* etm4_events.c */
/* The resources' cycle at the end of a bus cycle. */
uint64_t cssim_etm4_resource_cycle(const struct etm4 *etm, uint64_t now);
void cssim_etm4_count_until(struct etm4 *etm, uint64_t cycle);
void cssim_etm4_count_until_word(struct etm4 *etm);
/* A pulse on each of some external input selectors. */
void cssim_etm4_take_inputs(struct etm4 *etm, unsigned selectors);
/* Runs a block past the filters and resources. Returns the index of its first traced instruction.
 */
unsigned cssim_etm4_filter_block(struct writer *writer, const struct cssim_block *block);
bool cssim_etm4_filter_exception(struct writer *writer, uint64_t return_address);
void cssim_etm4_put_events(struct writer *writer);
void cssim_etm4_attend(struct writer *writer, unsigned inputs);
uint64_t cssim_etm4_deadline(const struct trace_unit *unit);
/* Up to which tick blocks in the known span leave the resources alone. They may veto its trace. */
uint64_t cssim_etm4_quiet_end_tick(const struct etm4 *etm, bool *is_viewed);

/* etm4_backlog.c */
void cssim_etm4_seed_predictor(struct etm4 *etm);
/* Puts out an element, after the branches that wait. */
void cssim_etm4_emit(struct writer *writer, const struct cssim_element *element);
/* The same for a P0 element, which must then be committed. */
void cssim_etm4_emit_p0(struct writer *writer, const struct cssim_element *element);
/* The branch that ended the last block, in whichever form. */
void cssim_etm4_put_branch(struct writer *writer, bool is_taken, uint64_t target);
/* After a P0 element: a commit and a cycle count, if they are due. */
void cssim_etm4_retire(struct writer *writer);
/* Branches past an exception, which are cancelled. */
void cssim_etm4_run_past_exception(struct writer *writer);
/* Puts out and commits all that has run. */
void cssim_etm4_clear_backlog(struct writer *writer);
/* Branches past the end of the trace, which are discarded. */
void cssim_etm4_run_past_end(struct writer *writer);
/* It saturates, and is then unknown. */
uint32_t cssim_etm4_cycles_since_count(const struct etm4 *etm);

/* etm4_encoder.c */
extern const struct protocol cssim_etm4_protocol;
bool cssim_etm4_context_differs(const struct etm4 *etm, const struct cssim_context *context);

/* etm4_stream.c */
void cssim_etm4_run_quickly(struct trace_unit *unit, struct window *window, bool last_was_silent);
void cssim_etm4_encode_chunk(struct trace_unit *unit, struct chunk *chunk);
void cssim_etm4_keep_chunk(struct trace_unit *unit);

#endif
