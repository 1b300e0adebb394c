/*
 * The System Trace Macrocell (IHI 0054): the original 32-bit one (DDI 0444), or STM-500 (DDI 0528).
 *
 * Left out: DMA requests, and the multiplexer in front of the hardware events.
 * Chosen: a write is taken while the FIFO is below its size, and its packets enter together. Drops
 * are reported before the next packet, or at a flush. A hardware event is its number, as 8 bits of
 * marked and timestamped data on channel 0.
 */
#ifndef CSSIM_STM_H
#define CSSIM_STM_H

#include "core/triggers.h"
#include "cssim/stm.h"
#include "cssim/stp.h"
#include "sources/trace_fifo.h"

enum stm_setting {
    STM_MODEL,
    STM_CHANNELS,
    STM_FIFO_SIZE,
    STM_WRITE_CYCLES,
    STM_WIDE_WRITES,
    STM_FIRST_MASTER,
    STM_MASTER_PER_CPU,
};

enum {
    STM_MODEL_ORIGINAL,
    STM_MODEL_500,
};

enum {
    STM_LOW_HALF_FIRST,
    STM_HIGH_HALF_FIRST,
    STM_WHOLE_IF_IT_CAN,
};

enum stm_counter {
    STM_WRITES,
    STM_WRITES_IGNORED,
    STM_WRITES_DROPPED,
    STM_WRITES_SPLIT,
    STM_WRITES_UNALIGNED,
    STM_WRITE_STALL_CYCLES,
    STM_EVENTS,
    STM_EVENTS_DROPPED,
    STM_SYNCS,
    STM_BYTES_WRITTEN,
    STM_COUNTERS,
};

/* The registers that the stimulus path reads. */
enum {
    STMHEMCR = 0xD64,
    STMSPER = 0xE00,
    STMSPTER = 0xE20,
    STMSPSCR = 0xE60,
    STMSPMSCR = 0xE64,
    STMSPOVERRIDER = 0xE68,
    STMSPMOVERRIDER = 0xE6C,
    STMSPTRIGCSR = 0xE70,
    STMTCSR = 0xE80,
    STMTSFREQR = 0xE8C,
    STMAUXCR = 0xE94,

    HEMCR_EN = BIT(0),
    HEMCR_COMPEN = BIT(1),
    HEMCR_ERRDETECT = BIT(2),
    HEMCR_TRIGGER_SHIFT = 4,
    HEMCR_ATBTRIGEN = BIT(7),
    /* In STMSPTRIGCSR, and shifted in STMHEMCR. */
    TRIGGER_SINGLE_SHOT = BIT(0),
    TRIGGER_HAS_FIRED = BIT(1),
    TRIGGER_CLEAR = BIT(2),
    SPTRIGCSR_ATBTRIGEN_TE = BIT(3),
    SPTRIGCSR_ATBTRIGEN_DIR = BIT(4),
    TCSR_EN = BIT(0),
    TCSR_TSEN = BIT(1),
    TCSR_COMPEN = BIT(5),
    AUXCR_FIFOAF = BIT(0),
};

enum stm_loss {
    STM_LOST_NOTHING,
    STM_LOST_ONE_MASTER,
    STM_LOST_SEVERAL_MASTERS,
};

/* All that writes change, so that a burst of them can be tried out. */
struct stm_state {
    struct trace_fifo fifo;
    struct cssim_stp_packer packer;
    uint64_t synced_at; /* in bytes written */
    uint64_t sync_at;
    enum stm_loss loss;
    uint8_t lost_master;
    bool forces_timestamp;
    uint64_t counters[STM_COUNTERS];
};

struct stm {
    struct node node;
    struct stm_state state;
    uint64_t sync_period; /* in bytes; 0 for none */
    bool is_flushing;

    uint64_t enabled_events;
    uint64_t triggering_events;
    uint64_t pending_events;

    /* A beat with the trigger's ID goes out after the bytes before it. */
    bool wants_atb_trigger;
    bool offers_atb_trigger;
    uint64_t atb_trigger_after;

    bool is_in_burst;
    uint64_t burst_window; /* in cycles; it follows how far bursts have got */
};

static inline uint64_t stm_setting(const struct stm *stm, enum stm_setting setting)
{
    return stm->node.config.settings[setting];
}

static inline bool stm_is_enabled(const struct stm *stm)
{
    return REG(&stm->node, STMTCSR) & TCSR_EN;
}

static inline unsigned stm_event_count(const struct stm *stm)
{
    return stm_setting(stm, STM_MODEL) == STM_MODEL_500 ? 64 : 32;
}

/* stm_registers.c */
extern const struct register_table cssim_stm_registers;

/* stm_encoder.c */
/* Tells the observer of the FIFO's bytes from an offset in its row. */
void cssim_stm_report(const struct stm *stm, size_t from);
void cssim_stm_sync(struct stm *stm);
void cssim_stm_plan_sync(struct stm *stm);
void cssim_stm_note_loss(struct stm *stm, uint8_t master);
/* Puts a message in the FIFO in a cycle, after any sync and error that are due. */
void cssim_stm_trace(struct stm *stm, struct cssim_stp_element *message, bool compresses,
                     uint64_t cycle);
/* Ends the last byte, and sends all that the FIFO holds. */
void cssim_stm_push(struct stm *stm);
void cssim_stm_fire(struct stm *stm, enum cssim_stm_output output, bool on_atb);
/* Whether a trigger may fire, by the control bits at `shift` in a register. Notes that it has. */
bool cssim_stm_take_shot(struct stm *stm, unsigned offset, unsigned shift);

#endif
