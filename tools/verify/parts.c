/*
 * Each part but the first begins a sync or more early. By the seam it has decoded a whole period
 * that the part before has too, so what a decoder carries across a sync is checked as in one pass.
 * Both must then be in the same state.
 *
 * This process hurries through the flow once, and each part is forked from it on the way. The parts
 * get shorter towards the end, so that all cores finish together.
 */
#include "verify/parts.h"

#include "formats/frames.h"
#include "support/mapped.h"
#include "verify/jobs.h"

#include <string.h>

enum {
    SMALLEST_PART_BYTES = 128 << 10,
    LARGEST_PART_BYTES = 4 << 20,
    /* Between overflows, a period can be too short to tell the context. */
    LEAST_OVERLAP_BYTES = 2 << 10,
    /* A part begins at a multiple of this in the buffer. */
    GRAIN_BYTES = 16 << 10,
};

struct parting {
    struct comparison_input input;
    const struct parts_request *request;
    GArray *parts;
    struct comparison *comparison;
    guint matched;
    struct seam last;
    struct tally sum;
    uint64_t overflows;
};

static struct part *part_at(const struct parting *p, guint index)
{
    return &g_array_index(p->parts, struct part, index);
}

/* The source's bytes that a decoder misses by starting here, since it knows no ID yet. */
static uint64_t bytes_before_id(struct frame_count whole, const uint8_t *frames, size_t size)
{
    struct frame_count afresh = {whole.wanted_id};

    whole.bytes = 0;
    for (size_t at = 0; afresh.id != whole.id && at + FRAME_BYTES <= size; at += FRAME_BYTES) {
        frames_count(&whole, frames + at, FRAME_BYTES);
        frames_count(&afresh, frames + at, FRAME_BYTES);
    }
    return whole.bytes - afresh.bytes;
}

/*
 * Adds parts whose `first_sync` is only the number of the source's bytes in the buffer that they
 * leave out. Returns the number of them all.
 */
static uint64_t cut_buffer(struct parting *p)
{
    gsize size;
    const uint8_t *buffer = g_bytes_get_data(p->input.buffer, &size);
    const struct trace_source *source = p->input.source;
    const uint64_t most = MIN(p->input.bytes_written, size);
    struct frame_count count = {source->ids.trace_id};
    uint64_t next_cut = 0;

    for (size_t at = 0; at < size; at += GRAIN_BYTES) {
        if (count.bytes >= next_cut) {
            const uint64_t share = (most - MIN(count.bytes, most)) / 2 / p->request->jobs;
            const struct part part = {
                at, count.bytes + bytes_before_id(count, buffer + at, size - at), NO_SEAM, NO_SEAM};
            g_array_append_val(p->parts, part);
            next_cut = count.bytes + CLAMP(share, SMALLEST_PART_BYTES, LARGEST_PART_BYTES);
        }
        mapped_note_progress(GRAIN_BYTES);
        if (source->is_raw) {
            count.bytes += MIN(size - at, GRAIN_BYTES);
        } else {
            frames_count(&count, buffer + at, MIN(size - at, GRAIN_BYTES));
        }
    }
    return count.bytes;
}

/* Looks on from the mark at `index`, and stays at the one that it finds. */
static uint64_t sync_from(const struct comparison_input *input, size_t *index, uint64_t offset)
{
    const struct flow_mark *marks = g_bytes_get_data(input->marks, NULL);

    for (; *index < g_bytes_get_size(input->marks) / sizeof(*marks); ++*index) {
        const struct flow_mark *mark = &marks[*index];
        if (mark->node == input->expectation->node && mark->offset >= offset &&
            (mark->type == CSSIM_MARK_SYNC || mark->type == CSSIM_MARK_RESTART)) {
            return mark->offset;
        }
    }
    return NO_SEAM;
}

static void plan(struct parting *p)
{
    const uint64_t kept = cut_buffer(p);
    guint count = MIN(p->parts->len, 1);
    size_t mark = 0;

    for (guint i = 1; i < p->parts->len && kept <= p->input.bytes_written; i++) {
        struct part part = *part_at(p, i);
        part.first_sync =
            sync_from(&p->input, &mark, p->input.bytes_written - kept + part.first_sync);
        size_t later = mark;
        part.from = sync_from(&p->input, &later, part.first_sync + LEAST_OVERLAP_BYTES);
        if (part.from != NO_SEAM && part.from != part_at(p, count - 1)->from) {
            part_at(p, count - 1)->until = part.from;
            *part_at(p, count++) = part;
        }
    }
    g_array_set_size(p->parts, count);
}

static void approach_part(void *context, guint index)
{
    struct parting *p = context;

    p->input.part = part_at(p, index);
    if (index > 0) {
        comparison_pass(p->comparison, p->input.part->first_sync);
    }
}

static void compare_part(void *context, guint index, GString *out)
{
    const struct parting *p = context;
    g_autofree char *difference = NULL;

    if (comparison_run(p->comparison, &difference, NULL) && !difference &&
        (index + 1 < p->parts->len ||
         p->request->accepts_code(p->request->context, p->input.expectation->first_code))) {
        g_string_append_len(out, (const char *)p->input.part, sizeof(*p->input.part));
    }
}

static bool take_part(void *context, guint index, const GString *result, const char *death)
{
    struct parting *p = context;
    struct part part;

    if (death || result->len != sizeof(part)) {
        return false;
    }
    memcpy(&part, result->str, sizeof(part));
    const struct tally *first = &part.first.tally;
    const struct tally *last = &part.last.tally;
    /* The number of triggers is checked only for a whole trace. */
    if (!part.last.was_reached || part.last.triggers > 0 ||
        (index > 0 && (!part.first.was_reached ||
                       memcmp(part.first.state, p->last.state, sizeof(p->last.state)) != 0))) {
        return false;
    }
    p->sum.run += last->run - first->run;
    p->sum.compared += last->compared - first->compared;
    p->sum.filtered += last->filtered - first->filtered;
    p->sum.lost += last->lost - first->lost;
    p->sum.exceptions += last->exceptions - first->exceptions;
    p->sum.accesses += last->accesses - first->accesses;
    p->overflows += part.last.overflows - part.first.overflows;
    p->last = part.last;
    p->matched++;
    return true;
}

bool parts_match(const struct comparison_input *input, const struct parts_request *request,
                 struct tally *tally)
{
    if (request->jobs < 2 || input->pieces) {
        return false;
    }
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct part));
    struct parting p = {*input, request, parts, .sum = *tally};
    struct tally running = {0};

    plan(&p);
    if (parts->len < 2) {
        return false;
    }
    AUTO(expectation)
    own = p.input.expectation =
        expectation_new(input->events, input->expectation->node, input->source, NULL);
    AUTO(comparison)
    comparison = p.comparison = own ? comparison_new(&p.input, &running, NULL) : NULL;
    const struct jobs jobs = {parts->len,   request->jobs, &p,
                              compare_part, take_part,     approach_part};

    if (!comparison || !jobs_run(&jobs, NULL) || p.matched < parts->len ||
        p.overflows > input->overflows) {
        return false;
    }
    *tally = p.sum;
    return true;
}
