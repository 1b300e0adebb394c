/*
 * A gap is accepted in two cases only. After an Overflow packet that the run counted, the trace
 * must have been whole up to the overflow, and goes on from the mark of the next sync. In a buffer
 * that wrapped, it must begin at the first sync among the bytes that are left. Pieces are decoded
 * each from its own sync.
 */
#include "verify/comparison.h"

#include "formats/symbols.h"

#include <inttypes.h>

#define LAST_PACKET UINT64_MAX

struct comparison {
    const struct comparison_input *input;
    struct expectation *expectation;
    struct decoder *decoder;
    struct tally *tally;
    const struct flow_mark *mark;
    const struct flow_mark *marks_end;

    uint64_t source_offset; /* of the next packet, in all that the source wrote */
    bool is_lost;
    uint64_t overflows;
    ocsd_pe_context context;
    uint64_t timestamp;
    char *difference;
};

static char *place(const struct comparison *c, uint64_t address)
{
    return symbols_describe(c->input->symbols, address);
}

static char *describe(const struct comparison *c, const struct expected *item)
{
    g_autofree char *where = place(c, item->is_exception ? item->end : item->start);

    if (item->is_exception) {
        return g_strdup_printf("exception %d, returning to %s", item->exception, where);
    }
    return g_strdup_printf("%" PRIu64 " instructions from %s%s", expected_instructions(item), where,
                           item->is_taken ? "" : ", ending in a branch not taken");
}

/* Notes the difference, and is false. `ran` is NULL for whatever is next in the flow. */
G_GNUC_PRINTF(4, 5)
static bool differ(struct comparison *c, uint64_t offset, const struct expected *ran,
                   const char *format, ...)
{
    struct expected next;
    va_list arguments;

    if (!ran && expectation_next(c->expectation, &next)) {
        ran = &next;
    }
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

/* The source's next mark, which stays the next. */
static const struct flow_mark *peek_mark(struct comparison *c)
{
    while (c->mark < c->marks_end && c->mark->node != c->expectation->node) {
        c->mark++;
    }
    return c->mark < c->marks_end ? c->mark : NULL;
}

static const struct flow_mark *take_mark(struct comparison *c, bool is_overflow)
{
    const struct flow_mark *mark = peek_mark(c);

    if (!mark || mark->offset != c->source_offset ||
        (mark->type == CSSIM_MARK_OVERFLOW) != is_overflow) {
        return NULL;
    }
    return c->mark++;
}

static bool take_sync(struct comparison *c)
{
    const struct flow_mark *mark = take_mark(c, false);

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
        expectation_restart(c->expectation);
    }
    c->is_lost = false;
    return true;
}

static bool take_overflow(struct comparison *c)
{
    const struct flow_mark *mark = take_mark(c, true);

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

/* Shows the decoder the code as it was when the next items ran. */
static void prepare_code(struct comparison *c, size_t items)
{
    expectation_prepare(c->expectation, items);
    if (c->expectation->code_is_new) {
        c->expectation->code_is_new = false;
        decoder_forget_code(c->decoder);
    }
}

static bool check_packet(struct comparison *c, const ocsd_etmv4_i_pkt *packet)
{
    switch (packet->type) {
    case ETM4_PKT_I_ASYNC:
        return take_sync(c);
    case ETM4_PKT_I_OVERFLOW:
        return take_overflow(c);
    case ETM4_PKT_I_EXCEPT:
        prepare_code(c, 1);
        return true;
    case ETM4_PKT_I_ATOM_F1:
    case ETM4_PKT_I_ATOM_F2:
    case ETM4_PKT_I_ATOM_F3:
    case ETM4_PKT_I_ATOM_F4:
    case ETM4_PKT_I_ATOM_F5:
    case ETM4_PKT_I_ATOM_F6:
        prepare_code(c, packet->atom.num);
        return true;
    case ETM4_PKT_I_NOTSYNC:
    case ETM4_PKT_I_INCOMPLETE_EOT:
        return c->is_lost || (c->input->pieces && packet->type == ETM4_PKT_I_INCOMPLETE_EOT) ||
               differ(c, LAST_PACKET, NULL, "bytes that are no packet");
    case ETM4_PKT_I_BAD_SEQUENCE:
    case ETM4_PKT_I_BAD_TRACEMODE:
    case ETM4_PKT_I_RESERVED:
    case ETM4_PKT_I_RESERVED_CFG:
        return differ(c, LAST_PACKET, NULL, "a bad packet");
    default:
        return true;
    }
}

static bool on_packet(void *context, const struct decoder_packet *packet)
{
    struct comparison *c = context;
    bool matches = check_packet(c, packet->packet);

    c->source_offset += packet->size;
    return matches;
}

static bool has_context(const struct comparison *c, const struct traced_context *context)
{
    return c->context.exception_level == (ocsd_ex_level)context->level &&
           (!context->has_context_id || c->context.context_id == context->context_id) &&
           (!context->has_vmid || c->context.vmid == context->vmid);
}

static bool check_item(struct comparison *c, uint64_t offset, const struct expected *decoded)
{
    struct expected ran;
    bool has_more = !c->is_lost && expectation_next(c->expectation, &ran);

    if (!has_more || ran.is_exception != decoded->is_exception || ran.start != decoded->start ||
        ran.end != decoded->end || ran.is_taken != decoded->is_taken ||
        ran.exception != decoded->exception) {
        g_autofree char *text = describe(c, decoded);
        return differ(c, offset, has_more ? &ran : NULL, "%s", text);
    }
    if (!ran.is_exception && !has_context(c, &ran.context)) {
        return differ(c, offset, &ran,
                      "the same at EL%d with context ID %u and VMID %u, not at EL%u with %u and %u",
                      c->context.exception_level, c->context.context_id, c->context.vmid,
                      ran.context.level, ran.context.context_id, ran.context.vmid);
    }
    c->tally->compared += expected_instructions(&ran);
    c->tally->exceptions += ran.is_exception;
    return true;
}

static bool on_element(void *context, uint64_t offset, const ocsd_generic_trace_elem *element)
{
    struct comparison *c = context;

    switch (element->elem_type) {
    case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
        return check_item(c, offset,
                          &(struct expected){.start = element->st_addr,
                                             .end = element->en_addr,
                                             .is_taken = element->last_instr_exec});
    case OCSD_GEN_TRC_ELEM_EXCEPTION:
        return check_item(c, offset,
                          &(struct expected){.is_exception = true,
                                             .end = element->en_addr,
                                             .exception = element->exception_number});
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
        if (element->timestamp < c->timestamp) {
            return differ(c, offset, NULL, "a timestamp earlier than the one before");
        }
        c->timestamp = element->timestamp;
        return true;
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

static char *decode(struct decoder *decoder, GBytes *buffer)
{
    return decoder_run(decoder, g_bytes_get_data(buffer, NULL), 0, g_bytes_get_size(buffer));
}

static bool count_bytes(void *total, const struct decoder_packet *packet)
{
    *(uint64_t *)total += packet->size;
    return true;
}

static void resume_at(struct comparison *c, uint64_t source_offset)
{
    c->source_offset = source_offset;
    c->is_lost = true;
    for (const struct flow_mark *mark;
         (mark = peek_mark(c)) &&
         (mark->offset < source_offset || mark->type == CSSIM_MARK_OVERFLOW);) {
        c->mark++;
    }
}

/* A wrapped buffer holds the source's last bytes, so their number says where it begins. */
static bool find_beginning(struct comparison *c, GError **error)
{
    uint64_t kept = 0;
    AUTO(decoder)
    counter = decoder_new(c->input->source,
                          &(struct decoder_client){.context = &kept, .packet = count_bytes}, error);

    if (!counter) {
        return false;
    }
    g_free(decode(counter, c->input->buffer));
    resume_at(c, c->input->bytes_written - MIN(kept, c->input->bytes_written));
    return true;
}

static char *decode_pieces(struct comparison *c)
{
    const GArray *pieces = c->input->pieces;
    char *complaint = NULL;

    for (guint i = 0; !complaint && !c->difference && i < pieces->len; i++) {
        const struct piece *piece = &g_array_index(pieces, struct piece, i);
        resume_at(c, piece->offset);
        complaint = decoder_run(c->decoder, g_bytes_get_data(c->input->buffer, NULL), piece->offset,
                                piece->end);
    }
    resume_at(c, UINT64_MAX);
    return complaint;
}

static void check_ending(struct comparison *c)
{
    struct skipped rest = expectation_skip(c->expectation, UINT64_MAX, c->is_lost);

    if ((rest.items > 0 && !c->is_lost) || peek_mark(c)) {
        differ(c, LAST_PACKET, rest.items > 0 ? &rest.first : NULL, "the end of the trace");
    }
    c->tally->lost += rest.instructions;
}

bool compare_source(const struct comparison_input *input, struct tally *tally, char **difference,
                    GError **error)
{
    struct expectation *expectation = input->expectation;
    struct comparison c = {input, expectation, NULL, tally, g_bytes_get_data(input->marks, NULL)};

    c.marks_end = c.mark ? c.mark + g_bytes_get_size(input->marks) / sizeof(*c.mark) : NULL;
    if (input->sink_wrapped && !find_beginning(&c, error)) {
        return false;
    }
    AUTO(decoder)
    decoder =
        decoder_new(input->source,
                    &(struct decoder_client){&c, on_packet, on_element, expectation->code}, error);
    if (!(c.decoder = decoder)) {
        return false;
    }
    g_autofree char *complaint = input->pieces ? decode_pieces(&c) : decode(decoder, input->buffer);
    if (complaint) {
        differ(&c, LAST_PACKET, NULL, "nothing, since OpenCSD stopped: %s", complaint);
    } else if (!c.difference) {
        check_ending(&c);
    }
    tally->run += expectation->instructions;
    tally->filtered += expectation->filtered;
    *difference = c.difference;
    if (expectation->failure) {
        g_propagate_error(error, g_error_copy(expectation->failure));
        return false;
    }
    return !c.difference || !expectation->code_is_ambiguous ||
           fail(error,
                "cannot judge: one packet covers two versions of the same code, and OpenCSD can be "
                "shown only one. %s",
                c.difference);
}
