#include "plugin/results.h"

#include "cssim/trace_port.h"
#include "formats/stats.h"
#include "machine/stimulus.h"

enum {
    TRCCONFIGR_RETURN_STACK = 1 << 12,
    PORT_READ_BYTES = 4096,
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

bool results_read_ports(struct results *results, const struct machine *machine, GError **error)
{
    uint8_t bytes[PORT_READ_BYTES];

    for (size_t i = 0, size; i < results->port_count; i++) {
        size_t node = results->ports[i].node;
        FILE **file = &results->ports[i].file;
        while ((size = cssim_trace_port_read(machine->platform, node, bytes, sizeof(bytes))) > 0) {
            g_autofree char *name =
                g_strconcat(description_node(machine->description, node)->name, ".port", NULL);
            if (!(*file || (*file = run_directory_create(results->run, name, error))) ||
                !run_directory_write(results->run, *file, bytes, size, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool close_ports(struct results *results, const struct machine *machine, GError **error)
{
    bool written = results_read_ports(results, machine, error);

    for (size_t i = 0; written && i < results->port_count; i++) {
        written = !results->ports[i].file ||
                  run_directory_close(results->run, &results->ports[i].file, error);
    }
    return written;
}

static struct trace_source describe_source(const struct machine *machine, size_t node)
{
    if (description_node(machine->description, node)->kind == CSSIM_KIND_STM) {
        return machine_describe_stm(machine, node);
    }
    struct trace_source source = machine_describe_source(machine, node);
    /* Sessions differ, and a decoder that keeps a return stack can follow either kind. */
    source.ids.config |= source_is_armv7(&source) ? 0 : TRCCONFIGR_RETURN_STACK;
    return source;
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
    /* An STM that is still on may hold half a byte. */
    for (size_t node = 0; node < description->nodes->len; node++) {
        cssim_stm_flush(machine->platform, node);
    }
    g_autoptr(json_object) stats =
        stats_new(results->sinks ? STATS_MADE_BY_FIRMWARE : "boot", description, machine->platform);
    stats_set_number(stats, "qemu_instructions", totals->instructions);
    stats_set_number(stats, "trapped_instructions", totals->trapped);
    for (size_t node = 0; node < description->nodes->len; node++) {
        if (!results->traces[node]) {
            continue;
        }
        struct trace_source source = describe_source(machine, node);
        source.is_raw = true;
        g_strlcpy(source.buffer, source.name, sizeof(source.buffer));
        g_array_append_val(sources, source);
        stats_add_buffer(stats, source.name, true,
                         cssim_platform_counter(machine->platform, node, "bytes_written"));
        if (!run_directory_close(results->run, &results->traces[node], error)) {
            return false;
        }
    }
    return close_ports(results, machine, error) &&
           (!results->sinks ||
            sinks_write(results->sinks, machine, sources, results->run, stats, error)) &&
           snapshot_write(results->run, sources, machine->code, false, error) &&
           flow_writer_finish(machine->flow, error) && stats_write(results->run, stats, error);
}
