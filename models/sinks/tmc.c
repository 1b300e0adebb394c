/* The three kinds of TMC as nodes: their settings, storage and counters. */
#include "sinks/tmc.h"

#include "core/platform.h"

#include <string.h>

enum {
    FIFO_LATENCY = 4
};

#define COMMON_SETTINGS                                                     \
    [TMC_MEMORY_WIDTH] = {"memory-width",                                   \
                          CSSIM_UNIT_BYTES,                                 \
                          8,                                                \
                          4,                                                \
                          32,                                               \
                          true,                                             \
                          .meaning = "width of a word of trace memory"},    \
    [TMC_STOP_FRAMES] = {"stop-frames",                                     \
                         CSSIM_UNIT_NUMBER,                                 \
                         1,                                                 \
                         0,                                                 \
                         8,                                                 \
                         .meaning = "frames of zeros after the last trace", \
                         .source = "captures from Juno"}

static const struct cssim_setting ram_settings[] = {
    COMMON_SETTINGS,
    [TMC_RAM_SIZE] = {"ram-size", CSSIM_UNIT_BYTES, 64 << 10, 512, 64 << 20, true,
                      .meaning = "on-chip trace memory", .source = "captures from Juno"},
};

/* The last three are Linux's properties, which only drivers read. */
static const struct cssim_setting etr_settings[] = {
    COMMON_SETTINGS,
    [ETR_FIFO_SIZE] = {"fifo-size", CSSIM_UNIT_BYTES, 1024, 64, 16 << 10, true,
                       .meaning = "write buffer, which holds a burst until its response"},
    [ETR_MEMORY_CLOCK] = {"memory-clock", CSSIM_UNIT_HERTZ, 800 * MEGA, MEGA, 10 * GIGA,
                          .meaning = "clock of the memory port"},
    [ETR_BANDWIDTH] = {"bandwidth", CSSIM_UNIT_BYTES, 8, 1, 128,
                       .meaning = "bytes that memory takes in one of its cycles"},
    [ETR_LATENCY] = {"latency", CSSIM_UNIT_NUMBER, 80, 0, 1000000,
                     .meaning = "memory cycles from the end of a burst to its response"},
    [ETR_OUTSTANDING] = {"outstanding", CSSIM_UNIT_NUMBER, 8, 1, ETR_MOST_OUTSTANDING,
                         .meaning = "bursts that can be under way at once"},
    {"buffer-size", CSSIM_UNIT_BYTES, 1 << 20, PAGE_BYTES, 1 << 30,
     .meaning = "memory buffer that a driver makes", .source = "Linux's default"},
    {"max-burst-size", CSSIM_UNIT_NUMBER, 15, 0, 15, .meaning = "memory words in a burst, less one",
     .source = "Linux's default"},
    {"scatter-gather", CSSIM_UNIT_SWITCH, 0, 0, 1,
     .meaning = "whether a driver uses a scatter-gather table"},
};

enum {
    COUNTER_BYTES_ACCEPTED,
    COUNTER_BYTES_DROPPED,
    COUNTER_BYTES_STORED,
    COUNTER_BYTES_ABANDONED,
    COUNTER_WRAPS,
    COUNTER_FLUSHES,
    COUNTER_PEAK_LEVEL,
    COUNTER_BURSTS,
    COUNTER_BYTES_FAILED,
};

/* The last two are the ETR's alone. */
static const char *const counters[] = {
    [COUNTER_BYTES_ACCEPTED] = "bytes_accepted",
    [COUNTER_BYTES_DROPPED] = "bytes_dropped",
    [COUNTER_BYTES_STORED] = "bytes_stored",
    [COUNTER_BYTES_ABANDONED] = "bytes_abandoned",
    [COUNTER_WRAPS] = "wraps",
    [COUNTER_FLUSHES] = "flushes",
    [COUNTER_PEAK_LEVEL] = "peak_level",
    [COUNTER_BURSTS] = "bursts",
    [COUNTER_BYTES_FAILED] = "bytes_failed",
};

static uint64_t counter(const struct node *node, size_t index)
{
    const struct tmc *tmc = (const struct tmc *)node;
    const struct tmc_store *store = &tmc->store;
    const uint64_t values[] = {
        [COUNTER_BYTES_ACCEPTED] = tmc->bytes_accepted,
        [COUNTER_BYTES_DROPPED] = tmc->bytes_dropped,
        [COUNTER_BYTES_STORED] = store->bytes_stored,
        [COUNTER_BYTES_ABANDONED] = tmc->bytes_abandoned,
        [COUNTER_WRAPS] = store->wraps,
        [COUNTER_FLUSHES] = tmc->flushes,
        [COUNTER_PEAK_LEVEL] = tmc_is_etr(tmc)
                                   ? store->writer.peak_level
                                   : max_u64(store->peak_level, tmc->inlet.peak * ATB_BYTES),
        [COUNTER_BURSTS] = store->writer.bursts,
        [COUNTER_BYTES_FAILED] = store->writer.bytes_failed,
    };

    return values[index];
}

static size_t ram_size(const struct cssim_node_config *config)
{
    return config->kind == CSSIM_KIND_ETR ? 0 : config->settings[TMC_RAM_SIZE];
}

/* Only an ETF queues beats. One byte in 16 of its RAM would go to the frames. */
static size_t queue_capacity(const struct cssim_node_config *config)
{
    return config->kind == CSSIM_KIND_ETF
               ? ram_size(config) / FRAME_BYTES * (FRAME_BYTES - 1) / ATB_BYTES
               : 1;
}

static size_t storage_size(const struct cssim_node_config *config)
{
    return ram_size(config) + queue_capacity(config) * sizeof(struct inlet_entry);
}

static bool read_ram(void *ram, uint64_t address, void *data, size_t size)
{
    memcpy(data, (uint8_t *)ram + address, size);
    return true;
}

static bool write_ram(void *ram, uint64_t address, const void *data, size_t size)
{
    memcpy((uint8_t *)ram + address, data, size);
    return true;
}

static void init(struct node *node)
{
    struct tmc *tmc = (struct tmc *)node;
    struct tmc_store *store = &tmc->store;
    const uint64_t *settings = node->config.settings;
    uint8_t *ram = node->storage;

    cssim_inlet_init(&tmc->inlet, node->inputs[0], (void *)(ram + ram_size(&node->config)),
                     queue_capacity(&node->config), FIFO_LATENCY);
    tmc->trigger_event_at = NEVER;
    if (tmc_is_etr(tmc)) {
        store->buffer = (struct trace_buffer){.memory = node->platform->memory, .size = PAGE_BYTES};
        store->writer.port =
            memory_port_make(node->platform->bus_hertz, settings[ETR_MEMORY_CLOCK],
                             tmc_setting(tmc, ETR_BANDWIDTH), settings[ETR_LATENCY]);
        store->writer.fifo_size = tmc_setting(tmc, ETR_FIFO_SIZE);
        store->writer.most_outstanding = tmc_setting(tmc, ETR_OUTSTANDING);
    } else {
        store->buffer = (struct trace_buffer){.memory = {ram, read_ram, write_ram},
                                              .size = ram_size(&node->config)};
    }
    cssim_buffer_restart(&store->buffer);
}

static bool is_idle(const struct node *node)
{
    return ((const struct tmc *)node)->state == TMC_DISABLED;
}

#define TMC_INFO(kind_name, output_count, kind_settings, counters_used) \
    .info = {.name = (kind_name),                                       \
             .inputs = 1,                                               \
             .outputs = (output_count),                                 \
             .has_registers = true,                                     \
             KIND_SETTINGS(kind_settings),                              \
             .counters = counters,                                      \
             .counter_count = (counters_used)}

#define TMC_BEHAVIOUR                                                                            \
    .size = sizeof(struct tmc), .registers = &cssim_tmc_registers, .storage_size = storage_size, \
    .init = init, .is_idle = is_idle, .tick = cssim_tmc_tick, .drive = cssim_tmc_drive,          \
    .pass = cssim_tmc_pass, .signal = cssim_tmc_signal, .counter = counter

const struct node_type cssim_etb_type = {
    TMC_INFO("ETB", 0, ram_settings, COUNTER_BURSTS),
    .identity = {.part = 0x961, .device_type = 0x21},
    TMC_BEHAVIOUR,
};

const struct node_type cssim_etf_type = {
    TMC_INFO("ETF", 1, ram_settings, COUNTER_BURSTS),
    .identity = {.part = 0x961, .device_type = 0x32},
    .latency = FIFO_LATENCY,
    TMC_BEHAVIOUR,
};

const struct node_type cssim_etr_type = {
    TMC_INFO("ETR", 0, etr_settings, COUNT_OF(counters)),
    .identity = {.part = 0x961, .device_type = 0x21, .authentication = 0x23},
    TMC_BEHAVIOUR,
};
