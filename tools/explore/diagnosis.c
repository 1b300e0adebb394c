#include "explore/diagnosis.h"

#include "tree/settings.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* A link that waits less than once in this many transfers is not being held back. */
    TRANSFERS_PER_STALL = 10,
    /* A node only passes stalls on if its output has at least this part of its input's. */
    STALLS_PASSED_ON = 4,
    MOST_LOSS_LINES = 4,
};

static json_object *busiest_link_from(json_object *stats, const char *name)
{
    json_object *busiest = NULL;

    for (size_t i = 0; i < json_count(stats, "links"); i++) {
        json_object *link = json_at(stats, "links", i);
        if (strcmp(json_text(link, "from"), name) == 0 &&
            stats_number(link, "bytes") > stats_number(busiest, "bytes")) {
            busiest = link;
        }
    }
    return busiest;
}

/* Follows the stalls downstream to the node where they begin: the source itself, if it has few. */
static const char *holder_of(json_object *stats, const char *source)
{
    json_object *link = busiest_link_from(stats, source);

    if (stats_number(link, "stall_cycles") * TRANSFERS_PER_STALL <=
        stats_number(link, "transfers")) {
        return source;
    }
    for (size_t steps = json_count(stats, "links"); steps > 0; steps--) {
        json_object *next = busiest_link_from(stats, json_text(link, "to"));
        if (stats_number(next, "stall_cycles") * STALLS_PASSED_ON <
            stats_number(link, "stall_cycles")) {
            break;
        }
        link = next;
    }
    return json_text(link, "to");
}

const char *diagnosis_bottleneck(json_object *stats)
{
    const char *worst = NULL;
    uint64_t most = 0;

    json_object_object_foreach(json_object_object_get(stats, "components"), name, component)
    {
        uint64_t harm =
            stats_number(component, "bytes_lost") + stats_number(component, "stall_cycles");
        if (harm > most) {
            most = harm;
            worst = name;
        }
    }
    return worst ? holder_of(stats, worst) : NULL;
}

static char *format_size(uint64_t bytes)
{
    return settings_format(&(struct cssim_setting){.unit = CSSIM_UNIT_BYTES}, bytes);
}

char *diagnosis_cause(json_object *stats, json_object *loss)
{
    const char *name = json_text(loss, "component");

    if (strcmp(json_text(loss, "cause"), "wrap") == 0) {
        g_autofree char *size =
            format_size(stats_number(stats_find(stats, "buffers", "name", name), "capacity"));
        return g_strdup_printf("its buffer of %s wrapped, and holds only the end", size);
    }
    const char *holder = holder_of(stats, name);
    const char *kind = json_text(stats_component(stats, holder), "kind");
    const char *why = "could take no more";
    if (strcmp(holder, name) == 0) {
        why = "made trace faster than its link carries it";
    } else if (strstr(kind, "funnel")) {
        why = "was serving its other inputs";
    } else if (strcmp(kind, "link") == 0) {
        why = "is too narrow or too slow";
    } else if (strcmp(kind, "ETR") == 0 || strcmp(kind, "TRBE") == 0) {
        why = "could not write to memory fast enough";
    }
    return g_strdup_printf("its FIFO overflowed %" PRIu64 " times, because %s %s",
                           stats_number(stats_component(stats, name), "overflows"), holder, why);
}

char *diagnosis_programming(const struct design *design)
{
    const struct sink_plan *plan = (const void *)design->sinks->data;
    g_autofree char *size = format_size(plan->buffer_size);
    g_autofree char *sink = g_strconcat(design_name(design, plan->node),
                                        design->sinks->len > 1 ? " and each other sink" : "", NULL);
    const char *stalling = design->stalls ? "stalling" : "no stalling";

    return plan->wraps
               ? g_strdup_printf("%s and a circular buffer of %s in %s", stalling, size, sink)
               : g_strdup_printf("%s and %s read out as it fills", stalling, sink);
}

void lines_add(json_object *lines, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (char *next = valid; *next; next++) {
        if (g_ascii_iscntrl(*next)) {
            *next = '?';
        }
    }
    json_append(lines, json_object_new_string(valid));
}

void lines_add_losses(json_object *lines, json_object *stats)
{
    size_t count = json_count(stats, "losses");
    uint64_t stalls = stats_number(stats, "stall_cycles");

    if (count == 0) {
        lines_add(lines, "nothing was lost of %" PRIu64 " bytes",
                  stats_number(stats, "trace_bytes"));
    }
    for (size_t i = 0; i < count; i++) {
        json_object *loss = json_at(stats, "losses", i);
        g_autofree char *cause = diagnosis_cause(stats, loss);
        if (i < MOST_LOSS_LINES || i == count - 1) {
            lines_add(lines, "%s lost %" PRIu64 " bytes: %s", json_text(loss, "component"),
                      stats_number(loss, "bytes"), cause);
        } else if (i == MOST_LOSS_LINES) {
            lines_add(lines, "%zu more lost trace too", count - 1 - MOST_LOSS_LINES);
        }
    }
    if (stalls > 0) {
        lines_add(lines, "tracing stalled the CPUs for %" PRIu64 " cycles; the bottleneck is %s",
                  stalls, diagnosis_bottleneck(stats));
    }
}

void lines_add_pairs(json_object *lines, json_object *pairs)
{
    lines_add(lines,
              "pairs of markers: %" PRIu64 " complete, %" PRIu64 " interrupted, %" PRIu64
              " interleaved, %" PRIu64 " incomplete",
              stats_number(pairs, "complete"), stats_number(pairs, "interrupted"),
              stats_number(pairs, "interleaved"), stats_number(pairs, "incomplete"));
    for (size_t i = 0; i < json_count(pairs, "reasons"); i++) {
        json_object *reason = json_at(pairs, "reasons", i);
        lines_add(lines, "  %" PRIu64 " incomplete because %s", stats_number(reason, "count"),
                  json_text(reason, "reason"));
    }
    if (stats_number(pairs, "complete") > 0) {
        lines_add(lines,
                  "a complete pair takes %.0f ns at least, %.0f ns at the median and %.0f ns at "
                  "most; these times follow the assumed CPU pace",
                  json_get_real(pairs, "min_ns"), json_get_real(pairs, "median_ns"),
                  json_get_real(pairs, "max_ns"));
    }
}

void lines_print(json_object *lines)
{
    for (size_t i = 0; i < stats_length(lines); i++) {
        puts(json_object_get_string(json_object_array_get_idx(lines, i)));
    }
}

void gaps_locate(struct lane lane, const GArray *gaps, size_t count,
                 void (*take)(void *context, const struct gap *gap, const char *function),
                 void *context)
{
    const struct gap *gap = (const void *)gaps->data;
    struct walk walk = {lane.workload};
    struct lane_reader reader;
    uint32_t last_block = 0;
    size_t done = 0;

    lane_reader_open(&reader, lane);
    while (done < count && lane_reader_next(&reader) != LANE_END) {
        for (size_t i = 0; i < reader.count;) {
            for (; done < count && gap[done].from <= walk.position; done++) {
                uint32_t owner = workload_owner(lane.workload, last_block);
                take(context, &gap[done], function_at(lane.workload->functions, owner)->name);
            }
            const struct cssim_block *block = workload_block(lane.workload, reader.words[i]);
            last_block = block ? reader.words[i] : last_block;
            walk.position += block ? block->instructions : 0;
            i += block ? 1 : walk_event(&walk, reader.words + i, reader.count - i);
        }
    }
    lane_reader_close(&reader);
}
