#include "trial.h"

#include "driver/access.h"

#include <inttypes.h>

enum {
    MOST_SESSIONS = 3,
    MOST_FEEDS = 12,
    MOST_STEPS = 400,
    DRAIN_CYCLES = 5000,
};

/* What one engine made of a trial. */
struct outcome {
    struct run_directory *run;
    GByteArray *trace;
    struct trace_source source;
    size_t node;
    uint64_t cycles;
    uint64_t overflows;
};

static GByteArray *trace_so_far;

static void keep_trace(void *machine, size_t node, const uint8_t *data, size_t size)
{
    (void)machine, (void)node;
    g_byte_array_append(trace_so_far, data, (guint)size);
}

uint32_t trial_read(const struct trial *trial, unsigned offset)
{
    return get(machine_device(trial->machine, trial->node), offset);
}

void trial_write(const struct trial *trial, unsigned offset, uint32_t value)
{
    set(machine_device(trial->machine, trial->node), offset, value);
}

uint64_t trial_pick_address(const struct trial *trial)
{
    return code_pick(trial->code, trial->random, chance(trial->random, 40))->address & ~UINT64_C(1);
}

static struct description *choose_platform(const struct unit_under_test *unit, GRand *random)
{
    static const char *const buses[] = {"500M", "500M", "2G", "100M", "20M"};
    static const char *const paces[] = {"1", "1", "0.3", "3"};
    g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;

    g_ptr_array_add(settings, g_strdup_printf("bus.clock=%s", buses[below(random, 5)]));
    g_ptr_array_add(settings, g_strdup_printf("cpu0.ipc=%s", paces[below(random, 4)]));
    g_ptr_array_add(settings, g_strdup_printf("et*.fifo-size=%u", 32U << below(random, 5)));
    unit->choose_settings(random, settings);
    g_ptr_array_add(settings, NULL);
    struct description *description =
        description_load(unit->preset, "1", (char **)settings->pdata, &error);
    g_assert_no_error(error);
    return description;
}

static void feed(const struct unit_under_test *unit, struct trial *trial)
{
    GArray *words = trial->walker.words;

    for (unsigned steps = 1 + below(trial->random, MOST_STEPS); steps > 0; steps--) {
        walker_step(&trial->walker);
        if (unit->after_step) {
            unit->after_step(trial);
        }
    }
    machine_feed(trial->machine, trial->node, (const void *)words->data, words->len);
    while (cssim_platform_busy(trial->machine->platform, trial->node)) {
        machine_run(trial->machine,
                    unit->disturb ? 1 + below(trial->random, DRAIN_CYCLES) : UINT32_MAX);
        if (unit->disturb) {
            unit->disturb(trial);
        }
    }
    g_array_set_size(words, 0);
    if (chance(trial->random, 20)) {
        cssim_platform_advance(trial->machine->platform, below(trial->random, DRAIN_CYCLES));
    } else if (chance(trial->random, 20)) {
        cssim_platform_trace_barrier(trial->machine->platform, 0);
    }
}

static void run_sessions(const struct unit_under_test *unit, struct trial *trial)
{
    const struct cssim_fw_source_driver *driver = machine_driver(trial->machine, trial->node);
    const struct cssim_fw_device device = machine_device(trial->machine, trial->node);
    const unsigned sessions = 1 + below(trial->random, MOST_SESSIONS);
    bool started;

    g_assert(cssim_fw_claim(device) == CSSIM_FW_OK);
    walker_tell_context(&trial->walker);
    for (; trial->session < sessions; trial->session++) {
        unit->program(trial);
        g_assert(driver->enable(device, chance(trial->random, 85)) == CSSIM_FW_OK);
        for (unsigned feeds = 1 + below(trial->random, MOST_FEEDS); feeds > 0; feeds--) {
            feed(unit, trial);
        }
        g_assert(driver->disable(device, &started) == CSSIM_FW_OK);
        cssim_platform_advance(trial->machine->platform, DRAIN_CYCLES);
    }
}

static struct outcome simulate(const struct unit_under_test *unit, uint32_t seed, bool steps)
{
    g_autofree char *path = g_strdup_printf("%s/cssim-trial", g_get_tmp_dir());
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GError) error = NULL;
    AUTO(description) description = choose_platform(unit, random);
    struct outcome outcome = {run_directory_begin(path, &error), trace_so_far = g_byte_array_new(),
                              .node = (size_t)description_source_of(description, 0)};
    g_assert_no_error(error);
    const struct machine_options options = {outcome.run, .step_every_cycle = steps,
                                            .trace_written = keep_trace,
                                            .attachments = &(struct attachment_request){0}};
    struct trial trial = {random, seed, description, machine_new(description, &options, &error),
                          outcome.node};
    g_assert_no_error(error);
    bool is_armv7 = node_is_armv7(description_node(description, trial.node));
    bool is_aarch32 = is_armv7 || chance(random, 50);
    g_autofree struct code *code = trial.code = code_new(random, is_aarch32, is_armv7);
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(uint32_t));

    trial.walker = (struct walker){
        code,
        random,
        trial.machine,
        .has_details = is_aarch32 &&
                       (description_count(description, CSSIM_KIND_ETM3) > 0 || chance(random, 30)),
        .kernel_level = chance(random, 25) ? 2 : 1,
        .next = code_pick(code, random, false),
        .words = words};
    run_sessions(unit, &trial);

    outcome.source = machine_describe_source(trial.machine, trial.node);
    outcome.source.is_raw = true;
    outcome.cycles = cssim_platform_counter(trial.machine->platform, trial.node, "cycles");
    outcome.overflows = cssim_platform_counter(trial.machine->platform, trial.node, "overflows");
    flow_writer_finish(trial.machine->flow, &error);
    g_assert_no_error(error);
    machine_free(trial.machine);
    return outcome;
}

static void outcome_clear(struct outcome *outcome)
{
    run_directory_free(outcome->run);
    g_byte_array_unref(outcome->trace);
}

static void count_packet(void *totals, const struct decoder_packet *packet)
{
    ((struct totals *)totals)->packets[packet_type(packet)]++;
}

static char *compare(const struct outcome *outcome, GBytes *trace, struct totals *totals)
{
    const char *folder = run_directory_draft(outcome->run);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) events = run_directory_read(folder, FLOW_EVENTS, &error);
    g_autoptr(GBytes) marks = run_directory_read(folder, FLOW_MARKS, &error);
    g_autoptr(GBytes) symbols = g_bytes_new(NULL, 0);
    AUTO(expectation)
    expectation = expectation_new(events, outcome->node, &outcome->source, &error);
    const struct comparison_input input = {
        .source = &outcome->source,
        .expectation = expectation,
        .events = events,
        .buffer = trace,
        .marks = marks,
        .symbols = symbols,
        .bytes_written = outcome->trace->len,
        .overflows = outcome->overflows,
        .watch_packet = count_packet,
        .watcher = totals,
    };
    char *difference = NULL;

    g_assert_no_error(error);
    totals->source = outcome->source;
    if (!compare_source(&input, &totals->tally, &difference, &error)) {
        g_free(difference);
        return g_strdup(error->message);
    }
    return difference;
}

char *trial_run(const struct unit_under_test *unit, uint32_t seed, struct totals *totals)
{
    __attribute__((cleanup(outcome_clear))) struct outcome skipped = simulate(unit, seed, false);
    __attribute__((cleanup(outcome_clear))) struct outcome stepped = simulate(unit, seed, true);
    g_autoptr(GBytes) trace = g_bytes_new(skipped.trace->data, skipped.trace->len);
    g_autoptr(GBytes) stepped_trace = g_bytes_new(stepped.trace->data, stepped.trace->len);

    if (!g_bytes_equal(trace, stepped_trace) || skipped.cycles != stepped.cycles) {
        return g_strdup_printf("skipping gives %u bytes in %" PRIu64 " cycles, which differ from "
                               "stepping's %u in %" PRIu64,
                               skipped.trace->len, skipped.cycles, stepped.trace->len,
                               stepped.cycles);
    }
    return compare(&skipped, trace, totals);
}
