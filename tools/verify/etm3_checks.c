/*
 * What the packets of PTM and ETMv3 mean for a comparison. Neither has a packet for an overflow:
 * the next sync tells of it. OpenCSD holds an ETMv3's last instruction back until the next packet,
 * so a sync is taken only once it has been decoded.
 */
#include "verify/checks.h"
#include "verify/etm3_expectation.h"
#include "verify/protocols.h"

#include <inttypes.h>

enum {
    ETMCR_SUPPRESSES_DATA = 1 << 18,
    ETMCCER_BINARY_TIMESTAMPS = 1 << 28,
};

struct etm3_comparison {
    struct comparison base;
    bool has_sync;
    uint64_t sync_offset;
    size_t atoms; /* whose ranges have yet to come */
    uint64_t matched_position;
    uint32_t data_address; /* the last that was sent */
    uint32_t word_address; /* of the last data */
    bool data_is_suppressed;
};

static struct etm3_comparison *own(struct comparison *c)
{
    return (struct etm3_comparison *)c;
}

static struct etm3_expectation *expected(const struct comparison *c)
{
    return (struct etm3_expectation *)c->expectation;
}

/* In a boot the options can differ from one session to the next, and they shape the packets. */
static bool begin(struct comparison *c, GError **error)
{
    if (!c->input->source->is_raw) {
        return true;
    }
    AUTO(expectation)
    ahead = expectation_new(c->input->events, c->expectation->node, c->input->source, error);
    if (!ahead) {
        return false;
    }
    const struct etm3_expectation *found = (struct etm3_expectation *)ahead;
    while (expectation_next(ahead)) {
        g_queue_clear_full((GQueue *)&found->accesses, g_free);
    }
    const struct etm3_session *sessions = (const void *)found->sessions->data;
    guint begun = 0;
    for (const struct flow_mark *mark = c->mark; mark < c->marks_end; mark++) {
        if (mark->node != ahead->node || mark->type != CSSIM_MARK_RESTART) {
            continue;
        }
        guint before = begun;
        while (begun < found->sessions->len && sessions[begun].position <= mark->position) {
            begun++;
        }
        if (begun > before &&
            (!before || sessions[begun - 1].options != sessions[before - 1].options)) {
            g_array_append_vals(c->options_changes,
                                &(struct options_change){mark->offset, sessions[begun - 1].options},
                                1);
        }
    }
    return true;
}

/* Forgets the accesses before a position. Returns the first of them, or one of no size. */
static struct cssim_access drop_accesses(struct comparison *c, uint64_t position)
{
    GQueue *accesses = &expected(c)->accesses;
    struct cssim_access first = {0};

    while (accesses->head &&
           ((struct expected_access *)accesses->head->data)->position < position) {
        g_autofree struct expected_access *dropped = g_queue_pop_head(accesses);
        first = first.size ? first : dropped->access;
    }
    return first;
}

static bool require_accesses(struct comparison *c, uint64_t position)
{
    struct cssim_access missing = drop_accesses(c, position);

    return !missing.size || own(c)->data_is_suppressed ||
           differ(c, LAST_PACKET, NULL, "no data for the access at 0x%" PRIx32 " before that",
                  missing.address);
}

static bool take_overflow_if_marked(struct comparison *c, uint64_t offset)
{
    const struct flow_mark *mark = comparison_peek_mark(c);

    if (!mark || mark->type != CSSIM_MARK_OVERFLOW || mark->offset != offset) {
        return true;
    }
    return (c->is_lost || require_accesses(c, MAX(mark->position, 1) - 1)) &&
           comparison_take_overflow(c, offset);
}

static bool take_waiting_sync(struct comparison *c)
{
    if (!own(c)->has_sync) {
        return true;
    }
    own(c)->has_sync = false;
    own(c)->atoms = 0;
    if (!take_overflow_if_marked(c, own(c)->sync_offset)) {
        return false;
    }
    const struct flow_mark *mark = comparison_peek_mark(c);
    bool was_lost = c->is_lost;
    if (!comparison_take_sync(c, own(c)->sync_offset)) {
        return false;
    }
    if (was_lost) {
        drop_accesses(c, mark->position);
        /* Whether data is being suppressed was said before the gap. */
        own(c)->data_is_suppressed = c->config & ETMCR_SUPPRESSES_DATA;
    }
    return true;
}

/* Data follows the atom of its instruction, whose range OpenCSD may still be holding back. */
static bool check_data(struct comparison *c, const struct decoder_packet *packet)
{
    const struct expectation *e = c->expectation;
    ocsd_etmv3_pkt_type type = packet->as->etm3.type;

    if (e->count < own(c)->atoms) {
        return differ(c, LAST_PACKET, NULL, "data that follows no instruction");
    }
    uint64_t position = own(c)->atoms
                            ? e->queue[(e->first + own(c)->atoms - 1) % EXPECTED_QUEUE].position
                            : own(c)->matched_position;
    if (!require_accesses(c, position)) {
        return false;
    }
    own(c)->data_is_suppressed = type == ETM3_PKT_DATA_SUPPRESSED;
    if (own(c)->data_is_suppressed && (c->config & ETMCR_SUPPRESSES_DATA)) {
        return true;
    }
    struct etm3_data data = etm3_data_read(packet, c->config, own(c)->data_address);
    g_autofree struct expected_access *made = g_queue_pop_head(&expected(c)->accesses);
    if (!made || made->position != position ||
        (type != ETM3_PKT_NORM_DATA && type != ETM3_PKT_VAL_NOT_TRACED)) {
        return differ(c, LAST_PACKET, NULL, "data for an access that it did not make");
    }
    own(c)->data_address = data.address;
    own(c)->word_address = data.has_address ? data.address : own(c)->word_address + 4;
    if (((c->config & ETM3_TRACES_ADDRESSES) && own(c)->word_address != made->access.address) ||
        ((c->config & ETM3_TRACES_VALUES) &&
         (!data.has_value || data.value != made->access.value))) {
        return differ(c, LAST_PACKET, NULL,
                      "its access as 0x%" PRIx32 " at 0x%" PRIx32 ", not 0x%" PRIx32
                      " at 0x%" PRIx32,
                      data.value, own(c)->word_address, made->access.value, made->access.address);
    }
    c->tally->accesses++;
    return true;
}

static size_t atoms_in(const struct comparison *c, const union any_packet *packet)
{
    if (c->input->source->kind == CSSIM_KIND_ETM3) {
        return packet->etm3.type == ETM3_PKT_P_HDR ? packet->etm3.atom.num : 0;
    }
    if (packet->ptm.type == PTM_PKT_ATOM) {
        return packet->ptm.atom.num;
    }
    return packet->ptm.type == PTM_PKT_WPOINT_UPDATE ||
           (packet->ptm.type == PTM_PKT_BRANCH_ADDRESS && !packet->ptm.exception.bits.present);
}

static bool check_packet(struct comparison *c, const struct decoder_packet *packet)
{
    if (!take_waiting_sync(c)) {
        return false;
    }
    if (packet->role == PACKET_SYNC) {
        own(c)->has_sync = true;
        own(c)->sync_offset = c->source_offset;
    }
    /* A trigger that comes before any I-sync makes no element. */
    c->triggers += c->input->source->kind == CSSIM_KIND_PTM
                       ? packet->as->ptm.type == PTM_PKT_TRIGGER
                       : packet->as->etm3.type == ETM3_PKT_TRIGGER;
    own(c)->atoms += atoms_in(c, packet->as);
    comparison_prepare_code(c, own(c)->atoms);
    return packet->role != PACKET_DATA || check_data(c, packet);
}

static uint64_t from_gray_code(uint64_t code)
{
    for (unsigned shift = 1; shift < 64; shift *= 2) {
        code ^= code >> shift;
    }
    return code;
}

/* `item` is NULL after a difference. */
static inline bool check_match(struct comparison *c, const struct expected *item)
{
    if (!item) {
        return false;
    }
    own(c)->atoms -= own(c)->atoms > 0 && !item->is_exception;
    own(c)->matched_position = item->position;
    return !expected(c)->accesses.head || require_accesses(c, item->position);
}

static bool check_element(void *comparison, uint64_t offset, const ocsd_generic_trace_elem *element)
{
    struct comparison *c = comparison;

    if (G_LIKELY(element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)) {
        return check_match(c, comparison_take_range(c, offset, decoded_range(element)));
    }
    if (element->elem_type == OCSD_GEN_TRC_ELEM_EXCEPTION) {
        return check_match(c, comparison_take_exception(c, offset, element));
    }
    if (element->elem_type == OCSD_GEN_TRC_ELEM_EVENT) {
        return true;
    }
    if (element->elem_type == OCSD_GEN_TRC_ELEM_TIMESTAMP &&
        !(c->input->source->ids.etmccer & ETMCCER_BINARY_TIMESTAMPS)) {
        return comparison_check_timestamp(c, offset, from_gray_code(element->timestamp));
    }
    return comparison_check_element(c, offset, element);
}

static void pass(struct comparison *c, uint64_t position)
{
    drop_accesses(c, position);
}

static bool end_decode(struct comparison *c)
{
    return take_waiting_sync(c) && take_overflow_if_marked(c, c->source_offset);
}

static bool check_ending(struct comparison *c)
{
    uint64_t fired = expected(c)->oracle.triggers;
    bool is_whole = !c->input->pieces && !c->input->sink_wrapped && c->overflows == 0;

    if (c->triggers > fired || (is_whole && c->triggers < fired)) {
        return differ(c, LAST_PACKET, NULL, "%" PRIu64 " triggers, where %" PRIu64 " fired",
                      c->triggers, fired);
    }
    return c->is_lost || require_accesses(c, UINT64_MAX);
}

const struct checks etm3_checks = {
    .size = sizeof(struct etm3_comparison),
    .check_packet = check_packet,
    .check_element = check_element,
    .begin = begin,
    .pass = pass,
    .end_decode = end_decode,
    .check_ending = check_ending,
};
