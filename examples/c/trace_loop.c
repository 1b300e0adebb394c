/*
 * Traces a loop on the preset `etm4`, into the ETF. With a file's name it stops halfway and saves
 * the platform there; given the file again, it goes on from that point.
 *
 *     trace_loop [STATE]
 */
#include <cssim/driver.h>
#include <cssim/tree.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROUNDS = 10000,
    HALFWAY_CYCLES = 4000,
    LARGEST_STATE = 1 << 20,
    POLL_LIMIT = 1000,
};

/* subs x0, x0, #1; b.ne back */
static const uint8_t loop[] = {0x00, 0x04, 0x00, 0xF1, 0xE1, 0xFF, 0xFF, 0x54};

static struct cssim_platform_config config;
static struct cssim_platform *platform;
static struct cssim_error error;
static uint8_t state[LARGEST_STATE];

static void require(bool succeeded, const char *step)
{
    if (!succeeded) {
        (void)fprintf(stderr, "cannot %s: %s\n", step, error.message);
        exit(EXIT_FAILURE);
    }
}

static uint32_t read_register(void *unused, uint64_t address)
{
    uint32_t value;

    (void)unused;
    require(cssim_platform_read(platform, address, &value), "read a register");
    return value;
}

static void write_register(void *unused, uint64_t address, uint32_t value)
{
    (void)unused;
    require(cssim_platform_write(platform, address, value), "write a register");
}

static size_t node(const char *name)
{
    int index = cssim_node_find(&config, name);

    require(index >= 0, "find a node");
    return (size_t)index;
}

static struct cssim_fw_device device(const char *name)
{
    static const struct cssim_fw_io io = {NULL, read_register, write_register, POLL_LIMIT};
    return (struct cssim_fw_device){&io, config.nodes[node(name)].base};
}

static void start_tracing(void)
{
    const struct cssim_fw_trace_options options = {.trace_id = 0x10, .sync_period = 12};

    require(cssim_fw_claim(device("tmc_etf0")) == CSSIM_FW_OK &&
                cssim_fw_claim(device("funnel0")) == CSSIM_FW_OK &&
                cssim_fw_claim(device("etm0")) == CSSIM_FW_OK,
            "claim the path");
    cssim_fw_funnel_set(device("funnel0"), 1, 0, 0);
    require(cssim_fw_tmc_enable(device("tmc_etf0"), CSSIM_FW_TMC_CIRCULAR, NULL) == CSSIM_FW_OK &&
                cssim_fw_etm4.configure(device("etm0"), &options) == CSSIM_FW_OK &&
                cssim_fw_etm4.enable(device("etm0"), true) == CSSIM_FW_OK,
            "enable the path");
}

static void print_trace(void)
{
    bool started;
    uint32_t word;

    require(cssim_fw_etm4.disable(device("etm0"), &started) == CSSIM_FW_OK, "stop the trace unit");
    cssim_fw_tmc_begin_flush(device("tmc_etf0"), true);
    while (!cssim_fw_tmc_has_flushed(device("tmc_etf0"))) {
    }
    printf("%" PRIu64 " instructions and %" PRIu64 " bytes of frames by cycle %" PRIu64 "\n",
           cssim_platform_counter(platform, node("etm0"), "instructions"),
           cssim_platform_counter(platform, node("tmc_etf0"), "bytes_stored"),
           cssim_platform_now(platform));
    for (int count = 1; cssim_fw_tmc_read(device("tmc_etf0"), &word, 1); count++) {
        printf("%08" PRIx32 "%c", word, count % 4 ? ' ' : '\n');
    }
}

static void save(const char *path)
{
    size_t size = cssim_platform_save(platform, state, sizeof(state), &error);
    FILE *file = fopen(path, "wb");

    require(size > 0 && size <= sizeof(state) && file && fwrite(state, size, 1, file) == 1 &&
                fclose(file) == 0,
            "save the state");
}

static void restore(FILE *file, const struct cssim_flow *flow)
{
    static struct cssim_flow flows[CSSIM_MAX_NODES];
    size_t size = fread(state, 1, sizeof(state), file);

    flows[node("etm0")] = *flow;
    require(fclose(file) == 0 && cssim_platform_restore(platform, state, size, flows, &error),
            "restore the state");
}

int main(int argc, char **argv)
{
    static const char *const settings[] = {"tmc_etf0.ram-size=4K", NULL};
    static const uint32_t words[ROUNDS]; /* block 0, every time */
    const struct cssim_block block = cssim_block_from_a64(0x400000, loop, sizeof(loop));
    const struct cssim_flow flow = {&block, 1, words, ROUNDS};
    const char *path = argc > 1 ? argv[1] : NULL;
    struct cssim_tree *tree =
        cssim_tree_load(&(struct cssim_tree_request){"etm4", .settings = settings}, &error);

    require(tree, "load the tree");
    config = cssim_tree_config(tree);
    platform = cssim_platform_create(&config, &error);
    require(platform, "build the platform");

    FILE *saved = path ? fopen(path, "rb") : NULL;
    if (saved) {
        restore(saved, &flow);
    } else {
        start_tracing();
        cssim_platform_feed(platform, node("etm0"), &flow);
        cssim_platform_advance(platform, HALFWAY_CYCLES);
    }
    if (path && !saved) {
        save(path);
    } else {
        while (cssim_platform_busy(platform, node("etm0"))) {
            cssim_platform_run(platform, CSSIM_NEVER);
        }
        print_trace();
    }
    cssim_platform_destroy(platform);
    cssim_tree_free(tree);
    return EXIT_SUCCESS;
}
