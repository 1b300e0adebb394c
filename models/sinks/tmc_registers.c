/* The TMC's registers. One table serves ETB, ETF and ETR; those for memory matter only to an ETR.
 */
#include "sinks/tmc.h"

enum {
    CTL_TRACE_CAPT_EN = BIT(0),
    STS_FULL = BIT(0),
    STS_TRIGGERED = BIT(1),
    STS_TMC_READY = BIT(2),
    STS_FT_EMPTY = BIT(3),
    STS_EMPTY = BIT(4),
    STS_MEM_ERR = BIT(5),
    AXICTL_SCATTER_GATHER = BIT(7),
    FFSR_FL_IN_PROG = BIT(0),
    FFSR_FT_STOPPED = BIT(1),
    FFCR_COMMANDS = FFCR_FLUSH_MAN | FFCR_DRAIN_BUFFER,
    SHORTEST_SYNC_PERIOD = 7,
    LONGEST_SYNC_PERIOD = 27,
};

static uint32_t read_size(struct node *node);
static uint32_t read_status(struct node *node);
static uint32_t read_data(struct node *node);
static uint32_t read_read_pointer(struct node *node);
static uint32_t read_read_pointer_high(struct node *node);
static uint32_t read_write_pointer(struct node *node);
static uint32_t read_write_pointer_high(struct node *node);
static uint32_t read_latched_level(struct node *node);
static uint32_t read_level(struct node *node);
static uint32_t read_device_id(struct node *node);
static void layout_written(struct node *node, uint32_t old);
static void read_pointer_written(struct node *node, uint32_t old);
static void write_pointer_written(struct node *node, uint32_t old);
static void data_written(struct node *node, uint32_t old);
static void control_written(struct node *node, uint32_t old);
static void watermark_written(struct node *node, uint32_t old);
static void sync_period_written(struct node *node, uint32_t old);

#define SETTING(mask) .writable = (mask), .rules = RULE_WHEN_IDLE

#define TMC_REGISTERS(ROW)                                                                       \
    ROW(RSZ, 0x004, SETTING(0x7FFFFFFF), .read = read_size, .written = layout_written)           \
    ROW(STS, 0x00C, .read = read_status,                                                         \
        .fields = "Full:0 Triggered:1 TMCReady:2 FtEmpty:3 Empty:4 MemErr:5")                    \
    ROW(RRD, 0x010, .read = read_data)                                                           \
    ROW(RRP, 0x014, .writable = ALL_BITS, .read = read_read_pointer,                             \
        .written = read_pointer_written)                                                         \
    ROW(RWP, 0x018, SETTING(ALL_BITS), .read = read_write_pointer,                               \
        .written = write_pointer_written)                                                        \
    ROW(TRG, 0x01C, SETTING(ALL_BITS))                                                           \
    ROW(CTL, 0x020, .writable = CTL_TRACE_CAPT_EN, .written = control_written,                   \
        .fields = "TraceCaptEn:0")                                                               \
    ROW(RWD, 0x024, .writable = ALL_BITS, .rules = RULE_WHEN_IDLE | RULE_WRITE_ONLY,             \
        .written = data_written)                                                                 \
    ROW(MODE, 0x028, SETTING(0x3))                                                               \
    ROW(LBUFLEVEL, 0x02C, .read = read_latched_level)                                            \
    ROW(CBUFLEVEL, 0x030, .read = read_level)                                                    \
    ROW(BUFWM, 0x034, SETTING(0x3FFFFFFF), .written = watermark_written)                         \
    ROW(RRPHI, 0x038, .writable = 0xFF, .read = read_read_pointer_high,                          \
        .written = read_pointer_written)                                                         \
    ROW(RWPHI, 0x03C, SETTING(0xFF), .read = read_write_pointer_high,                            \
        .written = write_pointer_written)                                                        \
    ROW(AXICTL, 0x110, SETTING(0xFBF),                                                           \
        .fields = "ProtCtrl:1-0 CacheCtrl:5-2 ScatterGatherMode:7 WrBurstLen:11-8")              \
    ROW(DBALO, 0x118, SETTING(ALL_BITS), .written = layout_written)                              \
    ROW(DBAHI, 0x11C, SETTING(0xFF), .written = layout_written)                                  \
    TMC_FORMATTER_REGISTERS(ROW, 0x7773, cssim_tmc_formatter_control_written, " DrainBuffer:14") \
    ROW(PSCR, 0x308, .writable = 0x1F, .written = sync_period_written)                           \
    ROW(DEVID, 0xFC8, .read = read_device_id, .fields = "CONFIGTYPE:7-6 MEMWIDTH:10-8")

enum {
    TMC_REGISTERS(REGISTER_OFFSET)
};
const struct register_table cssim_tmc_registers = REGISTER_TABLE(TMC_REGISTERS(REGISTER_INFO));

static struct trace_buffer *buffer_of(struct node *node)
{
    return &((struct tmc *)node)->store.buffer;
}

static uint64_t align_to_memory(const struct node *node, uint64_t value)
{
    return value & ~(node->config.settings[TMC_MEMORY_WIDTH] - 1);
}

static uint64_t read_pair(const struct node *node, unsigned high, unsigned low)
{
    return align_to_memory(node, (uint64_t)REG(node, high) << 32 | REG(node, low));
}

static uint32_t read_size(struct node *node)
{
    const struct tmc *tmc = (struct tmc *)node;
    return tmc_is_etr(tmc) ? REG(node, RSZ) : tmc_setting(tmc, TMC_RAM_SIZE) / 4;
}

static void set_layout(struct node *node, bool scatter_gather)
{
    struct trace_buffer *buffer = buffer_of(node);
    uint64_t size = align_to_memory(node, 4 * (uint64_t)read_size(node));

    buffer->base = tmc_is_etr((struct tmc *)node) ? read_pair(node, DBAHI, DBALO) : 0;
    buffer->scatter_gather = scatter_gather;
    buffer->size = scatter_gather ? UINT64_MAX : max_u64(size, (uint64_t)2 * FRAME_BYTES);
}

static void layout_written(struct node *node, uint32_t old)
{
    (void)old;
    set_layout(node, false);
}

static void control_written(struct node *node, uint32_t old)
{
    struct tmc *tmc = (struct tmc *)node;
    enum tmc_mode mode = (enum tmc_mode)REG(node, MODE);

    if (REG(node, CTL) == old) {
        return;
    }
    if (!REG(node, CTL)) {
        cssim_tmc_disable(tmc);
        return;
    }
    if (tmc->state != TMC_DISABLED) {
        REG(node, CTL) = old;
        node->ignored_writes++;
        return;
    }
    if (mode > TMC_HARDWARE_FIFO || (mode == TMC_HARDWARE_FIFO && !node->outputs[0])) {
        mode = TMC_CIRCULAR;
    }
    set_layout(node, tmc_is_etr(tmc) && mode == TMC_CIRCULAR &&
                         (REG(node, AXICTL) & AXICTL_SCATTER_GATHER));
    tmc->trigger_words = REG(node, TRG);
    cssim_tmc_enable(tmc, mode,
                     (field(REG(node, AXICTL), 11, 8) + 1) * tmc_setting(tmc, TMC_MEMORY_WIDTH));
}

static void watermark_written(struct node *node, uint32_t old)
{
    (void)old;
    ((struct tmc *)node)->watermark = 4 * (uint64_t)REG(node, BUFWM);
}

static uint32_t read_status(struct node *node)
{
    const struct tmc *tmc = (struct tmc *)node;
    bool is_empty = tmc->state != TMC_DISABLED && cssim_tmc_level(tmc) == 0;

    return (cssim_tmc_is_full(tmc) ? STS_FULL : 0) |
           (tmc->has_seen_trigger && !tmc_is_ready(tmc) ? STS_TRIGGERED : 0) |
           (tmc_is_ready(tmc) ? STS_TMC_READY | STS_FT_EMPTY : 0) | (is_empty ? STS_EMPTY : 0) |
           (tmc->store.writer.has_failed ? STS_MEM_ERR : 0);
}

static bool can_read_data(const struct tmc *tmc)
{
    if (cssim_management_locked(&tmc->node) || tmc->store.writer.has_failed) {
        return false;
    }
    if (tmc->state == TMC_DISABLED) {
        return true;
    }
    bool is_readable =
        tmc->mode == TMC_SOFTWARE_FIFO || (tmc->mode == TMC_CIRCULAR && tmc->state == TMC_STOPPED);
    return is_readable && tmc->store.buffer.level > 0;
}

static uint32_t read_data(struct node *node)
{
    struct tmc *tmc = (struct tmc *)node;
    uint32_t word;

    if (!can_read_data(tmc)) {
        return TMC_NO_DATA;
    }
    tmc->latched_peak = max_u64(tmc->latched_peak, cssim_tmc_level(tmc));
    if (!cssim_buffer_read_word(buffer_of(node), &word)) {
        tmc->store.writer.has_failed = true;
        return TMC_NO_DATA;
    }
    return word;
}

static void data_written(struct node *node, uint32_t old)
{
    (void)old;
    cssim_buffer_write(buffer_of(node), (const uint8_t *)&REG(node, RWD), sizeof(uint32_t));
}

static uint32_t read_read_pointer(struct node *node)
{
    return (uint32_t)align_to_memory(node, buffer_of(node)->read.address);
}

static uint32_t read_read_pointer_high(struct node *node)
{
    return (uint32_t)(buffer_of(node)->read.address >> 32);
}

static uint32_t read_write_pointer(struct node *node)
{
    return (uint32_t)align_to_memory(node, buffer_of(node)->write.address);
}

static uint32_t read_write_pointer_high(struct node *node)
{
    return (uint32_t)(buffer_of(node)->write.address >> 32);
}

/* Arm leaves this unpredictable in Stopped, but perf and CSAL both rely on it. */
static void read_pointer_written(struct node *node, uint32_t old)
{
    struct trace_buffer *buffer = buffer_of(node);

    (void)old;
    if (!tmc_is_ready((struct tmc *)node)) {
        node->ignored_writes++;
        return;
    }
    cssim_buffer_point(buffer, &buffer->read, read_pair(node, RRPHI, RRP));
    if (!buffer->scatter_gather) {
        buffer->level =
            (buffer->write.address + buffer->size - buffer->read.address) % buffer->size;
        if (buffer->level == 0 && buffer->has_wrapped) {
            buffer->level = buffer->size;
        }
    }
}

static void write_pointer_written(struct node *node, uint32_t old)
{
    (void)old;
    cssim_buffer_point(buffer_of(node), &buffer_of(node)->write, read_pair(node, RWPHI, RWP));
}

static uint32_t read_level(struct node *node)
{
    return (uint32_t)(cssim_tmc_level((struct tmc *)node) / 4);
}

/* The highest level since the last read. */
static uint32_t read_latched_level(struct node *node)
{
    struct tmc *tmc = (struct tmc *)node;
    uint64_t peak = max_u64(tmc->latched_peak, cssim_tmc_level(tmc));

    if (tmc->mode == TMC_HARDWARE_FIFO) {
        peak = tmc->inlet.peak * ATB_BYTES;
        tmc->store.peak_level = max_u64(tmc->store.peak_level, peak);
        tmc->inlet.peak = tmc->inlet.count;
    }
    tmc->latched_peak = 0;
    return (uint32_t)(peak / 4);
}

uint32_t cssim_tmc_read_formatter_status(struct node *node)
{
    const struct tmc *tmc = (struct tmc *)node;
    return (tmc->flush != TMC_FLUSH_NONE ? FFSR_FL_IN_PROG : 0) |
           (tmc_is_ready(tmc) ? FFSR_FT_STOPPED : 0);
}

uint32_t cssim_tmc_read_formatter_control(struct node *node)
{
    const struct tmc *tmc = (struct tmc *)node;
    return tmc->control | (tmc->flush_requested || tmc->flush_is_own ? FFCR_FLUSH_MAN : 0);
}

void cssim_tmc_formatter_control_written(struct node *node, uint32_t old)
{
    struct tmc *tmc = (struct tmc *)node;
    uint32_t value = REG(node, FFCR);

    (void)old;
    tmc->control = value & ~(uint32_t)FFCR_COMMANDS;
    if (value & FFCR_FLUSH_MAN) {
        cssim_tmc_request_flush(tmc);
    }
    if ((value & FFCR_DRAIN_BUFFER) && node->outputs[0] && tmc->state == TMC_STOPPED &&
        tmc->mode == TMC_CIRCULAR && !tmc->store.formatter.bypass) {
        cssim_tmc_drain_start(tmc);
    }
}

static void sync_period_written(struct node *node, uint32_t old)
{
    struct tmc *tmc = (struct tmc *)node;
    uint32_t power = REG(node, PSCR);

    (void)old;
    tmc->sync_period =
        power ? BIT(min_u64(max_u64(power, SHORTEST_SYNC_PERIOD), LONGEST_SYNC_PERIOD)) : 0;
    tmc->bytes_since_sync = 0;
}

static uint32_t read_device_id(struct node *node)
{
    const struct tmc *tmc = (struct tmc *)node;
    uint32_t variant = node->outputs[0] ? 2 : tmc_is_etr(tmc);

    return variant << 6 | (uint32_t)__builtin_ctz(tmc_setting(tmc, TMC_MEMORY_WIDTH)) << 8;
}
