#include "explore/workload.h"

#include "checker/map.h"
#include "formats/symbols.h"
#include "record/filter_spec.h"
#include "tree/settings.h"
#include "tree/source.h"

#include <string.h>

enum {
    ALL_LEVELS_BUT_EL0 = 0x6,
    LINUX_SYNC_PERIOD = 12,
};

/* The state of the one pass that opens a workload. */
struct survey {
    struct workload *workload;
    bool has_run[CSSIM_MAX_NODES];
    bool any_has_run;
    uint32_t etm4_registers[TRCVICTLR / 4 + 1];
};

/* `path` is empty for a range that was given as an address. */
static void place_data_range(struct workload *workload, const char *path, uint64_t file_address)
{
    const struct filter_spec *range = (const void *)workload->provenance->data_ranges->data;
    uint64_t first = file_address + range->file_offset;

    if (strcmp(path, range->path) == 0) {
        workload->options.data_first = (uint32_t)first;
        workload->options.data_last = (uint32_t)MIN(first + range->size - 1, UINT32_MAX);
    }
}

static void place_filters(struct workload *workload, uint64_t address, const uint32_t *payload,
                          size_t size)
{
    struct flow_mapping mapping;
    g_autofree char *path =
        g_strndup((const char *)payload + sizeof(mapping), size - sizeof(mapping));

    memcpy(&mapping, payload, sizeof(mapping));
    for (size_t i = 0; i < workload->options.filter_count; i++) {
        const struct filter_spec *spec =
            &g_array_index(workload->provenance->filters, struct filter_spec, i);
        struct cssim_fw_filter *filter = &workload->options.filters[i];
        if (strcmp(path, spec->path) == 0) {
            filter->first = address - mapping.file_offset + spec->file_offset;
            filter->last = filter->first + spec->size - 1;
        }
    }
    if (workload->options.has_data_range && *path) {
        place_data_range(workload, path, address - mapping.file_offset);
    }
}

static void survey_record(struct survey *survey, const struct flow_record *record,
                          const uint32_t *payload)
{
    struct workload *workload = survey->workload;
    struct cssim_block block;

    if (flow_record_block(record, payload, &block)) {
        uint32_t owner = functions_find(workload->functions, block.address & ~UINT64_C(1));
        g_array_append_val(workload->blocks, block);
        g_array_append_val(workload->owners, owner);
    } else if (record->type == FLOW_STIMULUS) {
        workload->stm_writes++;
    } else if (record->type == FLOW_MAPPING) {
        place_filters(workload, record->value, payload, record->size);
    } else if (record->type == FLOW_WORDS && record->size > 0) {
        survey->has_run[record->node] = survey->any_has_run = true;
    } else if (record->type == FLOW_REGISTER_WRITE && !survey->any_has_run &&
               *payload <= TRCVICTLR && workload->is_unit[record->node]) {
        survey->etm4_registers[*payload / 4] = payload[1];
    }
}

/* The options of the guest's first session. */
static void take_guest_options(const struct survey *survey)
{
    struct workload *workload = survey->workload;
    const uint32_t *registers = survey->etm4_registers;
    uint32_t config = registers[TRCCONFIGR / 4];

    if (workload->is_armv7[g_array_index(workload->units, int, 0)]) {
        workload->content = (struct flow_content){true, DETAIL_CONDITIONS};
        workload->options = (struct cssim_fw_trace_options){.sync_period = LINUX_SYNC_PERIOD};
        return;
    }
    workload->options = (struct cssim_fw_trace_options){
        .excluded_levels = registers[TRCVICTLR / 4] >> 20 & 0x7,
        .branch_broadcast = config & TRCCONFIGR_BB,
        .cycle_threshold = config & TRCCONFIGR_CCI ? (uint16_t)registers[TRCCCCTLR / 4] : 0,
        .context_id = config >> 6 & 3,
        .timestamps = config >> 11 & 1,
        .return_stack = config >> 12 & 1,
        .sync_period = (uint8_t)registers[TRCSYNCPR / 4],
    };
}

static bool survey_flow(struct workload *workload, GError **error)
{
    AUTO(flow_reader) reader = flow_reader_new(workload->events, error);
    struct survey survey = {workload};
    struct flow_record record;
    const uint32_t *payload;
    GError *damage = NULL;

    if (!reader) {
        return false;
    }
    while (flow_reader_next(reader, &record, &payload, &damage)) {
        if (record.node >= CSSIM_MAX_NODES) {
            return fail(error, FLOW_EVENTS " is damaged: a record names no node");
        }
        survey_record(&survey, &record, payload);
    }
    if (damage) {
        g_propagate_error(error, damage);
        return false;
    }
    for (int node = 0; node < CSSIM_MAX_NODES; node++) {
        if (survey.has_run[node]) {
            g_array_append_val(workload->units, node);
        }
    }
    if (!workload->provenance && survey.any_has_run) {
        take_guest_options(&survey);
    }
    return true;
}

static bool note_units(struct workload *workload, GError **error)
{
    json_object *components = json_object_object_get(workload->stats, "components");

    if (!json_object_is_type(components, json_type_object) ||
        !json_object_is_type(json_object_object_get(workload->stats, "settings"),
                             json_type_object) ||
        !stats_string(workload->stats, "platform")) {
        return fail(error, "its " RUN_STATS " is damaged: it does not describe the platform");
    }
    json_object_object_foreach(components, name, component)
    {
        const char *kind = stats_string(component, "kind");
        size_t node = stats_number(component, "node") % CSSIM_MAX_NODES;
        (void)name;
        workload->is_unit[node] = stats_number(component, "instructions") > 0;
        workload->is_armv7[node] = !g_strcmp0(kind, cssim_kind_describe(CSSIM_KIND_PTM)->name) ||
                                   !g_strcmp0(kind, cssim_kind_describe(CSSIM_KIND_ETM3)->name);
        workload->cpu_count += !g_strcmp0(kind, cssim_kind_describe(CSSIM_KIND_CPU)->name);
    }
    return true;
}

static bool read_provenance(struct workload *workload, GError **error)
{
    if (!(workload->provenance = provenance_read(workload->stats, error))) {
        return false;
    }
    const GArray *filters = workload->provenance->filters;
    workload->content = workload->provenance->content;
    workload->options.excluded_levels = ALL_LEVELS_BUT_EL0;
    workload->options.filter_count = filters->len;
    if (workload->provenance->data_ranges->len > 0) {
        workload->options.has_data_range = true;
        workload->options.data_first = workload->options.data_last = UINT32_MAX;
        place_data_range(workload, "", 0);
    }
    for (guint i = 0; i < filters->len; i++) {
        workload->options.filters[i] = (struct cssim_fw_filter){
            g_array_index(filters, struct filter_spec, i).type, UINT64_MAX, UINT64_MAX};
    }
    return true;
}

static bool load(struct workload *w, GError **error)
{
    g_autoptr(GBytes) symbols = NULL;

    if (!(w->stats = stats_read(w->path, error)) || !stats_require_flow(w->stats, error) ||
        !note_units(w, error) ||
        (g_strcmp0(stats_string(w->stats, "made_by"), "record") == 0 &&
         !read_provenance(w, error)) ||
        !(symbols = run_directory_read(w->path, FLOW_SYMBOLS, error)) ||
        !(w->events = run_directory_read(w->path, FLOW_EVENTS, error))) {
        return false;
    }
    w->functions = functions_parse(symbols);
    return survey_flow(w, error);
}

struct workload *workload_open(const char *path, GError **error)
{
    AUTO(workload) workload = g_new0(struct workload, 1);

    workload->path = g_strdup(path);
    workload->blocks = g_array_set_size(g_array_new(false, true, sizeof(struct cssim_block)), 1);
    workload->owners = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), 1);
    workload->units = g_array_new(false, false, sizeof(int));
    if (!load(workload, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return g_steal_pointer(&workload);
}

void workload_free(struct workload *workload)
{
    g_clear_pointer(&workload->provenance, provenance_free);
    g_clear_pointer(&workload->functions, g_array_unref);
    json_object_put(workload->stats);
    g_bytes_unref(workload->events);
    g_array_unref(workload->blocks);
    g_array_unref(workload->owners);
    g_array_unref(workload->units);
    g_free(workload->path);
    g_free(workload);
}

/* A boot or a scenario lists every setting. Without its tree, only a preset's name is followed. */
static struct description *describe_boot(const struct workload *workload, const char *cpus,
                                         GError **error)
{
    g_autofree char *count = g_strdup_printf("%u", workload->cpu_count);
    const char *platform = stats_string(workload->stats, "platform");
    g_autoptr(GBytes) tree =
        run_directory_read(workload->path, FLOW_PLATFORM, preset_find(platform) ? NULL : error);

    if (!tree && !preset_find(platform)) {
        g_prefix_error(error, "the run needs its platform, %s, compiled into it: ", platform);
        return NULL;
    }
    AUTO(description)
    description = description_load_tree(platform, tree, cpus ? cpus : count, NULL, error);

    if (!description) {
        return NULL;
    }
    json_object_object_foreach(json_object_object_get(workload->stats, "settings"), name, value)
    {
        g_autofree char *node = g_strndup(name, strcspn(name, "."));
        g_autofree char *assignment = g_strconcat(name, "=", json_object_get_string(value), NULL);
        if (description_find(description, node) >= 0 &&
            !settings_apply(description, assignment, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&description);
}

struct description *workload_description(const struct workload *workload, const char *platform,
                                         const char *cpus, GError **error)
{
    if (platform) {
        return description_load(platform, cpus, NULL, error);
    }
    if (!workload->provenance) {
        return describe_boot(workload, cpus, error);
    }
    const struct trace_request *earlier = &workload->provenance->request;
    g_autoptr(GBytes) tree = run_directory_read(workload->path, FLOW_PLATFORM, error);
    return tree ? description_load_tree(earlier->platform, tree, cpus ? cpus : earlier->cpus,
                                        earlier->settings, error)
                : NULL;
}

void lane_reader_open(struct lane_reader *reader, struct lane lane)
{
    /* The flow has been read once, so it is whole. */
    *reader = (struct lane_reader){lane, flow_reader_new(lane.workload->events, NULL)};
}

static bool disables(const struct workload *workload, size_t node, const uint32_t *write)
{
    if (!workload->is_unit[node]) {
        return false;
    }
    return workload->is_armv7[node] ? write[0] == ETMCR && (write[1] & ETMCR_PROGRAMMING)
                                    : write[0] == TRCPRGCTLR && !(write[1] & ENABLE);
}

enum lane_step lane_reader_next(struct lane_reader *reader)
{
    struct flow_record record;

    reader->count = 0;
    while (flow_reader_next(reader->flow, &record, &reader->words, NULL)) {
        if (reader->lane.unit != ANY_UNIT && record.node != reader->lane.unit) {
            continue;
        }
        if (record.type == FLOW_WORDS && record.size > 0) {
            reader->count = record.size / sizeof(uint32_t);
            return LANE_WORDS;
        }
        if (record.type == FLOW_REGISTER_WRITE &&
            disables(reader->lane.workload, record.node, reader->words)) {
            return LANE_PAUSE;
        }
    }
    return LANE_END;
}

void lane_reader_close(struct lane_reader *reader)
{
    g_clear_pointer(&reader->flow, flow_reader_free);
}

size_t walk_event(struct walk *walk, const uint32_t *words, size_t count)
{
    struct cssim_event event;
    size_t length = cssim_event_unpack(words, count, &event);

    if (length == 0) {
        return count;
    }
    if (event.type == CSSIM_EVENT_EXCEPTION) {
        walk->position++;
        walk->interruptions++;
    }
    if (event.type == CSSIM_EVENT_EXCEPTION || event.type == CSSIM_EVENT_CONTEXT) {
        walk->level = event.context.level;
    }
    return length;
}
