#include "record/recording.h"

#include "formats/fault_stats.h"
#include "formats/summary.h"
#include "formats/symbols.h"
#include "record/filter_spec.h"
#include "record/provenance.h"

#include <string.h>

enum {
    ALL_LEVELS_BUT_EL0 = 0x6
};

static bool plan_sinks(struct recording *r, uint64_t wrap_size, GError **error)
{
    for (size_t i = 0; i < r->route.source_count; i++) {
        if (!sink_plan_make(r->description, r->route.sinks[i], *r->event.sink, wrap_size,
                            r->request->software_fifo, &r->plans[i], error)) {
            return false;
        }
    }
    return true;
}

static bool traces_data(const struct recording *r)
{
    return r->event.data_addresses || r->event.data_values;
}

static bool plan_content(struct recording *r, GError **error)
{
    if (r->request->data_range && !traces_data(r)) {
        return fail(error,
                    "--data-range needs data trace; add -e cs_etm/data_addresses,data_values/u");
    }
    for (size_t i = 0; i < r->route.source_count; i++) {
        const struct cssim_node_config *unit =
            description_node(r->description, r->route.sources[i]);
        if (node_is_armv7(unit) && !r->content.is_aarch32) {
            return fail(
                error,
                "%s of %s traces only 32-bit code, and the program is arm64; use -p etm4 or -p ete",
                unit->name, r->description->name);
        }
        if (unit->kind == CSSIM_KIND_ETM3) {
            r->content.detail = traces_data(r) ? DETAIL_ACCESSES : DETAIL_CONDITIONS;
        } else if (traces_data(r)) {
            return fail(error,
                        "-e %s: only an ETMv3 has data trace, and %s of %s is none; use -p etm3, "
                        "or another -e",
                        r->request->event, unit->name, r->description->name);
        }
    }
    return true;
}

struct recording *recording_new(const struct trace_request *request, GBytes *tree, bool is_aarch32,
                                GError **error)
{
    AUTO(recording) r = g_new0(struct recording, 1);
    uint64_t wrap_size = 0;

    r->request = request;
    r->content = (struct flow_content){is_aarch32, DETAIL_BLOCKS};
    bool is_sound =
        attachment_request_check(&request->attachments, request->output, error) &&
        event_spec_parse(request->event, &r->event, error) &&
        (!request->buffer_size || buffer_size_parse(request->buffer_size, &wrap_size, error)) &&
        (r->description = description_load_tree(request->platform, tree, request->cpus,
                                                request->settings, error)) &&
        route_find(r->description, r->event.sink, &r->route, error) && plan_content(r, error) &&
        plan_sinks(r, wrap_size, error);
    return is_sound ? g_steal_pointer(&r) : NULL;
}

void recording_free(struct recording *recording)
{
    if (recording->machine && !recording->has_summary) {
        fault_stats_say(recording->machine->platform);
    }
    g_clear_pointer(&recording->files, trace_files_free);
    g_clear_pointer(&recording->scheduler, scheduler_free);
    g_clear_pointer(&recording->code, code_map_free);
    g_clear_pointer(&recording->machine, machine_free);
    g_clear_pointer(&recording->ram, ram_free);
    g_clear_pointer(&recording->run, run_directory_free);
    g_clear_pointer(&recording->filters, g_array_unref);
    g_clear_pointer(&recording->data_ranges, g_array_unref);
    g_clear_pointer(&recording->description, description_free);
    g_free(recording);
}

static const struct filter_spec *data_range(const struct recording *r)
{
    return traces_data(r) && r->data_ranges->len ? (const void *)r->data_ranges->data : NULL;
}

/* A filter matches nothing until its file is mapped. */
static struct cssim_fw_trace_options trace_options(const struct recording *r)
{
    const struct event_spec *event = &r->event;
    const struct filter_spec *range = data_range(r);
    struct cssim_fw_trace_options options = {
        .excluded_levels = ALL_LEVELS_BUT_EL0,
        .context_id = event->contextid,
        .timestamps = event->timestamp,
        .cycle_threshold = (uint16_t)(event->cycacc ? event->cc_threshold : 0),
        .sync_period = (uint8_t)event->sync_period,
        .stall = event->stall == EVENT_STALL_IF_LOSSLESS ? !r->plans[0].wraps : event->stall,
        .return_stack = event->retstack,
        .branch_broadcast = event->branch_broadcast,
        .q_elements = event->q_elements,
        .filter_count = r->filters->len,
        .data_addresses = event->data_addresses,
        .data_values = event->data_values,
        .has_data_range = range != NULL,
        .data_first = UINT32_MAX,
        .data_last = UINT32_MAX,
    };

    if (range && !*range->path) {
        options.data_first = (uint32_t)range->file_offset;
        options.data_last = (uint32_t)MIN(range->file_offset + range->size - 1, UINT32_MAX);
    }

    for (guint i = 0; i < r->filters->len; i++) {
        options.filters[i] = (struct cssim_fw_filter){
            g_array_index(r->filters, struct filter_spec, i).type, UINT64_MAX, UINT64_MAX};
    }
    return options;
}

bool recording_start(struct recording *recording, const char *name, GError **error)
{
    struct recording *r = recording;
    struct perf_writer *perf;

    r->ram = ram_new();
    r->run = run_directory_begin(r->request->output, error);
    const struct cssim_fw_trace_options options = trace_options(r);
    const struct machine_options machine = {r->run, ram_interface(r->ram), r->request->step,
                                            .attachments = &r->request->attachments,
                                            .host = r->request->host};
    if (!r->run || !(r->machine = machine_new(r->description, &machine, error)) ||
        !(r->scheduler = scheduler_new(r->machine, r->ram, &r->route, r->plans, &options, error)) ||
        !(perf = perf_writer_new(r->run, r->scheduler->sources, CHANNEL_GUEST_PID, name, error))) {
        return false;
    }
    r->scheduler->is_aarch32 = r->content.is_aarch32;
    r->code = code_map_new(r->machine);
    r->scheduler->files = r->files = trace_files_new(r->run, perf);
    return route_open(&r->route, r->machine, error);
}

bool recording_add_mapping(struct recording *recording, uint64_t address, uint64_t size,
                           uint64_t file_offset, const char *path, GError **error)
{
    code_map_add_mapping(recording->code, address, size, file_offset, path);
    for (guint i = 0; i < recording->filters->len; i++) {
        const struct filter_spec *filter =
            &g_array_index(recording->filters, struct filter_spec, i);
        uint64_t first = address - file_offset + filter->file_offset;
        if (strcmp(path, filter->path) != 0) {
            continue;
        }
        recording->filters_placed |= 1U << i;
        if (!scheduler_move_filter(recording->scheduler, i, first, first + filter->size - 1,
                                   error)) {
            return false;
        }
    }
    const struct filter_spec *range = data_range(recording);
    if (range && *path && strcmp(path, range->path) == 0) {
        uint32_t first = (uint32_t)(address - file_offset + range->file_offset);
        if (!scheduler_move_data_range(recording->scheduler, first,
                                       first + (uint32_t)range->size - 1, error)) {
            return false;
        }
    }
    /* After any interrupt that moving a filter took, which a replay must meet first. */
    flow_writer_mapping(recording->machine->flow, address, (struct flow_mapping){size, file_offset},
                        path);
    return true;
}

bool recording_check(struct recording *recording, GError **error)
{
    return attachments_check(recording->machine->attachments, false, error) &&
           flow_writer_check(recording->machine->flow, error) &&
           trace_files_check(recording->files, error);
}

bool recording_has_sound_flow(const struct recording *recording)
{
    for (size_t i = 0; i < recording->route.source_count; i++) {
        if (cssim_platform_counter(recording->machine->platform, recording->route.sources[i],
                                   "bad_flows")) {
            return false;
        }
    }
    return true;
}

static void add_notes(const struct recording *r, const struct program_outcome *outcome,
                      GPtrArray *notes)
{
    uint32_t threads = r->scheduler->thread_count;

    if (outcome->signal) {
        g_ptr_array_add(notes, g_strdup_printf("the program was ended by signal %d (%s)",
                                               outcome->signal, strsignal(outcome->signal)));
    }
    if (threads > 1) {
        g_ptr_array_add(
            notes,
            g_strdup_printf("%u threads took turns, in an order that does not repeat%s", threads,
                            r->event.contextid ? "" : "; without contextid perf sees them as one"));
    }
    if (outcome->forks) {
        g_ptr_array_add(notes, g_strdup_printf("the program forked %u child process%s, not traced",
                                               outcome->forks, outcome->forks == 1 ? "" : "es"));
    }
    if (outcome->executed_path) {
        g_ptr_array_add(notes, g_strdup_printf("the trace ends where the program executed %s",
                                               outcome->executed_path));
    }
    if (data_range(r) && *data_range(r)->path && r->scheduler->options.data_first == UINT32_MAX) {
        g_ptr_array_add(notes,
                        g_strdup_printf("the data range matched nothing: no code ran from %s",
                                        data_range(r)->path));
    }
    for (guint i = 0; i < r->filters->len; i++) {
        if (!(r->filters_placed & 1U << i)) {
            g_ptr_array_add(notes,
                            g_strdup_printf("a filter matched nothing: no code ran from %s",
                                            g_array_index(r->filters, struct filter_spec, i).path));
        }
    }
}

void recording_describe_captures(const GPtrArray *captures, json_object *stats)
{
    for (guint i = 0; i < captures->len; i++) {
        const struct capture *capture = captures->pdata[i];
        const struct trace_source *source = &capture->file->first_source;
        stats_set_number(
            stats_add_buffer(stats, source->buffer, source->is_raw, capture->file->size),
            "capacity", capture->sink.plan.buffer_size);
        stats_add_loss(stats, source->buffer, "wrap", capture->overwritten);
    }
}

static json_object *describe_run(const struct recording *r, const struct program_outcome *outcome,
                                 const GPtrArray *notes)
{
    json_object *stats = stats_new("record", r->description, r->machine->platform);

    recording_describe_captures(r->scheduler->captures, stats);
    stats_set_number(stats, "threads", r->scheduler->thread_count);
    provenance_write(stats, r, outcome);
    for (guint i = 0; i < notes->len; i++) {
        stats_add_note(stats, notes->pdata[i]);
    }
    return stats;
}

/* The snapshot lists only the CPUs that ran. */
static void drop_unused_sources(const struct recording *r)
{
    GArray *sources = r->scheduler->sources;

    for (guint i = sources->len; i-- > 0;) {
        if (!cssim_platform_counter(r->machine->platform, r->route.sources[i], "bytes_written")) {
            g_array_remove_index(sources, i);
        }
    }
}

bool recording_finish(struct recording *recording, const struct program_outcome *outcome,
                      const char *symbols, GError **error)
{
    struct recording *r = recording;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);

    add_notes(r, outcome, notes);
    /* What a user's component did wrong is the cause of any other failure. */
    g_autoptr(GError) failure = NULL;
    bool has_finished = scheduler_finish(r->scheduler, &failure);
    if (!attachments_check(r->machine->attachments, has_finished, error)) {
        return false;
    }
    if (!has_finished) {
        return fail(error, "%s", failure->message);
    }
    g_autofree char *found_symbols = code_map_finish(r->code, r->files->perf, notes);
    if (!run_directory_put(r->run, FLOW_SYMBOLS, symbols ? symbols : found_symbols, error) ||
        !run_directory_put_bytes(r->run, FLOW_PLATFORM, r->description->tree, error)) {
        return false;
    }
    drop_unused_sources(r);
    g_autoptr(json_object) stats = describe_run(r, outcome, notes);
    if (!snapshot_write(r->run, r->scheduler->sources, r->machine->code, true, error) ||
        !trace_files_finish(r->files, error) || !flow_writer_finish(r->machine->flow, error) ||
        !stats_write(r->run, stats, error) || !run_directory_commit(r->run, error)) {
        return false;
    }
    summary_print(r->request->output, stats);
    r->has_summary = true;
    return true;
}
