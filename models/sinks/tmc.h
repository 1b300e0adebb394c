/*
 * The Trace Memory Controller of SoC-400 (DDI 0461), as ETB, ETF or ETR.
 *
 * Chosen: a flush pads the frame, and writes everything out, whether or not it stops capture. As a
 * hardware FIFO the ETF queues beats as they come, in the room that their frames would take, and
 * each takes 4 cycles. Scatter-gather applies in circular mode only.
 */
#ifndef CSSIM_TMC_H
#define CSSIM_TMC_H

#include "core/inlet.h"
#include "core/node.h"
#include "sinks/etr_writer.h"

enum tmc_setting {
    TMC_MEMORY_WIDTH,
    TMC_STOP_FRAMES,
    TMC_RAM_SIZE,
    ETR_FIFO_SIZE = TMC_RAM_SIZE,
    ETR_MEMORY_CLOCK,
    ETR_BANDWIDTH,
    ETR_LATENCY,
    ETR_OUTSTANDING,
};

enum tmc_state {
    TMC_DISABLED,
    TMC_RUNNING,
    TMC_STOPPING,
    TMC_STOPPED,
    TMC_DISABLING,
    TMC_DRAINING,
};

enum tmc_mode {
    TMC_CIRCULAR,
    TMC_SOFTWARE_FIFO,
    TMC_HARDWARE_FIFO,
};

enum tmc_flush {
    TMC_FLUSH_NONE,
    TMC_FLUSH_INPUT,  /* waiting for the upstream side, and for a hardware FIFO to drain */
    TMC_FLUSH_OUTPUT, /* padding, and waiting for memory */
};

enum {
    FFCR_EN_FT = BIT(0),
    FFCR_EN_TI = BIT(1),
    FFCR_F_ON_FL_IN = BIT(4),
    FFCR_F_ON_TRIG_EVT = BIT(5),
    FFCR_FLUSH_MAN = BIT(6),
    FFCR_TRIG_ON_TRIG_IN = BIT(8),
    FFCR_TRIG_ON_TRIG_EVT = BIT(9),
    FFCR_TRIG_ON_FL = BIT(10),
    FFCR_STOP_ON_FL = BIT(12),
    FFCR_STOP_ON_TRIG_EVT = BIT(13),
    FFCR_DRAIN_BUFFER = BIT(14),
};

/* From the formatter to the buffer: all that a burst changes, so that one can be tried out. */
struct tmc_store {
    struct formatter formatter;
    struct trace_buffer buffer;
    uint64_t bytes_stored;
    uint64_t wraps;
    uint64_t peak_level;
    struct etr_writer writer;
};

/* An ETF that sends its stopped buffer downstream: one frame, taken apart. */
struct tmc_drain {
    uint8_t ids[FRAME_BYTES];
    uint8_t bytes[FRAME_BYTES];
    size_t next;
    size_t count;
    uint8_t id;
};

struct tmc {
    struct node node;
    enum tmc_state state;
    enum tmc_mode mode;
    uint32_t control; /* FFCR */
    struct inlet inlet;
    struct tmc_store store;
    uint64_t started_at_byte; /* `bytes_stored` when capture began */
    struct tmc_drain drain;

    enum tmc_flush flush;
    bool flush_requested; /* by software, FLUSHIN or a trigger */
    bool flush_is_own;    /* the one under way answers such a request */
    bool flush_is_for_output;
    bool acknowledges_flush;
    unsigned zero_frames_left;

    bool triggered;
    uint64_t trigger_event_at; /* in `bytes_stored`; NEVER while it does not count */
    uint32_t trigger_words;    /* TRG */
    unsigned trigger_marks;

    uint64_t sync_period; /* in bytes; 0 for none */
    uint64_t bytes_since_sync;

    uint64_t latched_peak; /* for LBUFLEVEL */
    uint64_t bytes_accepted;
    uint64_t bytes_dropped;   /* offered while it was not running */
    uint64_t bytes_abandoned; /* inside when it was disabled without a stop */
    uint64_t flushes;
};

static inline bool tmc_is_etr(const struct tmc *tmc)
{
    return tmc->node.config.kind == CSSIM_KIND_ETR;
}

static inline uint32_t tmc_setting(const struct tmc *tmc, enum tmc_setting setting)
{
    return (uint32_t)tmc->node.config.settings[setting];
}

/* tmc_registers.c */
extern const struct register_table cssim_tmc_registers;

/* tmc_control.c: the state machine. */
void cssim_tmc_enable(struct tmc *tmc, enum tmc_mode mode, uint32_t burst_size);
void cssim_tmc_disable(struct tmc *tmc);
void cssim_tmc_request_flush(struct tmc *tmc);
void cssim_tmc_signal(struct node *node, enum cssim_signal signal);
void cssim_tmc_tick(struct node *node, uint64_t now);
uint64_t cssim_tmc_drive(struct node *node, uint64_t now);

/* tmc_store.c. `store` is the TMC's own, or a copy for a trial, which changes no memory. */
bool cssim_tmc_has_room(const struct tmc *tmc, const struct tmc_store *store, size_t frames);
void cssim_tmc_store(const struct tmc *tmc, struct tmc_store *store, uint8_t id,
                     const uint8_t *data, size_t size, uint64_t now);
void cssim_tmc_store_padding(struct tmc *tmc, uint64_t now);
void cssim_tmc_retire(struct tmc_store *store, uint64_t now);
uint64_t cssim_tmc_pass(struct node *node, unsigned port, const struct atb_burst *burst);

/* tmc_drain.c */
void cssim_tmc_drain_start(struct tmc *tmc);
void cssim_tmc_drain_tick(struct tmc *tmc, bool transferred);
struct atb_beat cssim_tmc_drain_beat(const struct tmc *tmc);

#endif
