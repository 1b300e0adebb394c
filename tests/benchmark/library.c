/* Times the C API on the preset `etm4`. Every trace unit is on, and the first two CPUs take turns.
 */
#include "cssim/tree.h"
#include "rig.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    BLOCKS = 256,
    BLOCK_INSTRUCTIONS = 5,
    WORDS = 1 << 16,
    BUSY_CPUS = 2,
    FIRST_TRACE_ID = 0x10,
    ROUNDS = 5,
};

struct workload {
    unsigned cpus;
    size_t words_per_call;
    size_t words;
    bool steps;
};

static struct cssim_block blocks[BLOCKS];
static uint32_t words[WORDS];

/* One block in eight returns. The others branch on a condition. */
static void make_flow(void)
{
    uint32_t seed = 1;

    for (uint64_t i = 0; i < BLOCKS; i++) {
        blocks[i] = (struct cssim_block){0x400000 + 4 * i * BLOCK_INSTRUCTIONS,
                                         4 * BLOCK_INSTRUCTIONS, BLOCK_INSTRUCTIONS,
                                         i % 8 == 7 ? CSSIM_END_INDIRECT : CSSIM_END_CONDITIONAL};
    }
    for (size_t i = 1; i < WORDS; i++) {
        seed = seed * 1664525 + 1013904223;
        words[i] =
            (words[i - 1] + (words[i - 1] % 8 == 7 ? seed >> 24 : 1 + (seed >> 31))) % BLOCKS;
    }
}

/* Returns the ETR. `units` gets the nodes of the trace units. */
static struct cssim_fw_device start_tracing(const struct cssim_platform_config *config,
                                            const struct cssim_fw_io *io, size_t *units)
{
    struct cssim_fw_device etr = {0};
    struct cssim_fw_trace_options options = {.trace_id = FIRST_TRACE_ID, .sync_period = 12};
    bool has_etf = false;

    for (size_t i = 0; i < config->node_count; i++) {
        const struct cssim_node_config *node = &config->nodes[i];
        if (node->kind == CSSIM_KIND_FUNNEL) {
            cssim_fw_funnel_set(rig_claim(io, node->base), UINT8_MAX, 0, 0);
        } else if (node->kind == CSSIM_KIND_ETF && !has_etf) {
            cssim_fw_tmc_enable(rig_claim(io, node->base), CSSIM_FW_TMC_HARDWARE_FIFO, NULL);
            has_etf = true;
        } else if (node->kind == CSSIM_KIND_ETR) {
            rig_enable_etr(etr = rig_claim(io, node->base));
        } else if (node->kind == CSSIM_KIND_ETM4) {
            struct cssim_fw_device unit = rig_claim(io, node->base);
            cssim_fw_etm4.configure(unit, &options);
            cssim_fw_etm4.enable(unit, true);
            units[options.trace_id++ - FIRST_TRACE_ID] = i;
        }
    }
    return etr;
}

/* In seconds of CPU time, from making the platform to destroying it. */
static double time_once(struct cssim_platform_config config, struct workload load)
{
    size_t units[CSSIM_MAX_NODES] = {0};
    struct cssim_error error;
    clock_t start = clock();

    config.memory = rig_memory();
    config.step_every_cycle = load.steps;
    struct cssim_platform *platform = cssim_platform_create(&config, &error);
    const struct cssim_fw_io io = rig_io(platform);
    struct cssim_fw_device etr = start_tracing(&config, &io, units);
    for (size_t done = 0; done < load.words; done += load.words_per_call) {
        size_t unit = units[done / WORDS % BUSY_CPUS];
        cssim_platform_feed(
            platform, unit,
            &(struct cssim_flow){blocks, BLOCKS, words + done % WORDS, load.words_per_call});
        cssim_platform_run(platform, UINT32_MAX);
    }
    rig_flush(etr);
    uint64_t stored = cssim_platform_counter(platform, (size_t)cssim_node_find(&config, "tmc_etr0"),
                                             "bytes_accepted");
    if (stored < load.words / 4) {
        (void)fprintf(stderr, "the trace did not arrive\n");
        exit(EXIT_FAILURE);
    }
    cssim_platform_destroy(platform);
    return rig_seconds_since(start);
}

/* The best of a few rounds, in instructions a second. */
static double rate_of(struct workload load)
{
    struct cssim_error error;
    struct cssim_tree *tree =
        cssim_tree_load(&(struct cssim_tree_request){"etm4", .cpus = load.cpus}, &error);
    double best = 0;

    for (int round = 0; round < ROUNDS; round++) {
        double rate =
            (double)load.words * BLOCK_INSTRUCTIONS / time_once(cssim_tree_config(tree), load);
        best = rate > best ? rate : best;
    }
    cssim_tree_free(tree);
    return best;
}

static void compare(const char *name, size_t words_per_call, size_t total, double stepped)
{
    double few = rate_of((struct workload){4, words_per_call, total});
    double many = rate_of((struct workload){64, words_per_call, total});

    printf("%-42s %7.1f M/s %8.1f %10.2f\n", name, few / 1e6, few / stepped, few / many);
}

int main(void)
{
    make_flow();
    double stepped = rate_of((struct workload){4, WORDS, 4 * (size_t)WORDS, .steps = true});

    printf("%-42s %11s %8s %10s\n", "", "4 CPUs", "/stepped", "cost of 64");
    compare("168 M instructions, 65,536 blocks a call", WORDS, 512 * (size_t)WORDS, stepped);
    compare("21 M instructions, 16 blocks a call", 16, 64 * (size_t)WORDS, stepped);
    compare("5,120 instructions, set-up included", 1024, 1024, stepped);
    return EXIT_SUCCESS;
}
