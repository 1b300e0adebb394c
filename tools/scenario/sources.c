/* The statements that program, enable and disable sources through the driver. */
#include "scenario/statements.h"

#include "driver/system.h"
#include "support/pattern.h"

enum {
    FIRST_TRACE_ID = 0x10,
    LAST_TRACE_ID = 0x6F,
    LEVELS = 3,
};

enum action {
    CONFIGURE = 1,
    ENABLE = 2,
    DISABLE = 4,
};

static uint8_t read_trace_id(const struct scenario *scenario, struct statement *s,
                             const struct bench_source *source)
{
    size_t index = (size_t)(source - (const struct bench_source *)scenario->bench->sources->data);

    return (uint8_t)statement_number_option(s, "id", 1, LAST_TRACE_ID, FIRST_TRACE_ID + index);
}

/* START/SIZE, as for perf. */
static struct cssim_fw_filter read_range(struct statement *s, const struct word *value,
                                         uint64_t last_address)
{
    g_auto(GStrv) parts = g_strsplit(value->text, "/", 2);

    if (g_strv_length(parts) < 2) {
        statement_fail(s, "write a range as START/SIZE");
        return (struct cssim_fw_filter){0};
    }
    uint64_t first = statement_parse_number(s, parts[0], 0, last_address - 1);
    uint64_t size = statement_parse_number(s, parts[1], 1, last_address - first);
    return (struct cssim_fw_filter){CSSIM_FW_FILTER_RANGE, first, first + size - 1};
}

static void read_filters(struct statement *s, uint64_t last_address,
                         struct cssim_fw_trace_options *options)
{
    static const char *const names[] = {[CSSIM_FW_FILTER_RANGE] = "filter",
                                        [CSSIM_FW_FILTER_START] = "start",
                                        [CSSIM_FW_FILTER_STOP] = "stop"};

    for (unsigned type = 0; type < G_N_ELEMENTS(names); type++) {
        for (const struct word *value; (value = statement_option(s, names[type]));) {
            if (options->filter_count == CSSIM_FW_MAX_FILTERS) {
                statement_fail(s, "there can be only %d filters", CSSIM_FW_MAX_FILTERS);
                return;
            }
            struct cssim_fw_filter *filter = &options->filters[options->filter_count++];
            if (type == CSSIM_FW_FILTER_RANGE) {
                *filter = read_range(s, value, last_address);
            } else {
                uint64_t address = statement_parse_number(s, value->text, 0, last_address);
                *filter = (struct cssim_fw_filter){type, address, address};
            }
        }
    }
}

static void read_data_options(struct statement *s, struct cssim_fw_trace_options *options)
{
    const struct word *range = statement_option(s, "data-range");

    if (range) {
        struct cssim_fw_filter filter = read_range(s, range, UINT32_MAX);
        options->has_data_range = true;
        options->data_first = (uint32_t)filter.first;
        options->data_last = (uint32_t)filter.last;
    }
    options->data_addresses = statement_switch(s, "data-addresses", false);
    options->data_values = statement_switch(s, "data-values", false);
}

static struct cssim_fw_trace_options read_options(struct statement *s,
                                                  const struct cssim_node_config *unit)
{
    static const char *const levels[LEVELS] = {"el0", "el1", "el2"};
    struct cssim_fw_trace_options options = {0};
    unsigned included = 0;

    for (unsigned level = 0; level < LEVELS; level++) {
        included |= (unsigned)statement_flag(s, levels[level]) << level;
    }
    options.excluded_levels = included ? (uint8_t)(~included & ((1U << LEVELS) - 1)) : 0;
    options.context_id = statement_switch(s, "contextid", true);
    options.timestamps = statement_switch(s, "timestamp", false);
    if (statement_switch(s, "cycacc", false)) {
        options.cycle_threshold =
            (uint16_t)statement_number_option(s, "cc-threshold", 4, 4095, 256);
    }
    options.sync_period = (uint8_t)statement_number_option(s, "sync-period", 8, 20, 12);
    options.stall = statement_switch(s, "stall", true);
    options.return_stack = statement_switch(s, "retstack", false);
    options.branch_broadcast = statement_switch(s, "branch-broadcast", false);
    options.q_elements = !node_is_armv7(unit) && statement_switch(s, "q-elements", false);
    read_filters(s, node_is_armv7(unit) ? UINT32_MAX : UINT64_MAX, &options);
    if (unit->kind == CSSIM_KIND_ETM3) {
        read_data_options(s, &options);
    }
    return options;
}

static void configure_unit(struct scenario *scenario, struct statement *s,
                           struct bench_source *source)
{
    const struct machine *machine = scenario->bench->machine;
    struct cssim_fw_trace_options options =
        read_options(s, description_node(scenario->description, source->node));
    GError *failure = NULL;

    options.trace_id = read_trace_id(scenario, s, source);
    source->waits_for_start = false;
    for (size_t i = 0; i < options.filter_count; i++) {
        source->waits_for_start |= options.filters[i].type == CSSIM_FW_FILTER_START;
    }
    if (statement_end(s)) {
        enum cssim_fw_status status =
            machine_driver(machine, source->node)
                ->configure(machine_device(machine, source->node), &options);
        statement_check(s, 1, machine_check(machine, source->node, status, &failure), &failure);
    }
}

static void start_stm(struct scenario *scenario, struct statement *s, struct bench_source *source)
{
    struct cssim_fw_stm_options options = {
        .timestamp_hertz = (uint32_t)description_timestamp_hertz(scenario->description)};

    options.trace_id = read_trace_id(scenario, s, source);
    options.timestamps = statement_switch(s, "timestamp", false);
    options.compress = statement_switch(s, "compress", false);
    options.sync_period = (uint16_t)statement_number_option(s, "sync-bytes", 0, 4095, 4095);
    options.events = statement_number_option(s, "events", 0, UINT64_MAX, 0);
    if (statement_end(s)) {
        cssim_fw_stm_enable(machine_device(scenario->bench->machine, source->node), &options);
    }
}

/* A snapshot holds one set of registers for each source, and one source for each ID. */
static void describe(struct scenario *scenario, struct statement *s, struct bench_source *source)
{
    const struct trace_source now = bench_describe(scenario->bench, source);

    if (source->was_enabled && (now.ids.config != source->described.ids.config ||
                                now.ids.trace_id != source->described.ids.trace_id)) {
        statement_fail_at(s, 1,
                          "%s has traced with another ID or other packet options, and a snapshot "
                          "can describe only one set",
                          now.name);
    }
    source->described = now;
    source->was_enabled = source->is_enabled = true;
}

static void act(struct scenario *scenario, struct statement *s, struct bench_source *source,
                unsigned actions)
{
    struct bench *bench = scenario->bench;
    const struct cssim_node_config *config = description_node(bench->description, source->node);
    GError *failure = NULL;

    if (actions == DISABLE) {
        statement_check(s, 1, !statement_end(s) || bench_disable(bench, source, &failure),
                        &failure);
        return;
    }
    if (source->is_enabled) {
        statement_fail_at(s, 1, "%s is enabled already; disable it first", config->name);
        return;
    }
    if (!statement_check(s, 1,
                         bench_connect(bench, source, &failure) &&
                             bench_claim(bench, source->node, &failure),
                         &failure)) {
        return;
    }
    if (config->kind == CSSIM_KIND_STM) {
        if (actions == (CONFIGURE | ENABLE)) {
            start_stm(scenario, s, source);
        } else {
            statement_fail_at(s, 0, "an STM is started in one step, with 'trace'");
        }
    } else if (actions & CONFIGURE) {
        configure_unit(scenario, s, source);
    }
    if (!statement_end(s) || !(actions & ENABLE)) {
        return;
    }
    describe(scenario, s, source);
    if (config->kind != CSSIM_KIND_STM) {
        enum cssim_fw_status status =
            machine_driver(bench->machine, source->node)
                ->enable(machine_device(bench->machine, source->node), !source->waits_for_start);
        statement_check(s, 1, machine_check(bench->machine, source->node, status, &failure),
                        &failure);
    }
}

static bool is_source(const struct cssim_node_config *node)
{
    return node_is_source(node) || node->kind == CSSIM_KIND_STM;
}

static void act_on_all(struct scenario *scenario, struct statement *s, unsigned actions)
{
    const char *pattern = statement_next(s, "the source")->text;
    GArray *sources = scenario->bench->sources;
    bool has_matched = false;

    for (guint i = 0; i < sources->len && !s->failure; i++) {
        struct bench_source *source = &g_array_index(sources, struct bench_source, i);
        if (pattern_matches(pattern, description_node(scenario->description, source->node)->name)) {
            statement_rewind(s);
            statement_next(s, "the source");
            act(scenario, s, source, actions);
            has_matched = true;
        }
    }
    if (!has_matched) {
        g_autofree char *names = description_names(scenario->description, is_source);
        statement_fail(s, "no source matches '%s'; the sources are %s", pattern, names);
    }
}

static void trace(struct scenario *scenario, struct statement *s)
{
    act_on_all(scenario, s, CONFIGURE | ENABLE);
}

static void configure(struct scenario *scenario, struct statement *s)
{
    act_on_all(scenario, s, CONFIGURE);
}

static void enable(struct scenario *scenario, struct statement *s)
{
    act_on_all(scenario, s, ENABLE);
}

static void disable(struct scenario *scenario, struct statement *s)
{
    act_on_all(scenario, s, DISABLE);
}

#define OPTIONS                                                                              \
    "SOURCE [id=N] [el0] [el1] [el2] [timestamp] [cycacc [cc-threshold=N]] [contextid=off] " \
    "[sync-period=N] [stall=off] [retstack] [branch-broadcast] [filter=START/SIZE] "         \
    "[start=ADDRESS] [stop=ADDRESS]; for ETMv4 and ETE also [q-elements]; for ETMv3 also "   \
    "[data-addresses] [data-values] [data-range=START/SIZE]"

const struct statement_type source_statements[] = {
    {"trace", PHASE_CONTROL,
     OPTIONS "; for an STM only [id=N] [timestamp] [compress] [sync-bytes=N] [events=MASK]", trace},
    {"configure", PHASE_CONTROL, OPTIONS, configure},
    {"enable", PHASE_CONTROL, "SOURCE", enable},
    {"disable", PHASE_CONTROL, "SOURCE", disable},
    {0},
};
