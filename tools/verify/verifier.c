#include "verify/verifier.h"

#include "formats/frames.h"
#include "formats/perf_padding.h"
#include "formats/perf_reader.h"
#include "formats/symbols.h"
#include "support/mapped.h"
#include "verify/parts.h"
#include "verify/run_files.h"
#include "verify/stm_comparison.h"

#include <inttypes.h>
#include <string.h>

enum {
    COMPARED_BYTES = 64 << 10
};

struct verifier {
    struct run_files *run;
    GBytes *perf_data;
    GArray *fragments;
    struct origin *origins; /* one for each source, if a capture is being checked */
    guint jobs;
    struct tally *tally;
    char *difference;
};

static void verifier_free(struct verifier *verifier)
{
    for (guint i = 0; verifier->origins && i < verifier->run->snapshot->sources->len; i++) {
        g_array_unref(verifier->origins[i].pieces);
    }
    g_free(verifier->origins);
    g_clear_pointer(&verifier->run, run_files_free);
    g_bytes_unref(verifier->perf_data);
    g_clear_pointer(&verifier->fragments, g_array_unref);
    g_free(verifier->difference);
    g_free(verifier);
}
DEFINE_AUTO(verifier)

static bool has_perf_data(const struct verifier *v)
{
    bool traces_a_cpu = false;

    for (guint i = 0; i < v->run->snapshot->sources->len; i++) {
        traces_a_cpu |= run_source(v->run, i)->kind != CSSIM_KIND_STM;
    }
    return traces_a_cpu && !stats_is_boot(v->run->stats);
}

static bool load(struct verifier *v, const char *path, GError **error)
{
    return (v->run = run_files_read(path, error)) &&
           (!has_perf_data(v) || ((v->perf_data = run_directory_read(path, RUN_PERF_DATA, error)) &&
                                  (v->fragments = perf_read_fragments(v->perf_data, error))));
}

static bool locate(struct verifier *v, struct capture_file captured, GError **error)
{
    guint count = v->run->snapshot->sources->len;

    if (!stats_is_boot(v->run->stats)) {
        return fail(error, "--trace needs a run of 'cssim boot -o'; this one holds its own trace");
    }
    g_autoptr(GMappedFile) file = g_mapped_file_new(captured.path, false, error);
    if (!file) {
        return false;
    }
    v->origins = g_new(struct origin, count + 1);
    for (guint i = 0; i < count; i++) {
        const char *name = run_source(v->run, i)->name;
        GBytes *trace = v->run->snapshot->traces->pdata[i];
        v->origins[i] = (struct origin){name,
                                        stats_number(stats_component(v->run->stats, name), "node"),
                                        g_bytes_get_data(trace, NULL),
                                        g_bytes_get_size(trace),
                                        g_array_new(false, false, sizeof(struct piece)),
                                        decoder_sync_bytes(run_source(v->run, i)),
                                        run_source(v->run, i)->ids.trace_id};
    }
    g_autoptr(GBytes) capture = g_mapped_file_get_bytes(file);
    if (!locate_capture(capture, captured.is_raw, v->run->marks, v->origins, count, &v->difference,
                        error)) {
        g_prefix_error(error, "%s: ", captured.path);
        return false;
    }
    return true;
}

/* The decode used the flow's code. Other decoders will use the snapshot's, which after a boot lacks
 * the pages that changed. */
static char *compare_code(const struct verifier *v, const GArray *dumps,
                          const struct code_image *ran)
{
    static const struct code_page empty;
    g_autoptr(GPtrArray) pages = code_image_pages(ran);
    AUTO(code_image) code = code_image_new();

    for (guint i = 0; i < dumps->len; i++) {
        const struct code_dump *dump = &g_array_index(dumps, struct code_dump, i);
        code_image_add(code, dump->address, g_bytes_get_data(dump->bytes, NULL),
                       g_bytes_get_size(dump->bytes) / 4 * 4, true);
    }
    for (guint i = 0; i < pages->len; i++) {
        const struct code_page *page = pages->pdata[i];
        const struct code_page *stored = code_image_page(code, page->address);
        for (size_t at = 0; (stored || !stats_is_boot(v->run->stats)) && at < CODE_PAGE_BYTES;
             at += CSSIM_A64_INSTRUCTION_BYTES) {
            if (memcmp(page->bytes + at, (stored ? stored : &empty)->bytes + at,
                       CSSIM_A64_INSTRUCTION_BYTES) != 0) {
                g_autofree char *place = symbols_describe(v->run->symbols, page->address + at);
                return g_strdup_printf("the snapshot's code differs from what ran at %s", place);
            }
        }
    }
    return NULL;
}

struct code_check {
    const struct verifier *verifier;
    const GArray *dumps;
};

static bool accepts_code(void *context, const struct code_image *ran)
{
    const struct code_check *check = context;
    g_autofree char *difference = compare_code(check->verifier, check->dumps, ran);

    return !difference;
}

static bool verify_source(struct verifier *v, size_t index, GError **error)
{
    const struct trace_source *source = run_source(v->run, index);
    json_object *counters = run_counters(v->run, index, error);

    if (!counters) {
        return false;
    }
    struct comparison_input input = {
        .source = source,
        .events = v->run->events,
        .buffer = v->run->snapshot->traces->pdata[index],
        .pieces = v->origins ? v->origins[index].pieces : NULL,
        .marks = v->run->marks,
        .symbols = v->run->symbols,
        .sink_wrapped = run_has_wrapped(v->run, index),
        .bytes_written = stats_number(counters, "bytes_written"),
        .overflows = stats_number(counters, "overflows"),
    };
    if (source->kind == CSSIM_KIND_STM) {
        return compare_stm(&input, v->run->stats, &v->tally->messages, &v->difference, error);
    }
    AUTO(expectation)
    expectation = expectation_new(v->run->events, stats_number(counters, "node"), source, error);
    input.expectation = expectation;
    struct code_check code = {v, v->run->snapshot->dumps->pdata[index]};
    if (expectation &&
        parts_match(&input, &(struct parts_request){v->jobs, accepts_code, &code}, v->tally)) {
        return true;
    }
    if (!expectation || !compare_source(&input, v->tally, &v->difference, error)) {
        return false;
    }
    if (!v->difference) {
        v->difference = compare_code(v, code.dumps, expectation->first_code);
    }
    return true;
}

static bool is_in_buffer(const struct perf_fragment *fragment, const struct trace_source *first)
{
    return first->is_raw ? fragment->cpu == first->cpu && (fragment->flags & PERF_AUX_FLAG_RAW)
                         : !(fragment->flags & PERF_AUX_FLAG_RAW);
}

static size_t common_length(const uint8_t *a, const uint8_t *b, size_t size)
{
    size_t same = 0;

    for (size_t part;
         (part = MIN(size - same, COMPARED_BYTES)) > 0 && memcmp(a + same, b + same, part) == 0;
         same += part) {
        mapped_note_progress(2 * part);
    }
    while (same < size && a[same] == b[same]) {
        same++;
    }
    return same;
}

/* Whether nothing but the padding is left after the first bytes of a record. */
static bool is_padded(const struct perf_fragment *fragment, const struct trace_source *source,
                      size_t first_bytes)
{
    const struct perf_padding padding = perf_padding_of(source);

    return fragment->size >= padding.size && fragment->size - padding.size <= first_bytes &&
           memcmp(fragment->bytes + fragment->size - padding.size, padding.bytes, padding.size) ==
               0;
}

/* This also covers the bytes that no decode depends on, such as padding. */
static char *compare_perf_data(const struct verifier *v, size_t index)
{
    const struct trace_source *source = run_source(v->run, index);
    gsize size;
    const uint8_t *trace = g_bytes_get_data(v->run->snapshot->traces->pdata[index], &size);
    uint64_t offset = 0;
    const uint8_t *last_end = NULL;

    for (guint i = 0; i < v->fragments->len; i++) {
        const struct perf_fragment *fragment =
            &g_array_index(v->fragments, struct perf_fragment, i);
        if (!is_in_buffer(fragment, source)) {
            continue;
        }
        /* In an earlier run, a record may end with the first frame of the next. */
        if (offset >= FRAME_BYTES && last_end == fragment->bytes + FRAME_BYTES) {
            offset -= FRAME_BYTES;
        }
        last_end = fragment->bytes + fragment->size;
        const size_t same = offset < size ? common_length(fragment->bytes, trace + offset,
                                                          MIN(fragment->size, size - offset))
                                          : 0;
        if (same < fragment->size && is_padded(fragment, source, same)) {
            offset += fragment->size - perf_padding_of(source).size;
            continue;
        }
        offset += same;
        if (same < fragment->size) {
            size = SIZE_MAX;
            break;
        }
    }
    return offset == size ? NULL
                          : g_strdup_printf("the trace of %s in " RUN_PERF_DATA
                                            " and in the snapshot differs at byte %" PRIu64,
                                            source->buffer, offset);
}

static char *compare_buffer(const struct verifier *v, size_t index)
{
    const char *name = run_source(v->run, index)->buffer;
    uint64_t counted = stats_number(stats_find(v->run->stats, "buffers", "name", name), "bytes");
    size_t size = g_bytes_get_size(v->run->snapshot->traces->pdata[index]);

    if (size != counted) {
        return g_strdup_printf("the snapshot has %zu bytes of %s, and " RUN_STATS
                               " counts %" PRIu64,
                               size, name, counted);
    }
    return v->fragments ? compare_perf_data(v, index) : NULL;
}

/* A scenario may also run a CPU whose trace unit it never enables. */
static uint64_t counted_instructions(const struct run_files *run)
{
    uint64_t sum = 0;

    if (g_strcmp0(stats_string(run->stats, "made_by"), "run") != 0) {
        return stats_number(run->stats, "instructions");
    }
    for (guint i = 0; i < run->snapshot->sources->len; i++) {
        sum += stats_number(run_counters(run, i, NULL), "instructions");
    }
    return sum;
}

static char *compare_totals(const struct verifier *v)
{
    uint64_t instructions = counted_instructions(v->run);

    if (v->tally->run != instructions) {
        return g_strdup_printf("the snapshot's CPUs ran %" PRIu64 " instructions, and " RUN_STATS
                               " counts %" PRIu64,
                               v->tally->run, instructions);
    }
    if (v->tally->compared == 0 && v->tally->messages.compared == 0) {
        return g_strdup_printf(NOTHING_COMPARED ": of %" PRIu64 " run, %" PRIu64
                                                " were filtered and %" PRIu64 " lost",
                               v->tally->run, v->tally->filtered, v->tally->lost);
    }
    return NULL;
}

bool verify_run(const char *path, struct capture_file capture, guint jobs, struct tally *tally,
                char **difference, GError **error)
{
    AUTO(verifier) v = g_new0(struct verifier, 1);

    *tally = (struct tally){0};
    v->tally = tally;
    v->jobs = jobs;
    if (!load(v, path, error) || (capture.path && !locate(v, capture, error))) {
        return false;
    }
    const GArray *sources = v->run->snapshot->sources;
    for (guint i = 0; !v->difference && i < sources->len; i++) {
        if (!verify_source(v, i, error)) {
            return false;
        }
    }
    for (guint i = 0; !v->difference && i < sources->len; i++) {
        v->difference = snapshot_is_first_in_buffer(sources, i) ? compare_buffer(v, i) : NULL;
    }
    *difference = v->difference ? g_steal_pointer(&v->difference) : compare_totals(v);
    return true;
}
