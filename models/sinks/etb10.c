/*
 * The Embedded Trace Buffer from before the TMC (DDI 0314), which Linux calls ETB10. It is the
 * TMC's circular buffer behind other registers: pointers count words, and software sets them.
 */
#include "core/platform.h"
#include "sinks/tmc.h"

#include <string.h>

enum {
    WORD_BYTES = 4,
    STS_FULL = BIT(0),
    STS_TRIGGERED = BIT(1),
    STS_ACQ_COMP = BIT(2),
    STS_FT_EMPTY = BIT(3),
};

static const struct cssim_setting settings[] = {
    TMC_STOP_FRAMES_SETTING(2, "captures from TC2 and Snowball"),
    [TMC_RAM_SIZE] = {"ram-size", CSSIM_UNIT_BYTES, 32 << 10, 1 << 10, 1 << 20, true,
                      .meaning = "on-chip trace memory", .source = "a capture from TC2"},
};

static uint32_t read_depth(struct node *node);
static uint32_t read_status(struct node *node);
static uint32_t read_data(struct node *node);
static uint32_t read_write_pointer(struct node *node);
static void read_pointer_written(struct node *node, uint32_t old);
static void write_pointer_written(struct node *node, uint32_t old);
static void control_written(struct node *node, uint32_t old);
static void data_written(struct node *node, uint32_t old);

#define SETTING .writable = ALL_BITS, .rules = RULE_WHEN_IDLE

#define ETB_REGISTERS(ROW)                                                                   \
    ROW(RDP, 0x004, .read = read_depth)                                                      \
    ROW(STS, 0x00C, .read = read_status, .fields = "Full:0 Triggered:1 AcqComp:2 FtEmpty:3") \
    ROW(RRD, 0x010, .read = read_data)                                                       \
    ROW(RRP, 0x014, SETTING, .written = read_pointer_written)                                \
    ROW(RWP, 0x018, SETTING, .read = read_write_pointer, .written = write_pointer_written)   \
    ROW(TRG, 0x01C, SETTING)                                                                 \
    ROW(CTL, 0x020, .writable = 1, .written = control_written, .fields = "TraceCaptEn:0")    \
    ROW(RWD, 0x024, .writable = ALL_BITS, .rules = RULE_WHEN_IDLE | RULE_WRITE_ONLY,         \
        .written = data_written)                                                             \
    TMC_FORMATTER_REGISTERS(ROW, 0x3773, cssim_tmc_formatter_control_written, "")            \
    ROW(DEVID, 0xFC8, .reset = 0)

enum {
    ETB_REGISTERS(REGISTER_OFFSET)
};
static const struct register_table registers = REGISTER_TABLE(ETB_REGISTERS(REGISTER_INFO));

static struct trace_buffer *buffer_of(struct node *node)
{
    return &((struct tmc *)node)->store.buffer;
}

static bool is_idle(const struct node *node)
{
    return tmc_is_ready((const struct tmc *)node);
}

static uint32_t read_depth(struct node *node)
{
    return (uint32_t)(buffer_of(node)->size / WORD_BYTES);
}

static uint32_t read_status(struct node *node)
{
    const struct tmc *tmc = (struct tmc *)node;

    return (tmc->store.buffer.has_wrapped ? STS_FULL : 0) |
           (tmc->has_seen_trigger ? STS_TRIGGERED : 0) |
           (tmc->state == TMC_STOPPED ? STS_ACQ_COMP : 0) | (is_idle(node) ? STS_FT_EMPTY : 0);
}

static uint32_t read_data(struct node *node)
{
    uint32_t word = TMC_NO_DATA;

    if (is_idle(node)) {
        memcpy(&word, (uint8_t *)node->storage + (size_t)WORD_BYTES * REG(node, RRP), WORD_BYTES);
        REG(node, RRP) = (REG(node, RRP) + 1) % read_depth(node);
    }
    return word;
}

static uint32_t read_write_pointer(struct node *node)
{
    return (uint32_t)(buffer_of(node)->write.address / WORD_BYTES);
}

static void read_pointer_written(struct node *node, uint32_t old)
{
    (void)old;
    REG(node, RRP) %= read_depth(node);
}

static void write_pointer_written(struct node *node, uint32_t old)
{
    (void)old;
    cssim_buffer_point(buffer_of(node), &buffer_of(node)->write,
                       (uint64_t)WORD_BYTES * REG(node, RWP));
}

static void data_written(struct node *node, uint32_t old)
{
    (void)old;
    cssim_buffer_write(buffer_of(node), (const uint8_t *)&REG(node, RWD), WORD_BYTES);
}

/* Unlike a TMC, it goes on from its write pointer, and empties its formatter when disabled. */
static void control_written(struct node *node, uint32_t old)
{
    struct tmc *tmc = (struct tmc *)node;
    struct buffer_cursor pointer = tmc->store.buffer.write;

    if (REG(node, CTL) == old) {
        return;
    }
    if (!REG(node, CTL)) {
        cssim_tmc_stop(tmc);
    } else if (is_idle(node)) {
        tmc->trigger_words = REG(node, TRG);
        cssim_tmc_enable(tmc, TMC_CIRCULAR, 0);
        tmc->store.buffer.write = pointer;
    } else {
        REG(node, CTL) = old;
        node->ignored_writes++;
    }
}

const struct node_type cssim_etb10_type = {
    TMC_INFO("legacy ETB", 0, settings, TMC_COUNTER_BURSTS),
    .identity = {.part = 0x907, .device_type = 0x21},
    .size = sizeof(struct tmc),
    .registers = &registers,
    .storage_size = cssim_tmc_storage_size,
    .init = cssim_tmc_init,
    .is_idle = is_idle,
    .counter = cssim_tmc_counter,
    TMC_BEHAVIOUR,
};
