#include "targets.h"

#include "cssim/cssim.h"
#include "driver/system.h"
#include "record/route.h"
#include "record/sink.h"

#include <string.h>

enum {
    LOCK_ACCESS = 0xFB0,
    RAM_BYTES = 64 << 10,
    BLOCKS = 4,
    WORDS = 64,
    POLLS = 16,
};

#define UNLOCK_KEY 0xC5ACCE55

struct step {
    uint8_t action;
    uint8_t node;
    uint16_t place;
    uint32_t value;
};

struct bench {
    const struct description *description;
    struct machine *machine;
    struct cssim_platform *platform;
    bool has_sink;
    struct ram *ram;
    uint64_t ram_address;
    struct cssim_block blocks[BLOCKS];
    uint32_t words[WORDS];
    GString *seen; /* all that a caller could tell the two engines apart by */
};

/* A loop of a conditional branch, a call and a return, in both instruction sets. */
static void make_program(struct bench *bench, bool is_aarch32)
{
    static const uint32_t code[2][BLOCKS] = {{0, 0x54000041, 0x94000002, 0xD65F03C0},
                                             {0, 0x1A000000, 0xEB000000, 0xE12FFF1E}};

    for (size_t i = 1; i < BLOCKS; i++) {
        const uint8_t *bytes = (const uint8_t *)&code[is_aarch32][i];
        uint64_t address = 0x1000 + (i - 1) * 8;
        bench->blocks[i] = is_aarch32 ? cssim_block_from_aarch32(address, bytes, 4, 0)
                                      : cssim_block_from_a64(address, bytes, 4);
    }
    for (size_t i = 0; i < WORDS; i++) {
        bench->words[i] = 1 + i % (BLOCKS - 1);
    }
}

/* Random writes would seldom open a whole path, so the driver does, and they then disturb it. */
static void start_sink(struct bench *bench, size_t node, uint32_t bits)
{
    static struct route route;
    const struct description *description = bench->description;
    const bool wraps = bits & 1;
    struct sink_plan plan;
    struct sink sink;

    if (!bench->has_sink &&
        route_find(description, description_node(description, node)->name, &route, NULL) &&
        sink_plan_make(description, node, true, wraps ? CSSIM_FW_PAGE_BYTES : 0, bits & 2, &plan,
                       NULL)) {
        bench->has_sink = true;
        route_open(&route, bench->machine, NULL);
        sink_enable(&sink, &plan, bench->machine, bench->ram, NULL);
        sink_clear(&sink);
    }
}

static void start(struct bench *bench, size_t node, uint32_t bits)
{
    const struct cssim_node_config *config = description_node(bench->description, node);
    const struct cssim_fw_device device = machine_device(bench->machine, node);
    const struct cssim_fw_source_driver *driver = machine_driver(bench->machine, node);
    const struct cssim_fw_trace_options options = {
        .trace_id = 1,
        .context_id = bits & 1,
        .timestamps = bits & 2,
        .cycle_threshold = bits & 4,
        .sync_period = 8,
        .stall = bits & 8,
        .return_stack = bits & 16,
    };

    if (node_is_sink(config)) {
        start_sink(bench, node, bits);
    } else if (config->kind == CSSIM_KIND_STM) {
        cssim_fw_stm_enable(device, &(struct cssim_fw_stm_options){.trace_id = 2, .events = bits});
    } else if (node_is_source(config) && driver->configure(device, &options) == CSSIM_FW_OK) {
        driver->enable(device, true);
    }
}

/* Most encodings are no register of ours. */
static unsigned pick_encoding(const struct cssim_node_config *config, const struct step *step)
{
    if (config->kind == CSSIM_KIND_TRBE) {
        return CSSIM_SYSTEM_REGISTER(3, 0, 9, 11, step->place % 8);
    }
    return config->kind == CSSIM_KIND_ETE
               ? CSSIM_SYSTEM_REGISTER(2, 1, 0, 0, 0) | step->place % 1024
               : step->place;
}

static void take_step(struct bench *bench, const struct step *step)
{
    struct cssim_platform *platform = bench->platform;
    size_t node = step->node % bench->description->nodes->len;
    const struct cssim_node_config *config = description_node(bench->description, node);
    uint64_t address = config->base + (step->place & 0xFFC);
    uint32_t value = 0;
    uint64_t wide = 0;

    switch (step->action % 14) {
    case 0:
        cssim_platform_read(platform, address, &value);
        break;
    case 1:
        cssim_platform_system_read(platform, config->cpu, pick_encoding(config, step), &wide);
        break;
    case 2:
        cssim_platform_system_write(platform, config->cpu, pick_encoding(config, step),
                                    step->value + (step->action & 0x80 ? bench->ram_address : 0));
        break;
    case 3:
        cssim_platform_advance(platform, step->value % 256);
        break;
    case 4:
        cssim_platform_feed(platform, node,
                            &(struct cssim_flow){bench->blocks, BLOCKS, bench->words, WORDS});
        break;
    case 5:
        cssim_platform_signal(platform, node, step->value % (CSSIM_SIGNAL_EXTERNAL_INPUT + 4));
        cssim_stm_event(platform, node, step->place);
        break;
    case 6:
        /* A guaranteed write could wait for millions of stepped cycles. */
        cssim_stm_write(platform, node,
                        &(struct cssim_stimulus){step->value, step->place | CSSIM_STM_INVARIANT,
                                                 1 << step->action / 64},
                        1);
        break;
    case 7:
        cssim_platform_write(platform, address,
                             (uint32_t)bench->ram_address + step->value % RAM_BYTES);
        break;
    case 8:
        cssim_platform_write(platform, address, step->value % 8);
        break;
    case 9:
        start(bench, node, step->value);
        break;
    case 10:
        cssim_platform_read(platform, address, &value);
        cssim_platform_write(platform, address, value ^ 1U << step->value % 32);
        break;
    default:
        cssim_platform_write(platform, address, step->value);
        break;
    }
    g_string_append_printf(bench->seen, "%x %" G_GINT64_MODIFIER "x\n", value, wide);
}

static void note_counters(struct bench *bench)
{
    for (size_t node = 0; node < bench->description->nodes->len; node++) {
        const struct cssim_node_config *config = description_node(bench->description, node);
        const struct cssim_kind_info *info = cssim_kind_describe(config->kind);
        for (size_t i = 0; i < info->counter_count; i++) {
            g_string_append_printf(
                bench->seen, "%s.%s %" G_GUINT64_FORMAT "\n", config->name, info->counters[i],
                cssim_platform_counter(bench->platform, node, info->counters[i]));
        }
    }
    g_autofree char *memory = g_compute_checksum_for_data(
        G_CHECKSUM_MD5, ram_find(bench->ram, bench->ram_address, RAM_BYTES), RAM_BYTES);
    g_string_append(bench->seen, memory);
}

static char *run(const struct description *description, bool steps, const uint8_t *data,
                 size_t size)
{
    struct bench bench = {description, .ram = ram_new(), .seen = g_string_new(NULL)};
    const struct machine_options options = {.memory = ram_interface(bench.ram),
                                            .step_every_cycle = steps,
                                            .attachments = &(struct attachment_request){0}};
    struct step step;

    make_program(&bench, node_is_armv7(
                             description_node(description, description_source_of(description, 0))));
    bench.ram_address = ram_add(bench.ram, RAM_BYTES);
    bench.machine = machine_new(description, &options, NULL);
    bench.machine->io.poll_limit = POLLS;
    bench.platform = bench.machine->platform;
    for (size_t node = 0; node < description->nodes->len; node++) {
        cssim_platform_write(bench.platform,
                             description_node(description, node)->base + LOCK_ACCESS, UNLOCK_KEY);
    }
    for (size_t at = 0; at + sizeof(step) <= size; at += sizeof(step)) {
        memcpy(&step, data + at, sizeof(step));
        take_step(&bench, &step);
    }
    cssim_platform_advance(bench.platform, 200);
    note_counters(&bench);
    machine_free(bench.machine);
    ram_free(bench.ram);
    return g_string_free(bench.seen, false);
}

void fuzz_registers(char **arguments, const uint8_t *data, size_t size)
{
    static struct description *description;

    if (!description) {
        description = description_load(*arguments, "1", NULL, NULL);
    }
    g_autofree char *skipping = run(description, false, data, size);
    g_autofree char *stepping = run(description, true, data, size);
    g_assert_cmpstr(skipping, ==, stepping);
}
