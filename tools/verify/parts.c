/*
 * Each part but the first begins one sync early. By the seam it has decoded a whole period that the
 * part before has too, so what a decoder carries across a sync is checked as in one pass. Both must
 * then be in the same state.
 */
#include "verify/parts.h"

#include "formats/frames.h"
#include "verify/jobs.h"
#include "verify/run_files.h"

#include <string.h>

enum {
    SMALLEST_PART_BYTES = 128 << 10
};

struct parting {
    const struct comparison_input *input;
    const struct parts_request *request;
    struct part *parts;
    guint count;
    guint matched;
    struct seam last;
    struct tally sum;
    uint64_t overflows;
};

static uint64_t sync_from(const struct comparison_input *input, uint64_t offset)
{
    const struct flow_mark *marks = g_bytes_get_data(input->marks, NULL);

    for (size_t i = 0; i < g_bytes_get_size(input->marks) / sizeof(*marks); i++) {
        if (marks[i].node == input->expectation->node && marks[i].offset >= offset &&
            (marks[i].type == CSSIM_MARK_SYNC || marks[i].type == CSSIM_MARK_RESTART)) {
            return marks[i].offset;
        }
    }
    return NO_SEAM;
}

static bool plan(struct parting *p)
{
    const struct comparison_input *input = p->input;
    gsize size;
    const uint8_t *buffer = g_bytes_get_data(input->buffer, &size);

    p->parts[0] = (struct part){.from = NO_SEAM, .until = NO_SEAM};
    for (guint i = 1; i < p->count; i++) {
        const size_t start = size / p->count * i / FRAME_BYTES * FRAME_BYTES;
        const uint64_t after = source_bytes_in(input->source, buffer + start, size - start);
        const uint64_t sync = sync_from(input, input->bytes_written - after);
        const uint64_t seam = sync == NO_SEAM ? NO_SEAM : sync_from(input, sync + 1);
        if (seam == NO_SEAM || seam == p->parts[i - 1].from) {
            return false;
        }
        p->parts[i - 1].until = seam;
        p->parts[i] = (struct part){start, sync, seam, NO_SEAM};
    }
    return true;
}

static void compare_part(void *context, guint index, GString *out)
{
    const struct parting *p = context;
    struct comparison_input input = *p->input;
    g_autofree char *difference = NULL;
    struct tally tally = {0};

    input.part = &p->parts[index];
    if (compare_source(&input, &tally, &difference, NULL) && !difference &&
        (index + 1 < p->count ||
         p->request->accepts_code(p->request->context, input.expectation->first_code))) {
        g_string_append_len(out, (const char *)input.part, sizeof(*input.part));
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
    const guint count =
        (guint)MIN(request->jobs, g_bytes_get_size(input->buffer) / SMALLEST_PART_BYTES);
    g_autofree struct part *parts = g_new(struct part, count);
    struct parting p = {input, request, parts, count, .sum = *tally};

    if (count < 2 || input->pieces || !plan(&p) ||
        !jobs_run(&(struct jobs){count, count, &p, compare_part, take_part}, NULL) ||
        p.matched < count || p.overflows > input->overflows) {
        return false;
    }
    *tally = p.sum;
    return true;
}
