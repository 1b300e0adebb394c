#include "verify/verifier.h"

#include "formats/perf_reader.h"
#include "formats/stats.h"
#include "formats/symbols.h"

#include <inttypes.h>
#include <string.h>

struct verifier {
    json_object *stats;
    struct snapshot *snapshot;
    GBytes *events;
    GBytes *marks;
    GBytes *symbols;
    GBytes *perf_data;
    GArray *fragments;
    struct tally *tally;
    char *difference;
};

static void verifier_free(struct verifier *verifier)
{
    json_object_put(verifier->stats);
    g_clear_pointer(&verifier->snapshot, snapshot_free);
    g_bytes_unref(verifier->events);
    g_bytes_unref(verifier->marks);
    g_bytes_unref(verifier->symbols);
    g_bytes_unref(verifier->perf_data);
    g_clear_pointer(&verifier->fragments, g_array_unref);
    g_free(verifier->difference);
    g_free(verifier);
}
DEFINE_AUTO(verifier)

static bool load(struct verifier *v, const char *path, GError **error)
{
    return (v->stats = stats_read(path, error)) && (v->snapshot = snapshot_read(path, error)) &&
           (v->events = run_directory_read(path, FLOW_EVENTS, error)) &&
           (v->marks = run_directory_read(path, FLOW_MARKS, error)) &&
           (v->symbols = run_directory_read(path, FLOW_SYMBOLS, error)) &&
           (v->perf_data = run_directory_read(path, RUN_PERF_DATA, error)) &&
           (v->fragments = perf_read_fragments(v->perf_data, error));
}

static bool has_wrapped(json_object *stats)
{
    json_object *losses = json_object_object_get(stats, "losses");

    for (size_t i = 0; i < stats_length(losses); i++) {
        if (g_strcmp0(stats_string(json_object_array_get_idx(losses, i), "cause"), "wrap") == 0) {
            return true;
        }
    }
    return false;
}

/* The decode used the flow's code. Other decoders will use the snapshot's. */
static char *compare_code(const struct verifier *v, const struct code_image *ran)
{
    static const struct code_page empty;
    g_autoptr(GPtrArray) pages = code_image_pages(ran);

    for (guint i = 0; i < pages->len; i++) {
        const struct code_page *page = pages->pdata[i];
        const struct code_page *stored = code_image_page(v->snapshot->code, page->address);
        for (size_t at = 0; at < CODE_PAGE_BYTES; at += CSSIM_A64_INSTRUCTION_BYTES) {
            if (memcmp(page->bytes + at, (stored ? stored : &empty)->bytes + at,
                       CSSIM_A64_INSTRUCTION_BYTES) != 0) {
                g_autofree char *place = symbols_describe(v->symbols, page->address + at);
                return g_strdup_printf("the snapshot's code differs from what ran at %s", place);
            }
        }
    }
    return NULL;
}

static bool verify_source(struct verifier *v, const struct trace_source *source, GError **error)
{
    json_object *counters = stats_component(v->stats, source->name);

    if (!counters) {
        return fail(error, RUN_STATS " has no component named %s", source->name);
    }
    AUTO(expectation)
    expectation = expectation_new(v->events, stats_number(counters, "node"), error);
    struct comparison_input input = {
        .source = source,
        .expectation = expectation,
        .frames = v->snapshot->trace,
        .marks = v->marks,
        .symbols = v->symbols,
        .sink_wrapped = has_wrapped(v->stats),
        .bytes_written = stats_number(counters, "bytes_written"),
        .overflows = stats_number(counters, "overflows"),
    };
    if (!expectation || !compare_source(&input, v->tally, &v->difference, error)) {
        return false;
    }
    if (!v->difference) {
        v->difference = compare_code(v, expectation->first_code);
    }
    return true;
}

/* This also covers the bytes that no decode depends on, such as padding. */
static char *compare_perf_data(const struct verifier *v)
{
    gsize size;
    const uint8_t *trace = g_bytes_get_data(v->snapshot->trace, &size);
    uint64_t offset = 0;

    for (guint i = 0; i < v->fragments->len; i++) {
        const struct perf_fragment *fragment =
            &g_array_index(v->fragments, struct perf_fragment, i);
        uint64_t same = 0;
        while (same < fragment->size && offset + same < size &&
               fragment->bytes[same] == trace[offset + same]) {
            same++;
        }
        offset += same;
        if (same < fragment->size) {
            size = SIZE_MAX;
            break;
        }
    }
    return offset == size ? NULL
                          : g_strdup_printf("the trace in " RUN_PERF_DATA " and in " SNAPSHOT_TRACE
                                            " differs at byte %" PRIu64,
                                            offset);
}

static char *compare_totals(const struct verifier *v)
{
    uint64_t instructions = stats_number(v->stats, "instructions");
    uint64_t trace_bytes = stats_number(v->stats, "trace_bytes");

    if (v->tally->run != instructions) {
        return g_strdup_printf("the snapshot's CPUs ran %" PRIu64 " instructions, and " RUN_STATS
                               " counts %" PRIu64,
                               v->tally->run, instructions);
    }
    if (g_bytes_get_size(v->snapshot->trace) != trace_bytes) {
        return g_strdup_printf(SNAPSHOT_TRACE " has %zu bytes, and " RUN_STATS " counts %" PRIu64,
                               g_bytes_get_size(v->snapshot->trace), trace_bytes);
    }
    if (v->tally->compared == 0) {
        return g_strdup_printf("no instruction could be compared: of %" PRIu64 " run, %" PRIu64
                               " were filtered and %" PRIu64 " lost",
                               v->tally->run, v->tally->filtered, v->tally->lost);
    }
    return NULL;
}

bool verify_run(const char *path, struct tally *tally, char **difference, GError **error)
{
    AUTO(verifier) v = g_new0(struct verifier, 1);

    *tally = (struct tally){0};
    v->tally = tally;
    if (!load(v, path, error)) {
        return false;
    }
    for (guint i = 0; !v->difference && i < v->snapshot->sources->len; i++) {
        if (!verify_source(v, &g_array_index(v->snapshot->sources, struct trace_source, i),
                           error)) {
            return false;
        }
    }
    if (!v->difference && !(v->difference = compare_totals(v))) {
        v->difference = compare_perf_data(v);
    }
    *difference = g_steal_pointer(&v->difference);
    return true;
}
