/*
 * The Trace Port Interface Unit of SoC-400 (DDI 0480), with a probe on its port. It has the TMC's
 * formatter and state machine, and its write buffer, with the port in the place of memory.
 *
 * It runs from reset, on one pin, so it holds back a replicator until software stops it. Writing
 * FFCR with neither stop bit starts it again. Left out: test patterns, and TRACECTL, without which
 * it always formats. Chosen: only whole frames leave, so it sends no half-word syncs.
 */
#include "core/platform.h"
#include "cssim/trace_port.h"
#include "sinks/tmc.h"

#include <string.h>

enum setting {
    PORT_WIDTH = TMC_STOP_FRAMES + 1,
    PORT_CLOCK,
    PROBE_SIZE,
};

enum {
    FIFO_FRAMES = 4,
    WIDEST_PORT = 32,
    COUNTER_PROBE_OVERWRITTEN = 3,
};

static const struct cssim_setting settings[] = {
    TMC_STOP_FRAMES_SETTING(0, NULL),
    [PORT_WIDTH] = {"port-width", CSSIM_UNIT_NUMBER, 16, 1, WIDEST_PORT,
                    .meaning = "data pins, of which a driver may use fewer"},
    [PORT_CLOCK] = {"port-clock", CSSIM_UNIT_HERTZ, 400 * MEGA, 0, 4 * GIGA,
                    .meaning = "bits a second on each pin; 0 for no clock"},
    [PROBE_SIZE] = {"probe-size", CSSIM_UNIT_BYTES, 1 << 20, 64 << 10, 1 << 30, true,
                    .meaning = "memory of the probe, for what has yet to be read out"},
};

static const char *const counters[] = {
    [TMC_COUNTER_BYTES_ACCEPTED] = "bytes_accepted",
    [TMC_COUNTER_BYTES_DROPPED] = "bytes_dropped",
    [TMC_COUNTER_BYTES_STORED] = "bytes_stored",
    [COUNTER_PROBE_OVERWRITTEN] = "probe_overwritten",
};

struct tpiu {
    struct tmc tmc;
    struct inlet_entry entry;
    uint64_t probe_written;
    uint64_t probe_read;
    uint64_t probe_overwritten;
};

static uint32_t read_supported_widths(struct node *node);
static void width_written(struct node *node, uint32_t old);
static void trigger_count_written(struct node *node, uint32_t old);
static void formatter_control_written(struct node *node, uint32_t old);
static void sync_count_written(struct node *node, uint32_t old);

#define TPIU_REGISTERS(ROW)                                                           \
    ROW(SSPSR, 0x000, .read = read_supported_widths)                                  \
    ROW(CSPSR, 0x004, .reset = 1, .writable = ALL_BITS, .written = width_written)     \
    ROW(STMR, 0x100, .reset = 0x11F, .fields = "Multipliers:4-0 TCount8:8")           \
    ROW(TCVR, 0x104, .writable = 0xFF, .written = trigger_count_written)              \
    ROW(TCMR, 0x108, .writable = 0x1F, .written = trigger_count_written)              \
    ROW(STPMR, 0x200, .reset = 0)                                                     \
    TMC_FORMATTER_REGISTERS(ROW, 0x3773, formatter_control_written, "")               \
    ROW(FSCR, 0x308, .reset = 0x40, .writable = 0xFFF, .written = sync_count_written) \
    ROW(DEVID, 0xFC8, .reset = 0xA0)

enum {
    TPIU_REGISTERS(REGISTER_OFFSET)
};
static const struct register_table registers = REGISTER_TABLE(TPIU_REGISTERS(REGISTER_INFO));

static uint32_t read_supported_widths(struct node *node)
{
    return UINT32_MAX >> (WIDEST_PORT - node->config.settings[PORT_WIDTH]);
}

/* The port is timed as a memory that takes a byte in each of its cycles. */
static void set_rate(struct node *node)
{
    struct etr_writer *writer = &((struct tmc *)node)->store.writer;
    uint64_t pins = (uint64_t)__builtin_ctz(REG(node, CSPSR)) + 1;
    uint64_t free_at = clock_ceiling(writer->port.to_bus, writer->port.channel_free_at);

    writer->port = memory_port_make(node->platform->bus_hertz,
                                    max_u64(node->config.settings[PORT_CLOCK] * pins / 8, 1), 1, 0);
    writer->port.channel_free_at = clock_ceiling(writer->port.from_bus, free_at);
}

/* One bit, for a width that it has. */
static void width_written(struct node *node, uint32_t old)
{
    uint32_t width = REG(node, CSPSR);

    if ((width & (width - 1)) == 0 && (width & read_supported_widths(node))) {
        set_rate(node);
    } else {
        REG(node, CSPSR) = old;
        node->ignored_writes++;
    }
}

/* Bit n of TCMR multiplies by 2 to the power of 2^n. */
static void trigger_count_written(struct node *node, uint32_t old)
{
    (void)old;
    ((struct tmc *)node)->trigger_words = (uint64_t)REG(node, TCVR) << REG(node, TCMR);
}

static void start(struct tmc *tmc)
{
    cssim_tmc_enable(tmc, TMC_CIRCULAR, FRAME_BYTES);
    cssim_formatter_reset(&tmc->store.formatter, false);
    tmc->store.writer.burst_size = FRAME_BYTES;
    tmc->store.writer.frames_to_sync = 0;
}

static void formatter_control_written(struct node *node, uint32_t old)
{
    struct tmc *tmc = (struct tmc *)node;

    if (tmc->state == TMC_STOPPED &&
        !(REG(node, FFCR) & (FFCR_STOP_ON_FL | FFCR_STOP_ON_TRIG_EVT))) {
        start(tmc);
    }
    cssim_tmc_formatter_control_written(node, old);
}

static void sync_count_written(struct node *node, uint32_t old)
{
    struct etr_writer *writer = &((struct tmc *)node)->store.writer;

    (void)old;
    writer->sync_period = REG(node, FSCR) ? REG(node, FSCR) : UINT32_MAX;
    writer->frames_to_sync = (uint32_t)min_u64(writer->frames_to_sync, writer->sync_period);
}

static size_t storage_size(const struct cssim_node_config *config)
{
    return config->settings[PROBE_SIZE];
}

static uint8_t *probe_byte(const struct node *node, uint64_t position)
{
    return (uint8_t *)node->storage + (position & (storage_size(&node->config) - 1));
}

static bool write_probe(void *context, uint64_t address, const void *data, size_t size)
{
    struct tpiu *tpiu = context;
    const struct node *node = &tpiu->tmc.node;

    (void)address;
    for (size_t done = 0; done < size; done += FRAME_SYNC_BYTES) {
        memcpy(probe_byte(node, tpiu->probe_written + done), (const uint8_t *)data + done,
               FRAME_SYNC_BYTES);
    }
    tpiu->probe_written += size;
    uint64_t held = tpiu->probe_written - tpiu->probe_read;
    uint64_t excess = held - min_u64(held, storage_size(&node->config));
    tpiu->probe_read += excess;
    tpiu->probe_overwritten += excess;
    return true;
}

size_t cssim_trace_port_read(struct cssim_platform *platform, size_t node, uint8_t *bytes,
                             size_t room)
{
    struct tpiu *tpiu = (struct tpiu *)platform->nodes[node];

    if (platform->nodes[node]->type != &cssim_tpiu_type) {
        return 0;
    }
    size_t count = min_u64(room, tpiu->probe_written - tpiu->probe_read);
    for (size_t i = 0; i < count; i++) {
        bytes[i] = *probe_byte(&tpiu->tmc.node, tpiu->probe_read + i);
    }
    tpiu->probe_read += count;
    return count;
}

static void init(struct node *node)
{
    struct tpiu *tpiu = (struct tpiu *)node;
    struct tmc_store *store = &tpiu->tmc.store;

    cssim_tmc_init_input(&tpiu->tmc, &tpiu->entry, 1);
    store->buffer = (struct trace_buffer){.memory = {tpiu, NULL, write_probe}, .size = NEVER / 2};
    store->writer.fifo_size = node->config.settings[PORT_CLOCK] ? FIFO_FRAMES * FRAME_BYTES : 0;
    store->writer.most_outstanding = FIFO_FRAMES;
    set_rate(node);
    sync_count_written(node, 0);
    start(&tpiu->tmc);
}

static uint64_t counter(const struct node *node, size_t index)
{
    return index == COUNTER_PROBE_OVERWRITTEN ? ((const struct tpiu *)node)->probe_overwritten
                                              : cssim_tmc_counter(node, index);
}

const struct node_type cssim_tpiu_type = {
    .info = {.name = "TPIU",
             .inputs = 1,
             .has_registers = true,
             KIND_SETTINGS(settings),
             KIND_COUNTERS(counters)},
    .identity = {.part = 0x912, .device_type = 0x11},
    .size = sizeof(struct tpiu),
    .registers = &registers,
    .storage_size = storage_size,
    .init = init,
    .counter = counter,
    TMC_BEHAVIOUR,
};
