#include "verify/locator.h"

#include "formats/frames.h"
#include "formats/perf_reader.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* An ETE's Ignore packet, with which the TRBE driver pads. */
    PADDING = 0x70,
    TAIL_BYTES = 32,
    /* The ID that stands for raw trace, which has none. */
    RAW = 0,
};

/* A shorter one is the end of this. */
static const uint8_t longest_sync[] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80};

struct sync {
    struct origin *origin;
    uint64_t offset;
    uint64_t span_end; /* where the unit next began afresh, or stopped for good */
    unsigned trace_id;
    bool is_used;
};

/* What one source has in one fragment of the capture. */
struct part {
    const struct perf_fragment *fragment;
    unsigned id;
    const uint8_t *bytes;
    size_t size;
};

struct locator {
    const uint8_t *capture;
    GArray *syncs; /* struct sync, in order of time */
    size_t sync_bytes;
    struct origin *stms[FRAME_IDS];
    guint cursor;
    char *difference;
};

static GArray *list_syncs(GBytes *marks, struct origin *origins, size_t origin_count)
{
    const struct flow_mark *first = g_bytes_get_data(marks, NULL);
    GArray *syncs = g_array_new(false, false, sizeof(struct sync));
    struct sync latest[CSSIM_MAX_NODES] = {0};

    for (struct origin *origin = origins; origin < origins + origin_count; origin++) {
        latest[origin->node % CSSIM_MAX_NODES] = (struct sync){origin, .span_end = origin->size};
    }
    for (size_t i = g_bytes_get_size(marks) / sizeof(*first); i-- > 0;) {
        const struct flow_mark *mark = &first[i];
        struct sync *sync = &latest[mark->node % CSSIM_MAX_NODES];
        if (sync->origin && mark->type <= CSSIM_MARK_RESTART && mark->offset < sync->span_end) {
            sync->offset = mark->offset;
            sync->trace_id = mark->trace_id;
            g_array_append_val(syncs, *sync);
            sync->span_end = mark->type == CSSIM_MARK_RESTART ? mark->offset : sync->span_end;
        }
    }
    struct sync *all = (struct sync *)syncs->data;
    for (guint low = 0, high = syncs->len; low + 1 < high; low++, high--) {
        struct sync swapped = all[low];
        all[low] = all[high - 1];
        all[high - 1] = swapped;
    }
    return syncs;
}

static const uint8_t *sync_packet(const struct locator *locator)
{
    return longest_sync + sizeof(longest_sync) - locator->sync_bytes;
}

static bool may_be_cut(const struct part *part)
{
    return part->fragment->flags &
           (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_OVERWRITE | PERF_AUX_FLAG_COLLISION);
}

static size_t common_length(const struct sync *sync, const uint8_t *bytes, size_t size)
{
    const uint8_t *written = sync->origin->bytes + sync->offset;
    size_t limit = MIN(size, sync->span_end - sync->offset);
    size_t same = 0;

    while (same < limit && written[same] == bytes[same]) {
        same++;
    }
    return same;
}

/* Whether a span's bytes are there up to its end, or else fill a part that may be cut. */
static bool fits(const struct sync *sync, const struct part *part, size_t start, size_t unpadded)
{
    const uint8_t *written = sync->origin->bytes + sync->offset;
    size_t size = sync->span_end - sync->offset;

    if (size > part->size - start) {
        size = may_be_cut(part) ? unpadded - start : 0;
    }
    /* A loop's trace repeats, so the end tells the most. */
    size_t tail = MIN(size, TAIL_BYTES);
    return size > 0 &&
           memcmp(written + size - tail, part->bytes + start + size - tail, tail) == 0 &&
           memcmp(written, part->bytes + start, size) == 0;
}

static struct sync *sync_at(const struct locator *locator, guint step, const struct part *part)
{
    struct sync *sync =
        &g_array_index(locator->syncs, struct sync, (locator->cursor + step) % locator->syncs->len);

    return part->id == RAW || sync->trace_id == part->id ? sync : NULL;
}

/* Spans can be alike, or one the start of another: it takes the next that leaves no stray bytes. */
static struct sync *find_fit(struct locator *locator, const struct part *part, size_t start,
                             size_t unpadded, bool may_be_used)
{
    for (guint step = 0; step < locator->syncs->len; step++) {
        struct sync *sync = sync_at(locator, step, part);
        if (!sync || (sync->is_used && !may_be_used) || !fits(sync, part, start, unpadded)) {
            continue;
        }
        size_t next = start + (sync->span_end - sync->offset);
        if (next >= unpadded || memcmp(part->bytes + next, sync_packet(locator),
                                       MIN(unpadded - next, locator->sync_bytes)) == 0) {
            locator->cursor = (locator->cursor + step + 1) % locator->syncs->len;
            return sync;
        }
    }
    return NULL;
}

struct place_search {
    unsigned id;
    size_t left;
    size_t offset;
};

static gboolean count_down(void *context, unsigned id, uint8_t byte, size_t offset)
{
    struct place_search *search = context;

    (void)byte;
    if (id != search->id) {
        return true;
    }
    search->offset = offset;
    return search->left-- > 0;
}

static size_t place_in_file(const struct locator *locator, const struct part *part, size_t index)
{
    struct place_search search = {part->id, index, index};

    if (part->id != RAW) {
        frames_walk(part->fragment->bytes, part->fragment->size, count_down, &search);
    }
    return (size_t)(part->fragment->bytes - locator->capture) + search.offset;
}

static char *explain(const struct locator *locator, const struct part *part, size_t start,
                     size_t unpadded)
{
    const struct sync *best = NULL;
    size_t longest = 0;

    for (guint step = 0; step < locator->syncs->len; step++) {
        const struct sync *sync = sync_at(locator, step, part);
        size_t same = sync ? common_length(sync, part->bytes + start, unpadded - start) : 0;
        best = same > longest ? sync : best;
        longest = MAX(longest, same);
    }
    size_t place = place_in_file(locator, part, start + longest);
    if (!best) {
        return g_strdup_printf("at byte %zu is trace with ID 0x%x, which no trace unit put out",
                               place, part->id);
    }
    uint64_t offset = best->offset + longest;
    if (start + longest == unpadded) {
        return g_strdup_printf("an AUX record that is not flagged as cut ends at byte %zu, without "
                               "the %" PRIu64 " bytes that %s put out next",
                               place, best->span_end - offset, best->origin->name);
    }
    return g_strdup_printf("byte %zu is 0x%02x, which is not what %s put out at its byte %" PRIu64,
                           place, part->bytes[start + longest], best->origin->name, offset);
}

static void locate_part(struct locator *locator, const struct part *part)
{
    const uint8_t *first =
        memmem(part->bytes, part->size, sync_packet(locator), locator->sync_bytes);
    size_t unpadded = part->size;

    while (first && part->id == RAW && part->bytes[unpadded - 1] == PADDING) {
        unpadded--;
    }
    for (size_t start = first ? (size_t)(first - part->bytes) : unpadded; start < unpadded;) {
        struct sync *sync = find_fit(locator, part, start, unpadded, false);
        /* Snapshots overlap. */
        if (!sync && !(sync = find_fit(locator, part, start, unpadded, true))) {
            locator->difference = explain(locator, part, start, unpadded);
            return;
        }
        size_t size = common_length(sync, part->bytes + start, part->size - start);
        g_array_append_vals(sync->origin->pieces,
                            &(struct piece){sync->offset, sync->offset + size}, 1);
        sync->is_used = true;
        start += size;
    }
}

static void locate_stm_part(struct locator *locator, const struct part *part)
{
    struct origin *stm = locator->stms[part->id];
    const uint8_t *found = memmem(stm->bytes, stm->size, part->bytes, part->size);

    if (found) {
        uint64_t offset = (uint64_t)(found - stm->bytes);
        g_array_append_vals(stm->pieces, &(struct piece){offset, offset + part->size}, 1);
    } else {
        locator->difference =
            g_strdup_printf("the trace with ID 0x%x from byte %zu is not what %s put out", part->id,
                            place_in_file(locator, part, 0), stm->name);
    }
}

static gboolean sort_byte(void *context, unsigned id, uint8_t byte, size_t offset)
{
    GString **stream = &((GString **)context)[id];

    (void)offset;
    *stream = *stream ? *stream : g_string_new(NULL);
    g_string_append_c(*stream, (char)byte);
    return true;
}

static void locate_fragment(struct locator *locator, const struct perf_fragment *fragment)
{
    GString *streams[FRAME_IDS] = {0};

    if (fragment->flags & PERF_AUX_FLAG_RAW) {
        (locator->stms[RAW] ? locate_stm_part : locate_part)(
            locator, &(struct part){fragment, RAW, fragment->bytes, fragment->size});
        return;
    }
    frames_walk(fragment->bytes, fragment->size, sort_byte, streams);
    for (unsigned id = 0; id < FRAME_IDS; id++) {
        g_autoptr(GString) stream = streams[id];
        if (stream && !locator->difference) {
            (locator->stms[id] ? locate_stm_part : locate_part)(
                locator, &(struct part){fragment, id, (uint8_t *)stream->str, stream->len});
        }
    }
}

static int by_offset(const void *a, const void *b)
{
    uint64_t first = ((const struct piece *)a)->offset;
    uint64_t second = ((const struct piece *)b)->offset;

    return (first > second) - (first < second);
}

static void merge_pieces(GArray *array)
{
    struct piece *pieces = (struct piece *)array->data;
    guint count = 0;

    g_array_sort(array, by_offset);
    for (guint i = 0; i < array->len; i++) {
        if (count > 0 && pieces[i].offset <= pieces[count - 1].end) {
            pieces[count - 1].end = MAX(pieces[count - 1].end, pieces[i].end);
        } else {
            pieces[count++] = pieces[i];
        }
    }
    g_array_set_size(array, count);
}

static GArray *split_capture(GBytes *capture, bool is_raw, GError **error)
{
    /* A sink can be read while its sources run. */
    struct perf_fragment whole = {g_bytes_get_data(capture, NULL), g_bytes_get_size(capture),
                                  PERF_AUX_FLAG_TRUNCATED | (is_raw ? PERF_AUX_FLAG_RAW : 0)};

    if (!is_raw && perf_is_file(capture)) {
        return perf_read_fragments(capture, error);
    }
    if (whole.size == 0 || (!is_raw && whole.size % FRAME_BYTES != 0)) {
        (void)fail(error, "it is neither perf data nor whole frames of %d bytes", FRAME_BYTES);
        return NULL;
    }
    return g_array_append_val(g_array_new(false, false, sizeof(whole)), whole);
}

bool locate_capture(GBytes *capture, bool is_raw, GBytes *marks, struct origin *origins,
                    size_t origin_count, char **difference, GError **error)
{
    g_autoptr(GArray) fragments = split_capture(capture, is_raw, error);
    g_autoptr(GArray) syncs = list_syncs(marks, origins, origin_count);
    struct locator locator = {g_bytes_get_data(capture, NULL), syncs, sizeof(longest_sync)};

    for (struct origin *origin = origins; origin < origins + origin_count; origin++) {
        if (origin->sync_bytes) {
            locator.sync_bytes = origin->sync_bytes;
        } else {
            locator.stms[is_raw && origin_count == 1 ? RAW : origin->trace_id % FRAME_IDS] = origin;
        }
    }
    for (guint i = 0; fragments && !locator.difference && i < fragments->len; i++) {
        locate_fragment(&locator, &g_array_index(fragments, struct perf_fragment, i));
    }
    for (size_t i = 0; i < origin_count; i++) {
        merge_pieces(origins[i].pieces);
    }
    *difference = locator.difference;
    return fragments != NULL;
}
