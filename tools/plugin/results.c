#include "plugin/results.h"

#include "formats/stats.h"

enum {
    TRCCONFIGR_RETURN_STACK = 1 << 12
};

bool results_add_trace(struct results *results, const struct machine *machine, size_t node,
                       const uint8_t *data, size_t size, GError **error)
{
    if (!results->traces[node]) {
        g_autofree char *path =
            snapshot_buffer_path(description_node(machine->description, node)->name);
        results->traces[node] = run_directory_create(results->run, path, error);
    }
    return results->traces[node] &&
           run_directory_write(results->run, results->traces[node], data, size, error);
}

bool results_finish(struct results *results, struct machine *machine,
                    const struct plugin_totals *totals, GError **error)
{
    const struct description *description = machine->description;
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(struct trace_source));

    /* A unit that is still on holds atoms. */
    for (size_t cpu = 0; cpu < description_count(description, CSSIM_KIND_CPU); cpu++) {
        cssim_platform_trace_barrier(machine->platform, cpu);
    }
    g_autoptr(json_object) stats = stats_new("boot", description, machine->platform);
    stats_set_number(stats, "qemu_instructions", totals->instructions);
    stats_set_number(stats, "trapped_instructions", totals->trapped);
    for (size_t node = 0; node < description->nodes->len; node++) {
        if (!results->traces[node]) {
            continue;
        }
        struct trace_source source = machine_describe_source(machine, node);
        source.is_raw = true;
        /* Sessions differ, and a decoder that keeps a return stack can follow either kind. */
        source.ids.config |= source_is_armv7(&source) ? 0 : TRCCONFIGR_RETURN_STACK;
        g_strlcpy(source.buffer, source.name, sizeof(source.buffer));
        g_array_append_val(sources, source);
        stats_add_buffer(stats, source.name, true,
                         cssim_platform_counter(machine->platform, node, "bytes_written"));
        if (!run_directory_close(results->run, &results->traces[node], error)) {
            return false;
        }
    }
    return snapshot_write(results->run, sources, machine->code, false, error) &&
           flow_writer_finish(machine->flow, error) && stats_write(results->run, stats, error);
}
