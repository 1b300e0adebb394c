#include "targets.h"

#include "cssim/cssim.h"
#include "driver/system.h"
#include "record/route.h"
#include "record/sink.h"
#include "scenario/walker.h"

#include <string.h>

enum {
    LOCK_ACCESS = 0xFB0,
    REGISTER_BYTES = 4096,
    RAM_BYTES = 64 << 10,
    POLLS = 16,
};

enum action {
    READ,
    WRITE,
    WRITE_SMALL,
    WRITE_ADDRESS,
    FLIP_BIT,
    WRITE_ANYWHERE,
    OPEN_PATH,
    ENABLE,
    EXECUTE,
    ADVANCE,
    SIGNAL,
    STIMULATE,
    POWER,
    ACTIONS,
};

#define UNLOCK_KEY 0xC5ACCE55

struct step {
    uint8_t action;
    uint8_t node;
    uint16_t place;
    uint32_t value;
};

/* What all inputs share. */
struct subject {
    struct description *description;
    size_t source;
    struct code *program;
    GArray *offsets[CSSIM_MAX_NODES]; /* unsigned: of each node's registers in the memory map */
};

struct bench {
    const struct subject *subject;
    const struct description *description;
    struct machine *machine;
    struct cssim_platform *platform;
    bool has_path;
    struct ram *ram;
    uint64_t ram_address;
    struct walker walker;
    GString *seen; /* all that a caller could tell the two engines apart by */
};

/* Random writes would seldom open a whole path, so the driver does, and they then disturb it. */
static void open_path(struct bench *bench, size_t node, uint32_t bits)
{
    static struct route route;
    const struct description *description = bench->description;
    const struct cssim_node_config *config = description_node(description, node);
    const struct cssim_fw_trace_options options = {
        .trace_id = 1,
        .context_id = bits & 4,
        .timestamps = bits & 8,
        .cycle_threshold = bits & 16,
        .sync_period = 8,
        .stall = bits & 32,
        .return_stack = bits & 64,
    };
    struct sink_plan plan;
    struct sink sink;

    if (bench->has_path ||
        !route_find(description, node_is_sink(config) ? config->name : "", &route, NULL) ||
        !sink_plan_make(description, route.sinks[0], true, bits & 1 ? CSSIM_FW_PAGE_BYTES : 0,
                        bits & 2, &plan, NULL)) {
        return;
    }
    bench->has_path = true;
    route_open(&route, bench->machine, NULL);
    sink_enable(&sink, &plan, bench->machine, bench->ram, NULL);
    sink_clear(&sink);
    machine_driver(bench->machine, route.sources[0])
        ->configure(machine_device(bench->machine, route.sources[0]), &options);
}

static void enable(const struct bench *bench, size_t node, uint32_t bits)
{
    const size_t source = bench->subject->source;

    if (description_node(bench->description, node)->kind == CSSIM_KIND_STM) {
        cssim_fw_stm_enable(machine_device(bench->machine, node),
                            &(struct cssim_fw_stm_options){.trace_id = 2, .events = bits});
    }
    machine_driver(bench->machine, source)->enable(machine_device(bench->machine, source), true);
}

static void execute(struct bench *bench, unsigned blocks)
{
    struct walker *walker = &bench->walker;

    if (!cssim_platform_busy(bench->platform, bench->subject->source)) {
        g_array_set_size(walker->words, 0);
        walker_tell_context(walker);
        for (unsigned i = 0; i < blocks; i++) {
            walker_step(walker);
        }
        machine_feed(bench->machine, bench->subject->source, (const void *)walker->words->data,
                     walker->words->len);
    }
}

/* Writes one of the registers that the node has, unless `value` is NULL, and reads it. */
static uint64_t access_register(const struct bench *bench, size_t node, unsigned number,
                                const uint64_t *value)
{
    const struct cssim_node_config *config = description_node(bench->description, node);
    const GArray *offsets = bench->subject->offsets[node];
    uint64_t wide = 0;
    uint32_t word = 0;

    if (offsets->len > 0) {
        uint64_t address = config->base + g_array_index(offsets, unsigned, number % offsets->len);
        if (value) {
            cssim_platform_write(bench->platform, address, (uint32_t)*value);
        }
        cssim_platform_read(bench->platform, address, &word);
        return word;
    }
    unsigned encoding =
        config->kind == CSSIM_KIND_TRBE  ? CSSIM_SYSTEM_REGISTER(3, 0, 9, 11, number % 8)
        : config->kind == CSSIM_KIND_ETE ? CSSIM_SYSTEM_REGISTER(2, 1, 0, 0, 0) | number % 1024
                                         : number;
    if (value) {
        cssim_platform_system_write(bench->platform, config->cpu, encoding, *value);
    }
    cssim_platform_system_read(bench->platform, config->cpu, encoding, &wide);
    return wide;
}

static uint64_t value_to_write(const struct bench *bench, size_t node, const struct step *step)
{
    switch (step->action % ACTIONS) {
    case WRITE_SMALL:
        return step->value % 8;
    case WRITE_ADDRESS:
        return bench->ram_address + step->value % RAM_BYTES;
    case FLIP_BIT:
        return access_register(bench, node, step->place, NULL) ^ 1U << step->value % 32;
    default:
        return step->value;
    }
}

static void take_step(struct bench *bench, const struct step *step)
{
    struct cssim_platform *platform = bench->platform;
    size_t node = step->node % bench->description->nodes->len;
    uint64_t value = 0;

    switch (step->action % ACTIONS) {
    case READ:
        value = access_register(bench, node, step->place, NULL);
        break;
    case WRITE_ANYWHERE:
        cssim_platform_write(platform,
                             description_node(bench->description, node)->base +
                                 step->place % REGISTER_BYTES,
                             step->value);
        break;
    case OPEN_PATH:
        open_path(bench, node, step->value);
        break;
    case ENABLE:
        enable(bench, node, step->value);
        break;
    case EXECUTE:
        execute(bench, step->value % 128);
        break;
    case ADVANCE:
        cssim_platform_advance(platform, step->value % 256);
        break;
    case SIGNAL:
        cssim_platform_signal(platform, node, step->value % (CSSIM_SIGNAL_EXTERNAL_INPUT + 4));
        cssim_stm_event(platform, node, step->place);
        break;
    case STIMULATE:
        /* A guaranteed write could wait for millions of stepped cycles. */
        cssim_stm_write(platform, node,
                        &(struct cssim_stimulus){step->value, step->place | CSSIM_STM_INVARIANT,
                                                 1 << step->action / 64},
                        1);
        break;
    case POWER:
        cssim_platform_set_power(platform, node, step->value & 1);
        break;
    default:
        value = value_to_write(bench, node, step);
        value = access_register(bench, node, step->place, &value);
        break;
    }
    g_string_append_printf(bench->seen, "%" G_GINT64_MODIFIER "x\n", value);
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

static struct bench bench_make(const struct subject *subject, bool steps)
{
    struct bench bench = {subject, subject->description, .ram = ram_new(),
                          .seen = g_string_new(NULL)};
    static const struct attachment_request none;
    const struct machine_options options = {
        .memory = ram_interface(bench.ram), .step_every_cycle = steps, .attachments = &none};
    GRand *random = g_rand_new_with_seed(1);

    bench.ram_address = ram_add(bench.ram, RAM_BYTES);
    bench.machine = machine_new(bench.description, &options, NULL);
    bench.machine->io.poll_limit = POLLS;
    bench.platform = bench.machine->platform;
    bench.walker = (struct walker){
        subject->program,
        random,
        bench.machine,
        description_node(bench.description, subject->source)->kind == CSSIM_KIND_ETM3,
        .kernel_level = 1,
        .next = code_pick(subject->program, random, false),
        .words = g_array_new(false, false, sizeof(uint32_t)),
    };
    for (size_t node = 0; node < bench.description->nodes->len; node++) {
        cssim_platform_write(bench.platform,
                             description_node(bench.description, node)->base + LOCK_ACCESS,
                             UNLOCK_KEY);
    }
    return bench;
}

/* Returns what it has seen. */
static char *bench_end(struct bench *bench)
{
    machine_free(bench->machine);
    ram_free(bench->ram);
    g_rand_free(bench->walker.random);
    g_array_unref(bench->walker.words);
    return g_string_free(bench->seen, false);
}

static char *run(const struct subject *subject, bool steps, const uint8_t *data, size_t size)
{
    struct bench bench = bench_make(subject, steps);
    struct step step;

    for (size_t at = 0; at + sizeof(step) <= size; at += sizeof(step)) {
        memcpy(&step, data + at, sizeof(step));
        take_step(&bench, &step);
    }
    cssim_platform_advance(bench.platform, 200);
    note_counters(&bench);
    return bench_end(&bench);
}

static void note_register(void *subject, const struct cssim_register_access *access)
{
    if (access->result != CSSIM_ACCESS_NO_REGISTER && access->result != CSSIM_ACCESS_BUS_ERROR) {
        g_array_append_val(((struct subject *)subject)->offsets[access->node], access->offset);
    }
}

/* Most offsets hold nothing, so it finds those that do. */
static void prepare(struct subject *subject, const char *preset)
{
    /* So that a short input can fill things up. */
    static char *const settings[] = {"bus.register-cycles=1", "et*.fifo-size=16",
                                     "tmc_etf*.ram-size=512", NULL};
    struct description *description = description_load(preset, "1", settings, NULL);
    const size_t source = (size_t)description_source_of(description, 0);
    const bool is_armv7 = node_is_armv7(description_node(description, source));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    *subject = (struct subject){description, source, code_new(random, is_armv7, is_armv7)};
    struct bench bench = bench_make(subject, false);
    cssim_platform_tap(bench.platform, (struct cssim_tap){subject, NULL, note_register});
    for (size_t node = 0; node < description->nodes->len; node++) {
        const struct cssim_node_config *config = description_node(description, node);
        subject->offsets[node] = g_array_new(false, false, sizeof(unsigned));
        for (unsigned offset = 0;
             cssim_kind_describe(config->kind)->has_registers && offset < REGISTER_BYTES;
             offset += 4) {
            cssim_platform_write(bench.platform, config->base + offset,
                                 offset == LOCK_ACCESS ? UNLOCK_KEY : 0);
        }
    }
    g_free(bench_end(&bench));
}

void fuzz_registers(char **arguments, const uint8_t *data, size_t size)
{
    static struct subject subject;

    if (!subject.description) {
        prepare(&subject, *arguments);
    }
    g_autofree char *skipping = run(&subject, false, data, size);
    g_autofree char *stepping = run(&subject, true, data, size);
    g_assert_cmpstr(skipping, ==, stepping);
}
