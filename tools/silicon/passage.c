/* A capture does not say when its bytes were made, so the sources take turns at an even pace. */
#include "silicon/passage.h"

#include <string.h>

enum {
    EVENTS_IN_TURN = 64,
    FIRST_TRACE_ID = 0x10,
    ALL_LEVELS = 0x7,
    SPECULATION_DEPTH = 8,
};

struct recording *passage_begin(const struct trace_request *request, GError **error)
{
    AUTO(recording) r = recording_new(request, NULL, true, error);

    if (!r || !(r->run = run_directory_begin(request->output, error))) {
        return NULL;
    }
    r->ram = ram_new();
    const struct machine_options options = {NULL, ram_interface(r->ram), request->step,
                                            .attachments = &request->attachments};
    r->machine = machine_new(r->description, &options, error);
    return r->machine ? g_steal_pointer(&r) : NULL;
}

static bool check_unit(const struct recording *r, size_t index, const struct trace_source *source,
                       GError **error)
{
    if (index >= r->route.source_count) {
        return fail(error, "%s has no trace unit left for %s; give it more with --cpus",
                    r->description->name, source->name);
    }
    const struct cssim_node_config *unit =
        description_node(r->description, r->route.sources[index]);
    return unit->kind == source->kind ||
           fail(error, "%s is of the kind %s, and %s of %s is not; choose another platform",
                source->name, cssim_kind_describe(source->kind)->name, unit->name,
                r->description->name);
}

bool passage_adopt(struct recording *passage, size_t index, struct trace_source *source,
                   GError **error)
{
    if (!check_unit(passage, index, source, error)) {
        return false;
    }
    const size_t node = passage->route.sources[index];
    const struct cssim_fw_device device = machine_device(passage->machine, node);
    const struct cssim_node_config *sink =
        description_node(passage->description, passage->route.sinks[index]);
    const struct cssim_fw_trace_options options = {.trace_id = (uint8_t)(FIRST_TRACE_ID + index),
                                                   .excluded_levels = ALL_LEVELS,
                                                   .stall = true};

    if (!machine_check(passage->machine, node, cssim_fw_claim(device), error) ||
        !machine_check(passage->machine, node,
                       machine_driver(passage->machine, node)->configure(device, &options),
                       error)) {
        return false;
    }
    cssim_fw_release(device);
    struct trace_source unit = machine_describe_source(passage->machine, node);
    if (source->ids.idr[SPECULATION_DEPTH] != unit.ids.idr[SPECULATION_DEPTH]) {
        return fail(error,
                    "%s speculates to a depth of %u, and %s to %u; make them the same with --set",
                    source->name, source->ids.idr[SPECULATION_DEPTH], unit.name,
                    unit.ids.idr[SPECULATION_DEPTH]);
    }
    unit.ids.config = source->ids.config;
    unit.is_raw = sink->kind == CSSIM_KIND_TRBE;
    g_strlcpy(unit.core_type, source->core_type, sizeof(unit.core_type));
    g_strlcpy(unit.buffer, sink->name, sizeof(unit.buffer));
    *source = unit;
    return true;
}

/* Returns the bytes that it took. */
static size_t take_turn(struct capture *capture, size_t node, const uint8_t *bytes, size_t size)
{
    uint32_t words[EVENTS_IN_TURN * CSSIM_EVENT_MAX_WORDS];
    size_t count = 0;
    size_t done = 0;

    for (unsigned i = 0; i < EVENTS_IN_TURN && done < size; i++) {
        struct cssim_event event = {.type = CSSIM_EVENT_PACKETS,
                                    .packet_bytes =
                                        (uint8_t)MIN(size - done, sizeof(event.packets))};
        memcpy(event.packets, bytes + done, event.packet_bytes);
        count += cssim_event_pack(&event, words + count);
        done += event.packet_bytes;
    }
    capture_run(capture, node, words, count);
    return done;
}

static bool switch_unit(const struct recording *r, size_t index, bool on, GError **error)
{
    const size_t node = r->route.sources[index];
    const struct cssim_fw_source_driver *driver = machine_driver(r->machine, node);
    const struct cssim_fw_device device = machine_device(r->machine, node);
    enum cssim_fw_status status = on ? cssim_fw_claim(device) : CSSIM_FW_OK;
    bool started;

    if (status == CSSIM_FW_OK) {
        status = on ? driver->enable(device, false) : driver->disable(device, &started);
    }
    return machine_check(r->machine, node, status, error) &&
           (!cssim_platform_counter(r->machine->platform, node, "overflows") ||
            fail(error, "%s cannot stall, and its path is too slow to take the packets",
                 description_node(r->description, node)->name));
}

/* Sends the sources that share the sink of the `first`. */
static bool fill_sink(struct recording *r, const struct snapshot *snapshot, guint first,
                      GPtrArray *captures, GError **error)
{
    const GArray *sources = snapshot->sources;
    struct trace_file *file =
        trace_files_add(r->files, &g_array_index(sources, struct trace_source, first), error);
    struct capture *capture =
        file ? capture_start(r->machine, r->ram, &r->plans[first], file, error) : NULL;
    g_autofree size_t *sent = g_new0(size_t, sources->len);
    bool is_sound = capture != NULL;

    if (capture) {
        g_ptr_array_add(captures, capture);
    }
    for (bool has_more = true; is_sound && has_more;) {
        has_more = false;
        for (guint i = first; is_sound && i < sources->len; i++) {
            gsize size;
            const uint8_t *bytes = g_bytes_get_data(snapshot->traces->pdata[i], &size);
            if (r->route.sinks[i] != r->route.sinks[first] || sent[i] == size) {
                continue;
            }
            is_sound = sent[i] > 0 || switch_unit(r, i, true, error);
            sent[i] += take_turn(capture, r->route.sources[i], bytes + sent[i], size - sent[i]);
            is_sound = is_sound && (sent[i] < size || switch_unit(r, i, false, error));
            has_more = true;
        }
    }
    return is_sound && capture_finish(capture, error);
}

json_object *passage_send(struct recording *passage, struct snapshot *snapshot, GError **error)
{
    struct recording *r = passage;
    g_autoptr(GPtrArray) captures = g_ptr_array_new_with_free_func((GDestroyNotify)capture_free);
    struct perf_writer *perf =
        perf_writer_new(r->run, snapshot->sources, CHANNEL_GUEST_PID, "snapshot", error);

    if (!perf) {
        return NULL;
    }
    r->files = trace_files_new(r->run, perf);
    perf_writer_thread(perf, CHANNEL_GUEST_PID);
    bool is_sound = route_open(&r->route, r->machine, error);
    for (guint i = 0; is_sound && i < snapshot->sources->len; i++) {
        is_sound = !snapshot_is_first_in_buffer(snapshot->sources, i) ||
                   fill_sink(r, snapshot, i, captures, error);
    }
    if (!is_sound || !attachments_check(r->machine->attachments, true, error) ||
        !trace_files_finish(r->files, error)) {
        return NULL;
    }
    json_object *stats = stats_new(STATS_MADE_FROM_SNAPSHOT, r->description, r->machine->platform);
    recording_describe_captures(captures, stats);
    return stats;
}
