#include "formats/summary.h"

#include "formats/fault_stats.h"
#include "formats/stm_stats.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_NAMES = 4
};

static void print_loss(json_object *stats, json_object *loss)
{
    const char *component = stats_string(loss, "component");
    uint64_t bytes = stats_number(loss, "bytes");

    if (strcmp(stats_string(loss, "cause"), "wrap") == 0) {
        say("lost %" PRIu64 " bytes in %s: its buffer of %" PRIu64
            " bytes wrapped, and holds only the end of the trace",
            bytes, component,
            stats_number(stats_find(stats, "buffers", "name", component), "capacity"));
    } else {
        say("lost %" PRIu64 " bytes in %s: its FIFO overflowed %" PRIu64
            " times, because trace came faster than the path took it",
            bytes, component, stats_number(stats_component(stats, component), "overflows"));
    }
}

static char *name_buffers(json_object *buffers)
{
    size_t count = stats_length(buffers);
    GString *names = g_string_new(count ? "" : "no trace unit");

    for (size_t i = 0; i < MIN(count, MOST_NAMES); i++) {
        g_string_append_printf(names, "%s%s", i ? ", " : "",
                               stats_string(json_object_array_get_idx(buffers, i), "name"));
    }
    if (count > MOST_NAMES) {
        g_string_append_printf(names, " and %zu more", count - MOST_NAMES);
    }
    return g_string_free(names, false);
}

static void print_sink(const char *run_name, json_object *sink)
{
    const char *name = stats_string(sink, "name");

    say("%s holds %s%" PRIu64 " bytes: %s/" RUN_SINKS "/%s/" RUN_SNAPSHOT, name,
        json_object_get_boolean(json_object_object_get(sink, "wrapped")) ? "only its last " : "",
        stats_number(sink, "bytes"), run_name, name);
}

void summary_print(const char *run_name, json_object *stats)
{
    json_object *losses = json_object_object_get(stats, "losses");
    json_object *sinks = json_object_object_get(stats, STATS_SINKS);
    json_object *notes = json_object_object_get(stats, "notes");
    g_autofree char *faults = fault_stats_effective(stats, NULL);
    /* What a guest's driver keeps of the trace is its own affair. */
    bool holds_all = !stats_is_boot(stats) && !faults && !stm_stats_has_drops(stats);
    g_autofree char *places = name_buffers(json_object_object_get(stats, "buffers"));
    uint64_t stalls = stats_number(stats, "stall_cycles");

    say("%s: %" PRIu64 " instructions in %" PRIu64 " cycles, %" PRIu64 " bytes of trace from %s%s",
        run_name, stats_number(stats, "instructions"), stats_number(stats, "cycles"),
        stats_number(stats, "trace_bytes"), places,
        stats_length(losses) || !holds_all ? "" : ", none lost");
    for (size_t i = 0; i < stats_length(sinks); i++) {
        print_sink(run_name, json_object_array_get_idx(sinks, i));
    }
    if (stalls) {
        say("tracing stalled the CPU for %" PRIu64 " cycles (%.2f%%)", stalls,
            100.0 * (double)stalls / (double)stats_number(stats, "cycles"));
    }
    for (size_t i = 0; i < stats_length(losses); i++) {
        print_loss(stats, json_object_array_get_idx(losses, i));
    }
    for (size_t i = 0; i < stats_length(notes); i++) {
        say("%s", json_object_get_string(json_object_array_get_idx(notes, i)));
    }
}
