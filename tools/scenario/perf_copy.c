#include "scenario/perf_copy.h"

#include "formats/perf_writer.h"
#include "qemu/user/channel.h"

#include <string.h>

DEFINE_AUTO(perf_writer)

static bool add_buffer(struct perf_writer *perf, const struct trace_source *source, GBytes *trace,
                       bool has_wrapped, GError **error)
{
    gsize size;
    const void *bytes = g_bytes_get_data(trace, &size);
    struct perf_queue *queue = perf_writer_add_queue(perf, source, error);

    if (!queue || size == 0) {
        return queue != NULL;
    }
    perf_queue_record(queue, size, has_wrapped);
    return perf_queue_write(queue, bytes, size, error) && perf_queue_pad(queue, error);
}

static gboolean add_thread(void *id, void *unused, void *perf)
{
    (void)unused;
    perf_writer_thread(perf, GPOINTER_TO_UINT(id));
    return false;
}

static void add_code(struct perf_writer *perf, const GArray *dumps)
{
    for (guint i = 0; i < dumps->len; i++) {
        const struct code_dump *dump = &g_array_index(dumps, struct code_dump, i);
        g_autofree char *path = g_strdup_printf("/" RUN_SNAPSHOT "/code%u.bin", i);
        perf_writer_mapping(perf, dump->address, g_bytes_get_size(dump->bytes), 0, path, NULL);
    }
}

bool perf_copy_snapshot(const struct run_directory *run, json_object *stats, GTree *thread_ids,
                        GError **error)
{
    AUTO(snapshot) snapshot = snapshot_read(run_directory_draft(run), RUN_SNAPSHOT, error);
    if (!snapshot) {
        return false;
    }
    for (guint i = snapshot->sources->len; i-- > 0;) {
        if (g_array_index(snapshot->sources, struct trace_source, i).kind == CSSIM_KIND_STM) {
            snapshot_remove_source(snapshot, i);
        }
    }
    if (snapshot->sources->len == 0) {
        return true;
    }
    AUTO(perf_writer)
    perf = perf_writer_new(run, snapshot->sources, CHANNEL_GUEST_PID, "scenario", error);
    if (!perf) {
        return false;
    }
    perf_writer_thread(perf, CHANNEL_GUEST_PID);
    g_tree_foreach(thread_ids, add_thread, perf);
    add_code(perf, snapshot->dumps->pdata[0]);
    for (guint i = 0; i < snapshot->sources->len; i++) {
        const struct trace_source *source =
            &g_array_index(snapshot->sources, struct trace_source, i);
        GBytes *trace = snapshot->traces->pdata[i];
        if (!snapshot_is_first_in_buffer(snapshot->sources, i) ||
            (i > 0 && g_bytes_get_size(trace) == 0)) {
            continue;
        }
        if (!add_buffer(perf, source, trace,
                        stats_find(stats, "losses", "component", source->buffer) &&
                            strcmp(source->buffer, source->name) != 0,
                        error)) {
            return false;
        }
    }
    return perf_writer_finish(perf, error);
}
