/* Times writes to an STM, through a funnel, an ETF and a replicator into an ETR's memory. */
#include "cssim/stm.h"
#include "rig.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    BUS,
    STM,
    FUNNEL,
    ETF,
    REPLICATOR,
    ETR,
    NODES,

    BATCH = 4096,
    MESSAGE_WRITES = 8,
    DEFAULT_BATCHES = 10000,
};

static struct cssim_platform *make_platform(void)
{
    static const enum cssim_kind kinds[NODES] = {CSSIM_KIND_BUS,
                                                 CSSIM_KIND_STM,
                                                 CSSIM_KIND_STATIC_FUNNEL,
                                                 CSSIM_KIND_ETF,
                                                 CSSIM_KIND_STATIC_REPLICATOR,
                                                 CSSIM_KIND_ETR};
    static const struct cssim_link_config links[] = {
        {STM, 0, FUNNEL, 0}, {FUNNEL, 0, ETF, 0}, {ETF, 0, REPLICATOR, 0}, {REPLICATOR, 0, ETR, 0}};
    struct cssim_node_config nodes[NODES];
    struct cssim_error error;

    for (size_t i = 0; i < NODES; i++) {
        nodes[i] = cssim_node_config_make(kinds[i], "node", i * CSSIM_REGISTER_BYTES);
    }
    nodes[STM].stimulus_base = 1 << 24;
    return cssim_platform_create(&(struct cssim_platform_config){nodes, NODES, links,
                                                                 sizeof(links) / sizeof(links[0]),
                                                                 .memory = rig_memory()},
                                 &error);
}

static struct cssim_fw_device claimed(const struct cssim_fw_io *io, size_t node)
{
    return rig_claim(io, node * CSSIM_REGISTER_BYTES);
}

/* Messages as Linux sends them, on 16 channels in turn: a timestamp first, and a flag last. */
static void make_writes(struct cssim_stimulus *writes, uint8_t size)
{
    for (uint32_t i = 0; i < BATCH; i++) {
        uint32_t place = i % MESSAGE_WRITES == 0 ? CSSIM_STM_DATA_TIMESTAMPED : CSSIM_STM_DATA;
        writes[i] = (struct cssim_stimulus){i * UINT64_C(0x9E3779B97F4A7C15),
                                            i / MESSAGE_WRITES % 16 * CSSIM_STM_CHANNEL_BYTES +
                                                ((i + 1) % MESSAGE_WRITES ? place : CSSIM_STM_FLAG),
                                            size};
    }
}

static bool measure(uint8_t size, unsigned long batches)
{
    static struct cssim_stimulus writes[BATCH];
    struct cssim_platform *platform = make_platform();
    const struct cssim_fw_io io = rig_io(platform);
    struct cssim_fw_device etr = claimed(&io, ETR);
    struct cssim_fw_device stm = claimed(&io, STM);

    make_writes(writes, size);
    rig_enable_etr(etr);
    cssim_fw_tmc_enable(claimed(&io, ETF), CSSIM_FW_TMC_HARDWARE_FIFO, NULL);
    cssim_fw_stm_enable(stm, &(struct cssim_fw_stm_options){1, true, .sync_period = 4095});

    clock_t start = clock();
    for (unsigned long batch = 0; batch < batches; batch++) {
        cssim_stm_write(platform, STM, writes, BATCH);
    }
    double seconds = rig_seconds_since(start);

    cssim_fw_stm_disable(stm);
    rig_flush(etr);
    uint64_t bytes = cssim_platform_counter(platform, ETR, "bytes_accepted");
    bool is_whole = cssim_platform_counter(platform, STM, "writes") == batches * BATCH &&
                    cssim_platform_counter(platform, STM, "writes_ignored") == 0 &&
                    cssim_platform_counter(platform, STM, "bytes_written") == bytes &&
                    !cssim_fw_tmc_has_memory_error(etr);
    printf("%u-bit writes: %.1f M/s, %.0f MB/s of trace%s\n", 8U * size,
           (double)batches * BATCH / seconds / 1e6, (double)bytes / seconds / 1e6,
           is_whole ? "" : "; NOT ALL OF IT ARRIVED");
    cssim_platform_destroy(platform);
    return is_whole;
}

/* The argument is the number of batches of 4,096 writes. */
int main(int argc, char **argv)
{
    unsigned long batches = argc > 1 ? strtoul(argv[1], NULL, 0) : DEFAULT_BATCHES;
    return measure(4, batches) && measure(8, batches) ? EXIT_SUCCESS : EXIT_FAILURE;
}
