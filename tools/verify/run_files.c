#include "verify/run_files.h"

#include "formats/flow_file.h"
#include "formats/frames.h"
#include "formats/symbols.h"

struct run_files *run_files_read(const char *path, GError **error)
{
    AUTO(run_files) run = g_new0(struct run_files, 1);

    bool is_whole = (run->stats = stats_read(path, error)) &&
                    stats_require_flow(run->stats, error) &&
                    (run->snapshot = snapshot_read(path, RUN_SNAPSHOT, error)) &&
                    (run->events = run_directory_read(path, FLOW_EVENTS, error)) &&
                    (run->marks = run_directory_read(path, FLOW_MARKS, error)) &&
                    (run->symbols = run_directory_read(path, FLOW_SYMBOLS, error));
    return is_whole ? g_steal_pointer(&run) : NULL;
}

void run_files_free(struct run_files *run)
{
    json_object_put(run->stats);
    g_clear_pointer(&run->snapshot, snapshot_free);
    g_bytes_unref(run->events);
    g_bytes_unref(run->marks);
    g_bytes_unref(run->symbols);
    g_free(run);
}

json_object *run_counters(const struct run_files *run, size_t index, GError **error)
{
    const char *name = run_source(run, index)->name;
    json_object *counters = stats_component(run->stats, name);

    if (!counters) {
        (void)fail(error, RUN_STATS " has no component named %s", name);
    }
    return counters;
}

bool run_has_wrapped(const struct run_files *run, size_t index)
{
    json_object *loss =
        stats_find(run->stats, "losses", "component", run_source(run, index)->buffer);
    return g_strcmp0(stats_string(loss, "cause"), "wrap") == 0;
}

uint64_t source_bytes_in(const struct trace_source *source, const uint8_t *buffer, size_t size)
{
    struct frame_count count = {source->ids.trace_id};

    if (source->is_raw) {
        return size;
    }
    frames_count(&count, buffer, size);
    return count.bytes;
}
