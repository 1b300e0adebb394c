/* The three kinds of TMC as nodes: their settings, storage and counters. */
#include "sinks/tmc.h"

#include "core/platform.h"
#include "sinks/catu.h"

#include <string.h>

enum {
    FIFO_LATENCY = 4
};

#define COMMON_SETTINGS                                                  \
    [TMC_MEMORY_WIDTH] = {"memory-width",                                \
                          CSSIM_UNIT_BYTES,                              \
                          8,                                             \
                          4,                                             \
                          32,                                            \
                          true,                                          \
                          .meaning = "width of a word of trace memory"}, \
    TMC_STOP_FRAMES_SETTING(1, "captures from Juno")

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
    [ETR_TRAFFIC] = {"traffic", CSSIM_UNIT_THOUSANDTHS, 0, 0, 990,
                     .meaning = "share of the time in which others hold the memory"},
    [ETR_TRAFFIC_PERIOD] = {"traffic-period", CSSIM_UNIT_NUMBER, 1000, 2, 10000000,
                            .meaning = "memory cycles from one spell of that traffic to the next"},
    {"buffer-size", CSSIM_UNIT_BYTES, 1 << 20, PAGE_BYTES, 1 << 30,
     .meaning = "memory buffer that a driver makes", .source = "Linux's default"},
    {"max-burst-size", CSSIM_UNIT_NUMBER, 15, 0, 15, .meaning = "memory words in a burst, less one",
     .source = "Linux's default"},
    {"scatter-gather", CSSIM_UNIT_SWITCH, 0, 0, 1,
     .meaning = "whether a driver uses a scatter-gather table"},
};

const char *const cssim_tmc_counters[TMC_COUNTERS] = {
    [TMC_COUNTER_BYTES_ACCEPTED] = "bytes_accepted",
    [TMC_COUNTER_BYTES_DROPPED] = "bytes_dropped",
    [TMC_COUNTER_BYTES_STORED] = "bytes_stored",
    [TMC_COUNTER_BYTES_ABANDONED] = "bytes_abandoned",
    [TMC_COUNTER_WRAPS] = "wraps",
    [TMC_COUNTER_FLUSHES] = "flushes",
    [TMC_COUNTER_PEAK_LEVEL] = "peak_level",
    [TMC_COUNTER_BURSTS] = "bursts",
    [TMC_COUNTER_BYTES_FAILED] = "bytes_failed",
};

uint64_t cssim_tmc_counter(const struct node *node, size_t index)
{
    const struct tmc *tmc = (const struct tmc *)node;
    const struct tmc_store *store = &tmc->store;
    const uint64_t values[] = {
        [TMC_COUNTER_BYTES_ACCEPTED] = tmc->bytes_accepted,
        [TMC_COUNTER_BYTES_DROPPED] = tmc->bytes_dropped,
        [TMC_COUNTER_BYTES_STORED] = store->bytes_stored,
        [TMC_COUNTER_BYTES_ABANDONED] = tmc->bytes_abandoned,
        [TMC_COUNTER_WRAPS] = store->wraps,
        [TMC_COUNTER_FLUSHES] = tmc->flushes,
        [TMC_COUNTER_PEAK_LEVEL] = tmc_is_etr(tmc)
                                       ? store->writer.peak_level
                                       : max_u64(store->peak_level, tmc->inlet.peak * ATB_BYTES),
        [TMC_COUNTER_BURSTS] = store->writer.bursts,
        [TMC_COUNTER_BYTES_FAILED] = store->writer.bytes_failed,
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

size_t cssim_tmc_storage_size(const struct cssim_node_config *config)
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

void cssim_tmc_init_input(struct tmc *tmc, struct inlet_entry *entries, size_t capacity)
{
    cssim_inlet_init(&tmc->inlet, tmc->node.inputs[0], entries, capacity, FIFO_LATENCY);
    tmc->trigger_event_at = NEVER;
    tmc->word_size =
        (uint32_t)max_u64(cssim_node_config_get(&tmc->node.config, "memory-width"), ATB_BYTES);
}

void cssim_tmc_init(struct node *node)
{
    struct tmc *tmc = (struct tmc *)node;
    struct tmc_store *store = &tmc->store;
    const uint64_t *settings = node->config.settings;
    uint8_t *ram = node->storage;

    cssim_tmc_init_input(tmc, (void *)(ram + ram_size(&node->config)),
                         queue_capacity(&node->config));
    if (tmc_is_etr(tmc)) {
        store->buffer =
            (struct trace_buffer){.memory = cssim_catu_memory_for(node), .size = PAGE_BYTES};
        store->writer.port =
            memory_port_make(node->platform->bus_hertz, settings[ETR_MEMORY_CLOCK],
                             tmc_setting(tmc, ETR_BANDWIDTH), settings[ETR_LATENCY]);
        store->writer.port.traffic_period = settings[ETR_TRAFFIC_PERIOD];
        store->writer.port.traffic_cycles =
            settings[ETR_TRAFFIC_PERIOD] * settings[ETR_TRAFFIC] / 1000;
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

#define TMC_COMMON                                                                      \
    .size = sizeof(struct tmc), .registers = &cssim_tmc_registers,                      \
    .storage_size = cssim_tmc_storage_size, .init = cssim_tmc_init, .is_idle = is_idle, \
    .counter = cssim_tmc_counter, TMC_BEHAVIOUR

const struct node_type cssim_etb_type = {
    TMC_INFO("ETB", 0, ram_settings, TMC_COUNTER_BURSTS),
    .identity = {.part = 0x961, .device_type = 0x21},
    TMC_COMMON,
};

const struct node_type cssim_etf_type = {
    TMC_INFO("ETF", 1, ram_settings, TMC_COUNTER_BURSTS),
    .identity = {.part = 0x961, .device_type = 0x32},
    .latency = FIFO_LATENCY,
    TMC_COMMON,
};

const struct node_type cssim_etr_type = {
    TMC_INFO("ETR", 0, etr_settings, TMC_COUNTERS),
    .identity = {.part = 0x961, .device_type = 0x21, .authentication = 0x23},
    TMC_COMMON,
};
