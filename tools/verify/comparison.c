/*
 * A gap is accepted in two cases only. After an Overflow packet that the run counted, the trace
 * must have been whole up to the overflow, and goes on from the mark of the next sync. In a buffer
 * that wrapped, it must begin at the first sync among the bytes that are left. Pieces are decoded
 * each from its own sync.
 */
#include "verify/checks.h"

#include "formats/symbols.h"

#include <inttypes.h>

enum {
    /* What waits to be checked is forgotten this often, so that it takes little memory. */
    LEAP_INSTRUCTIONS = 1 << 18
};

static char *place(const struct comparison *c, uint64_t address)
{
    return symbols_describe(c->input->symbols, address & ~UINT64_C(1));
}

static char *describe(const struct comparison *c, const struct expected *item)
{
    g_autofree char *where = place(c, item->is_exception ? item->end : item->start);

    if (item->is_exception) {
        return g_strdup_printf("exception %u, returning to %s", item->exception, where);
    }
    return g_strdup_printf("%" PRIu64 " instructions%s from %s%s", item->instructions,
                           !item->is_aarch32 ? ""
                           : item->start & 1 ? " of T32"
                                             : " of A32",
                           where, item->is_taken ? "" : ", the last failing its condition");
}

bool differ(struct comparison *c, uint64_t offset, const struct expected *ran, const char *format,
            ...)
{
    va_list arguments;

    ran = ran ? ran : expectation_next(c->expectation);
    va_start(arguments, format);
    g_autofree char *decoded = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *packet = decoder_describe_packet(c->decoder, offset);
    g_autofree char *truth = ran ? describe(c, ran) : g_strdup("nothing more");
    c->difference = g_strdup_printf(
        "%s differs %s\n  ran:     %s\n  decoded: %s\n  after %" PRIu64 " matching instructions",
        c->input->source->name, packet, truth, decoded, c->tally->compared);
    return false;
}

const struct flow_mark *comparison_peek_mark(struct comparison *c)
{
    while (c->mark < c->marks_end &&
           (c->mark->node != c->expectation->node || mark_is_view(c->mark))) {
        c->mark++;
    }
    return c->mark < c->marks_end ? c->mark : NULL;
}

static const struct flow_mark *take_mark(struct comparison *c, uint64_t source_offset,
                                         bool is_overflow)
{
    const struct flow_mark *mark = comparison_peek_mark(c);

    if (!mark || mark->offset != source_offset ||
        (mark->type == CSSIM_MARK_OVERFLOW) != is_overflow) {
        return NULL;
    }
    return c->mark++;
}

bool comparison_take_sync(struct comparison *c, uint64_t source_offset)
{
    const struct flow_mark *mark = take_mark(c, source_offset, false);

    if (!mark) {
        return differ(c, LAST_PACKET, NULL, "a sync where the trace unit wrote none");
    }
    if (c->is_lost || mark->type == CSSIM_MARK_RESTART) {
        struct skipped skipped = expectation_skip(c->expectation, mark->position, c->is_lost);
        if (skipped.items > 0 && !c->is_lost) {
            return differ(c, LAST_PACKET, &skipped.first, "a gap that no loss accounts for");
        }
        c->tally->lost += skipped.instructions;
    }
    if (mark->type == CSSIM_MARK_RESTART) {
        expectation_drop_run(c->expectation);
    }
    c->is_lost = false;
    return true;
}

bool comparison_take_overflow(struct comparison *c, uint64_t source_offset)
{
    const struct flow_mark *mark = take_mark(c, source_offset, true);

    if (!mark || ++c->overflows > c->input->overflows) {
        return differ(c, LAST_PACKET, NULL, "an overflow that the run did not count");
    }
    /* Only the instructions whose branch was in the dropped packets can be missing so far. */
    struct skipped skipped = expectation_skip(c->expectation, mark->position, true);
    if (skipped.items > 1 || (skipped.items == 1 && skipped.first.is_exception)) {
        return differ(c, LAST_PACKET, &skipped.first, "a gap that began before the overflow");
    }
    c->tally->lost += skipped.instructions;
    c->is_lost = true;
    return true;
}

void comparison_prepare_code(struct comparison *c, size_t items)
{
    expectation_prepare(c->expectation, items);
    if (c->expectation->code_is_new) {
        c->expectation->code_is_new = false;
        decoder_forget_code(c->decoder);
    }
}

static bool check_packet(struct comparison *c, const struct decoder_packet *packet)
{
    if (packet->role == PACKET_BAD) {
        return differ(c, LAST_PACKET, NULL, "a bad packet");
    }
    if (packet->role == PACKET_UNSYNCED || packet->role == PACKET_CUT_SHORT) {
        return c->is_lost || (c->input->pieces && packet->role == PACKET_CUT_SHORT) ||
               differ(c, LAST_PACKET, NULL, "bytes that are no packet");
    }
    return c->checks->check_packet(c, packet);
}

static struct seam seam_here(const struct comparison *c)
{
    struct expectation *e = c->expectation;
    struct seam seam = {true,
                        {e->position, e->count, e->has_run ? expectation_run(e)->instructions : 0,
                         c->is_lost, c->context.context_id, (uint64_t)c->context.exception_level},
                        *c->tally,
                        c->overflows,
                        c->triggers};

    seam.tally.run = e->instructions;
    seam.tally.filtered = e->filtered;
    return seam;
}

static bool has_ended_part(const struct comparison *c)
{
    return c->input->part && c->input->part->last.was_reached;
}

static bool on_packet(void *context, const struct decoder_packet *packet)
{
    struct comparison *c = context;
    struct part *part = packet->role == PACKET_SYNC ? c->input->part : NULL;

    if (part && c->source_offset == part->until) {
        part->last = seam_here(c);
        return false;
    }
    if (part && c->source_offset == part->from) {
        part->first = seam_here(c);
    }
    bool matches = check_packet(c, packet);
    if (c->input->watch_packet) {
        c->input->watch_packet(c->input->watcher, packet);
    }
    c->source_offset += packet->role == PACKET_UNSYNCED ? 0 : packet->size;
    return matches;
}

void differ_in_item(struct comparison *c, uint64_t offset, const struct expected *ran,
                    const struct expected *decoded)
{
    g_autofree char *text = describe(c, decoded);

    differ(c, offset, ran, "%s", text);
}

void differ_in_context(struct comparison *c, uint64_t offset, const struct expected *ran)
{
    differ(c, offset, ran,
           "the same at EL%d with context ID %u and VMID %u, not at EL%u with %u and %u",
           c->context.exception_level, c->context.context_id, c->context.vmid, ran->context.level,
           ran->context.context_id, ran->context.vmid);
}

const struct expected *comparison_take_exception(struct comparison *c, uint64_t offset,
                                                 const ocsd_generic_trace_elem *element)
{
    const struct expected *ran = c->is_lost ? NULL : expectation_next(c->expectation);
    const struct expected decoded = {.is_exception = true,
                                     .end = element->excep_ret_addr ? element->en_addr : 0,
                                     .exception = (uint16_t)element->exception_number};

    if (!ran || !ran->is_exception || ran->end != decoded.end ||
        ran->exception != element->exception_number) {
        differ_in_item(c, offset, ran, &decoded);
        return NULL;
    }
    c->tally->exceptions++;
    return ran;
}

bool comparison_check_timestamp(struct comparison *c, uint64_t offset, uint64_t timestamp)
{
    if (timestamp < c->timestamp) {
        return differ(c, offset, NULL, "a timestamp earlier than the one before");
    }
    c->timestamp = timestamp;
    return true;
}

bool comparison_check_element(struct comparison *c, uint64_t offset,
                              const ocsd_generic_trace_elem *element)
{
    switch (element->elem_type) {
    case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
        c->context.exception_level = element->context.exception_level;
        if (element->context.vmid_valid) {
            c->context.vmid = element->context.vmid;
        }
        if (element->context.ctxt_id_valid) {
            c->context.context_id = element->context.context_id;
        }
        return true;
    case OCSD_GEN_TRC_ELEM_TIMESTAMP:
        return comparison_check_timestamp(c, offset, element->timestamp);
    case OCSD_GEN_TRC_ELEM_ADDR_NACC:
        return differ(c, offset, NULL, "code at 0x%" PRIx64 ", where none ran", element->st_addr);
    case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
    case OCSD_GEN_TRC_ELEM_ADDR_UNKNOWN:
    case OCSD_GEN_TRC_ELEM_EVENT:
        return differ(c, offset, NULL, "an element that this trace unit never makes");
    default:
        return true;
    }
}

static bool count_bytes(void *total, const struct decoder_packet *packet)
{
    *(uint64_t *)total += packet->role == PACKET_UNSYNCED ? 0 : packet->size;
    return true;
}

static void resume_at(struct comparison *c, uint64_t source_offset)
{
    c->source_offset = source_offset;
    c->is_lost = true;
    for (const struct flow_mark *mark;
         (mark = comparison_peek_mark(c)) &&
         (mark->offset < source_offset || mark->type == CSSIM_MARK_OVERFLOW);) {
        c->mark++;
    }
}

/* A wrapped buffer holds the source's last bytes, so their number says where its first sync is. */
static bool find_beginning(struct comparison *c, GError **error)
{
    uint64_t kept = 0;
    AUTO(decoder)
    counter = decoder_new(c->input->source,
                          &(struct decoder_client){.context = &kept, .packet = count_bytes}, error);

    if (!counter) {
        return false;
    }
    g_free(decoder_run(counter, g_bytes_get_data(c->input->buffer, NULL), 0,
                       g_bytes_get_size(c->input->buffer)));
    resume_at(c, c->input->bytes_written - MIN(kept, c->input->bytes_written));
    return true;
}

static bool use_decoder(struct comparison *c, uint32_t config, GError **error)
{
    struct trace_source source = *c->input->source;

    if (c->decoder && c->config == config) {
        return true;
    }
    g_clear_pointer(&c->decoder, decoder_free);
    c->config = source.ids.config = config;
    c->decoder = decoder_new(
        &source,
        &(struct decoder_client){c, on_packet, c->checks->check_element, c->expectation->code},
        error);
    return c->decoder != NULL;
}

/* Decodes part of the buffer, and begins afresh wherever the unit's options change. */
static bool decode(struct comparison *c, uint64_t start, uint64_t end, GError **error)
{
    const struct options_change *changes = (const void *)c->options_changes->data;
    guint next = 1;

    while (start < end && !c->difference && !has_ended_part(c)) {
        while (next < c->options_changes->len && changes[next].offset <= start) {
            next++;
        }
        uint64_t stop = next < c->options_changes->len ? MIN(end, changes[next].offset) : end;
        if (!use_decoder(c, changes[next - 1].config, error)) {
            return false;
        }
        g_autofree char *complaint =
            decoder_run(c->decoder, g_bytes_get_data(c->input->buffer, NULL), start, stop);
        if (complaint) {
            differ(c, LAST_PACKET, NULL, "nothing, since OpenCSD stopped: %s", complaint);
        } else if (!c->difference && !has_ended_part(c) && c->checks->end_decode) {
            c->checks->end_decode(c);
        }
        start = stop;
    }
    return true;
}

static bool decode_pieces(struct comparison *c, GError **error)
{
    const GArray *pieces = c->input->pieces;

    for (guint i = 0; !c->difference && i < pieces->len; i++) {
        const struct piece *piece = &g_array_index(pieces, struct piece, i);
        resume_at(c, piece->offset);
        if (!decode(c, piece->offset, piece->end, error)) {
            return false;
        }
    }
    resume_at(c, UINT64_MAX);
    return true;
}

static void check_ending(struct comparison *c)
{
    struct skipped rest = expectation_skip(c->expectation, UINT64_MAX, c->is_lost);

    if ((rest.items > 0 && !c->is_lost) || comparison_peek_mark(c)) {
        differ(c, LAST_PACKET, rest.items > 0 ? &rest.first : NULL, "the end of the trace");
    } else if (c->checks->check_ending) {
        c->checks->check_ending(c);
    }
    c->tally->lost += rest.instructions;
}

void comparison_free(struct comparison *comparison)
{
    g_clear_pointer(&comparison->decoder, decoder_free);
    g_array_unref(comparison->options_changes);
    g_free(comparison->difference);
    g_free(comparison);
}

struct comparison *comparison_new(const struct comparison_input *input, struct tally *tally,
                                  GError **error)
{
    const struct checks *checks = source_is_armv7(input->source) ? &etm3_checks : &etm4_checks;
    const struct flow_mark *marks = g_bytes_get_data(input->marks, NULL);
    AUTO(comparison) c = g_malloc0(checks->size);

    *c = (struct comparison){
        .checks = checks,
        .input = input,
        .expectation = input->expectation,
        .tally = tally,
        .traces_levels = !source_is_armv7(input->source),
        .mark = marks,
        .marks_end = marks ? marks + g_bytes_get_size(input->marks) / sizeof(*marks) : NULL,
        .options_changes = g_array_new(false, false, sizeof(struct options_change)),
    };
    g_array_append_vals(c->options_changes, &(struct options_change){0, input->source->ids.config},
                        1);
    return !checks->begin || checks->begin(c, error) ? g_steal_pointer(&c) : NULL;
}

void comparison_pass(struct comparison *c, uint64_t source_offset)
{
    struct expectation *e = c->expectation;

    resume_at(c, source_offset);
    const struct flow_mark *sync = comparison_peek_mark(c);
    for (uint64_t goal = 0; sync && goal < sync->position && goal <= e->position;) {
        goal = MIN(e->position + LEAP_INSTRUCTIONS, sync->position);
        expectation_leap(e, goal);
        c->checks->pass(c, goal);
    }
}

bool comparison_run(struct comparison *c, char **difference, GError **error)
{
    const struct comparison_input *input = c->input;
    struct expectation *expectation = input->expectation;
    const uint64_t start = input->part ? input->part->start : 0;

    if ((input->sink_wrapped && start == 0 && !find_beginning(c, error)) ||
        !use_decoder(c, input->source->ids.config, error) ||
        !(input->pieces ? decode_pieces(c, error)
                        : decode(c, start, g_bytes_get_size(input->buffer), error))) {
        return false;
    }
    if (!c->difference && !has_ended_part(c)) {
        check_ending(c);
        if (input->part && input->part->until == NO_SEAM) {
            input->part->last = seam_here(c);
        }
    }
    c->tally->run += expectation->instructions;
    c->tally->filtered += expectation->filtered;
    *difference = g_steal_pointer(&c->difference);
    if (expectation->failure) {
        g_propagate_error(error, g_error_copy(expectation->failure));
        return false;
    }
    const char *doubt = expectation->doubt ? expectation->doubt : expectation->lasting_doubt;
    return !*difference || !doubt || fail(error, "cannot judge: %s. %s", doubt, *difference);
}

bool compare_source(const struct comparison_input *input, struct tally *tally, char **difference,
                    GError **error)
{
    AUTO(comparison) c = comparison_new(input, tally, error);

    return c && comparison_run(c, difference, error);
}
