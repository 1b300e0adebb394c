/*
 * The Trace Memory Controller of SoC-400 (DDI 0461), as ETB, ETF or ETR. The legacy ETB and the
 * TPIU are the same machine behind other registers.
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
    TMC_STOP_FRAMES,
    TMC_RAM_SIZE,
    ETR_FIFO_SIZE = TMC_RAM_SIZE,
    TMC_MEMORY_WIDTH,
    ETR_MEMORY_CLOCK,
    ETR_BANDWIDTH,
    ETR_LATENCY,
    ETR_OUTSTANDING,
    ETR_TRAFFIC,
    ETR_TRAFFIC_PERIOD,
};

#define TMC_STOP_FRAMES_SETTING(frames, origin)                             \
    [TMC_STOP_FRAMES] = {"stop-frames",                                     \
                         CSSIM_UNIT_NUMBER,                                 \
                         (frames),                                          \
                         0,                                                 \
                         8,                                                 \
                         .meaning = "frames of zeros after the last trace", \
                         .source = (origin)}

/* The last two are the ETR's alone. */
enum tmc_counter {
    TMC_COUNTER_BYTES_ACCEPTED,
    TMC_COUNTER_BYTES_DROPPED,
    TMC_COUNTER_BYTES_STORED,
    TMC_COUNTER_BYTES_ABANDONED,
    TMC_COUNTER_WRAPS,
    TMC_COUNTER_FLUSHES,
    TMC_COUNTER_PEAK_LEVEL,
    TMC_COUNTER_BURSTS,
    TMC_COUNTER_BYTES_FAILED,
    TMC_COUNTERS,
};

#define TMC_NO_DATA 0xFFFFFFFFU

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
    uint32_t control;   /* FFCR */
    uint32_t word_size; /* of its memory */
    uint64_t watermark; /* BUFWM, in bytes */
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

    bool has_seen_trigger;     /* since capture began */
    uint64_t trigger_event_at; /* in `bytes_stored`; NEVER while it does not count */
    uint64_t trigger_words;    /* TRG */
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

/* An ETR or a TPIU, whose frames go out through a port. */
static inline bool tmc_has_writer(const struct tmc *tmc)
{
    return tmc->store.writer.most_outstanding > 0;
}

static inline bool tmc_is_ready(const struct tmc *tmc)
{
    return tmc->state == TMC_DISABLED || tmc->state == TMC_STOPPED;
}

static inline uint32_t tmc_setting(const struct tmc *tmc, enum tmc_setting setting)
{
    return (uint32_t)tmc->node.config.settings[setting];
}

/* tmc.c */
extern const char *const cssim_tmc_counters[TMC_COUNTERS];
size_t cssim_tmc_storage_size(const struct cssim_node_config *config);
void cssim_tmc_init_input(struct tmc *tmc, struct inlet_entry *entries, size_t capacity);
void cssim_tmc_init(struct node *node);
uint64_t cssim_tmc_counter(const struct node *node, size_t index);

#define TMC_INFO(kind_name, output_count, kind_settings, counters_used) \
    .info = {.name = (kind_name),                                       \
             .inputs = 1,                                               \
             .outputs = (output_count),                                 \
             .has_registers = true,                                     \
             KIND_SETTINGS(kind_settings),                              \
             .counters = cssim_tmc_counters,                            \
             .counter_count = (counters_used)}

#define TMC_BEHAVIOUR                                                         \
    .tick = cssim_tmc_tick, .drive = cssim_tmc_drive, .pass = cssim_tmc_pass, \
    .signal = cssim_tmc_signal

/* tmc_registers.c */
extern const struct register_table cssim_tmc_registers;
uint32_t cssim_tmc_read_formatter_status(struct node *node);
uint32_t cssim_tmc_read_formatter_control(struct node *node);
void cssim_tmc_formatter_control_written(struct node *node, uint32_t old);

#define TMC_FORMATTER_REGISTERS(ROW, control_bits, control_hook, more_fields)                     \
    ROW(FFSR, 0x300, .read = cssim_tmc_read_formatter_status, .fields = "FlInProg:0 FtStopped:1") \
    ROW(FFCR, 0x304, .writable = (control_bits), .read = cssim_tmc_read_formatter_control,        \
        .written = (control_hook),                                                                \
        .fields = "EnFt:0 EnTI:1 FOnFlIn:4 FOnTrigEvt:5 FlushMan:6 TrigOnTrigIn:8 "               \
                  "TrigOnTrigEvt:9 TrigOnFl:10 StopOnFl:12 StopOnTrigEvt:13" more_fields)

/* tmc_control.c: the state machine. */
void cssim_tmc_enable(struct tmc *tmc, enum tmc_mode mode, uint32_t burst_size);
void cssim_tmc_disable(struct tmc *tmc);
void cssim_tmc_stop(struct tmc *tmc);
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

/* tmc_triggers.c */
uint64_t cssim_tmc_level(const struct tmc *tmc);
bool cssim_tmc_is_full(const struct tmc *tmc);
void cssim_tmc_drive_triggers(struct tmc *tmc);
/* A cycle before which the burst changes no output that is heard. */
uint64_t cssim_tmc_next_trigger(const struct tmc *tmc, const struct atb_burst *burst);

/* tmc_drain.c */
void cssim_tmc_drain_start(struct tmc *tmc);
void cssim_tmc_drain_tick(struct tmc *tmc, bool transferred);
struct atb_beat cssim_tmc_drain_beat(const struct tmc *tmc);

#endif
