/*
 * What the packets of ETMv4 and ETE mean for a comparison. With speculation, OpenCSD gives ranges
 * long after their packets, so this keeps its own count of the items that packets have spoken for.
 */
#include "verify/checks.h"
#include "verify/etm4_expectation.h"

enum {
    TRCIDR0_COMMOPT = 1 << 29,
    COMMITS_IN_COUNTS_VERSION = 0x010601,
    /* What this unit's Q element stands for if it has no count. */
    UNCOUNTED_Q_BRANCHES = 16,
};

struct etm4_comparison {
    struct comparison base;
    uint64_t spoken_for;
    uint64_t restart_position;
    uint64_t doubtful_position; /* 1 more than that of the last sync after a loss */
};

static struct etm4_comparison *own(struct comparison *c)
{
    return (struct etm4_comparison *)c;
}

static struct etm4_expectation *expected(const struct comparison *c)
{
    return (struct etm4_expectation *)c->expectation;
}

static bool begin(struct comparison *c, GError **error)
{
    (void)error;
    expected(c)->mark = c->mark;
    expected(c)->marks_end = c->marks_end;
    return true;
}

/* The flow is not read past the next mark on a guess, since a loss may lie there. */
static uint64_t horizon(struct comparison *c)
{
    const struct flow_mark *mark = comparison_peek_mark(c);
    return mark ? mark->position : UINT64_MAX;
}

/* The first note that must show in the trace. */
static const struct note *peek_note(const struct comparison *c)
{
    const uint8_t unsure = view_oracle_unsure_events(&expected(c)->view);
    const struct note *note;

    while ((note = g_queue_peek_head(&expected(c)->notes)) && note->type == NOTE_EVENTS &&
           !(note->events & ~unsure)) {
        g_free(g_queue_pop_head(&expected(c)->notes));
    }
    return note;
}

static const char *const note_names[] = {
    [NOTE_EVENTS] = "an Event packet",
    [NOTE_TRANSACTION_START] = "the start of a transaction",
    [NOTE_TRANSACTION_COMMIT] = "the commit of a transaction",
    [NOTE_TRANSACTION_FAILURE] = "the failure of a transaction",
};

static bool miss_note(struct comparison *c, const struct expected *ran, const struct note *note)
{
    return differ(c, LAST_PACKET, ran, "no sign of %s before this", note_names[note->type]);
}

/* A transaction's events take no position, so those at a sync may have been lost before it. */
static void pass_doubtful_notes(struct comparison *c, enum note_type seen)
{
    for (const struct note *note; (note = peek_note(c)) && note->type != NOTE_EVENTS &&
                                  note->type != seen &&
                                  note->position + 1 == own(c)->doubtful_position;) {
        g_free(g_queue_pop_head(&expected(c)->notes));
    }
}

static bool check_note(struct comparison *c, enum note_type type, uint8_t events)
{
    struct expectation *e = c->expectation;
    /* A transaction's events take no position, so they may lie at the horizon. */
    const uint64_t limit = type == NOTE_EVENTS ? horizon(c) : UINT64_MAX;

    pass_doubtful_notes(c, type);
    while (!peek_note(c) && e->taken + e->count <= own(c)->spoken_for && e->position < limit &&
           expectation_step(e)) {
        pass_doubtful_notes(c, type);
    }
    const uint8_t sure = (uint8_t)~view_oracle_unsure_events(&expected(c)->view);
    const struct note *note = peek_note(c);
    /* The registers of a session are read with its first word, which is then past the horizon. */
    if (type == NOTE_EVENTS && (!(events & sure) || own(c)->restart_position == limit)) {
        return true;
    }
    if (!note || note->type != type || note->items_before != own(c)->spoken_for) {
        return differ(c, LAST_PACKET, NULL, "%s where none belongs", note_names[type]);
    }
    if ((note->events ^ events) & sure) {
        return differ(c, LAST_PACKET, NULL, "events 0x%X, not 0x%X", events & sure,
                      note->events & sure);
    }
    g_free(g_queue_pop_head(&expected(c)->notes));
    return true;
}

static bool pass_notes(struct comparison *c, uint64_t position, bool is_loss)
{
    pass_doubtful_notes(c, NOTE_EVENTS);
    for (const struct note *note; (note = peek_note(c)) && note->position < position;) {
        if (!is_loss) {
            return miss_note(c, NULL, note);
        }
        g_free(g_queue_pop_head(&expected(c)->notes));
    }
    return true;
}

static bool take_sync(struct comparison *c, const struct flow_mark *mark)
{
    const bool was_lost = c->is_lost;

    if (!comparison_take_sync(c, c->source_offset)) {
        return false;
    }
    if (!was_lost && own(c)->spoken_for != c->expectation->taken) {
        return differ(c, LAST_PACKET, NULL, "a sync before all was committed");
    }
    own(c)->spoken_for = c->expectation->taken;
    own(c)->doubtful_position = was_lost ? mark->position + 1 : own(c)->doubtful_position;
    if (mark->type == CSSIM_MARK_RESTART) {
        own(c)->restart_position = mark->position;
        expected(c)->is_in_transaction = false;
    }
    return pass_notes(c, mark->position, was_lost);
}

static void take_atoms(struct comparison *c, unsigned count)
{
    struct expectation *e = c->expectation;

    own(c)->spoken_for += count;
    if (own(c)->spoken_for > e->taken) {
        expectation_read(e, own(c)->spoken_for - e->taken, horizon(c));
    }
}

/* An exception, a Q element and a source address each speak for the items up to some one. */
static bool ends_element(const ocsd_etmv4_i_pkt *packet, const struct expected *item,
                         uint64_t items, uint64_t instructions)
{
    if (item->is_exception || packet->type == ETM4_PKT_I_EXCEPT) {
        return item->is_exception || items > 1;
    }
    if (packet->type != ETM4_PKT_I_Q) {
        return item->is_taken;
    }
    return packet->Q_pkt.count_present ? instructions >= packet->Q_pkt.q_count
                                       : items == UNCOUNTED_Q_BRANCHES;
}

static bool take_element(struct comparison *c, const ocsd_etmv4_i_pkt *packet)
{
    uint64_t instructions = 0;
    struct expected *item;

    for (uint64_t items = 1; (item = expectation_look_at(c->expectation, own(c)->spoken_for));
         items++) {
        own(c)->spoken_for++;
        instructions += item->instructions;
        if (packet->type == ETM4_PKT_I_Q && !item->may_be_in_q) {
            return differ(c, LAST_PACKET, item, "a Q element, which is not allowed there");
        }
        if (ends_element(packet, item, items, instructions)) {
            break;
        }
        item->joins_next = packet->type != ETM4_PKT_I_EXCEPT;
    }
    return true;
}

static bool take_cycle_count(struct comparison *c, const ocsd_etmv4_i_pkt *packet)
{
    const uint32_t *ids = c->input->source->ids.idr;

    return ids[8] == 0 || (ids[0] & TRCIDR0_COMMOPT) || packet->commit_elements == 0 ||
           ocsd_get_version() >= COMMITS_IN_COUNTS_VERSION ||
           fail(&c->expectation->failure,
                "cannot judge: %s has commits in its cycle counts, and OpenCSD %s ignores them. "
                "Build with OpenCSD 1.6.1 or later, as docs/decoders.md describes",
                c->input->source->name, ocsd_get_version_str());
}

static bool take_packet(struct comparison *c, const ocsd_etmv4_i_pkt *packet)
{
    switch (packet->type) {
    case ETM4_PKT_I_ASYNC:
        return take_sync(c, comparison_peek_mark(c));
    case ETM4_PKT_I_OVERFLOW:
        return comparison_take_overflow(c, c->source_offset);
    case ETM4_PKT_I_EXCEPT:
    case ETM4_PKT_I_Q:
        return take_element(c, packet);
    case ETM4_PKT_I_CCNT_F1:
    case ETM4_PKT_I_CCNT_F2:
    case ETM4_PKT_I_CCNT_F3:
        return take_cycle_count(c, packet);
    case ETM4_PKT_I_CANCEL_F1:
    case ETM4_PKT_I_CANCEL_F1_MISPRED:
    case ETM4_PKT_I_CANCEL_F2:
    case ETM4_PKT_I_CANCEL_F3:
        own(c)->spoken_for -= packet->cancel_elements;
        return true;
    case ETM4_PKT_I_DISCARD:
        own(c)->spoken_for = c->expectation->taken;
        return true;
    case ETM4_PKT_I_EVENT:
        return check_note(c, NOTE_EVENTS, packet->event_val);
    case ETE_PKT_I_TRANS_ST:
        return check_note(c, NOTE_TRANSACTION_START, 0);
    case ETE_PKT_I_TRANS_COMMIT:
        return check_note(c, NOTE_TRANSACTION_COMMIT, 0);
    case ETE_PKT_I_TRANS_FAIL:
        return check_note(c, NOTE_TRANSACTION_FAILURE, 0);
    default:
        break;
    }
    if (packet->type >= ETE_PKT_I_SRC_ADDR_MATCH && packet->type <= ETE_PKT_I_SRC_ADDR_L_64IS1) {
        return take_element(c, packet);
    }
    if (packet->type >= ETM4_PKT_I_ATOM_F6 && packet->type <= ETM4_PKT_I_ATOM_F3) {
        take_atoms(c, packet->atom.num);
    }
    return true;
}

static bool check_packet(struct comparison *c, const struct decoder_packet *packet)
{
    bool matches = take_packet(c, &packet->as->etm4);

    comparison_prepare_code(c, 0);
    return matches;
}

/* `item` is NULL after a difference. */
static inline bool check_match(struct comparison *c, const struct expected *item)
{
    if (!item || !expected(c)->notes.head) {
        return item != NULL;
    }
    pass_doubtful_notes(c, NOTE_EVENTS);
    const struct note *note = peek_note(c);
    return !note || note->items_before >= c->expectation->taken || miss_note(c, item, note);
}

/* Makes one item of those that the next element stands for. NULL if there is none. */
static inline struct expected *join_items(struct expectation *e)
{
    struct expected *item;

    while ((item = expectation_look_at(e, e->taken)) && item->joins_next && e->count > 1) {
        const struct expected *first = expectation_next(e);
        item = expectation_look_at(e, e->taken);
        item->start = first->start;
        item->instructions += first->instructions;
    }
    return item;
}

/* OpenCSD gives where it began, its count if it has one, and where the CPU went on. */
static bool check_q(struct comparison *c, uint64_t offset, const ocsd_generic_trace_elem *element)
{
    struct expected *ran = join_items(c->expectation);
    struct decoded_range decoded = decoded_range(element);

    decoded.start = element->st_addr;
    decoded.is_taken = true;
    if (ran) {
        decoded.start |= ran->start & 1;
        decoded.instructions = decoded.instructions ? decoded.instructions : ran->instructions;
        ran->end = ran->target;
        ran->is_taken = true;
    }
    return check_match(c, comparison_take_range(c, offset, decoded));
}

static bool check_element(void *comparison, uint64_t offset, const ocsd_generic_trace_elem *element)
{
    struct comparison *c = comparison;

    if (G_LIKELY(element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)) {
        join_items(c->expectation);
        return check_match(c, comparison_take_range(c, offset, decoded_range(element)));
    }
    if (element->elem_type == OCSD_GEN_TRC_ELEM_EXCEPTION) {
        return check_match(c, comparison_take_exception(c, offset, element));
    }
    if (element->elem_type == OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH) {
        return check_q(c, offset, element);
    }
    /* Events were checked as packets. */
    return element->elem_type == OCSD_GEN_TRC_ELEM_EVENT ||
           comparison_check_element(c, offset, element);
}

static void pass(struct comparison *c, uint64_t position)
{
    pass_notes(c, position, true);
}

static bool check_ending(struct comparison *c)
{
    return pass_notes(c, UINT64_MAX, c->is_lost);
}

const struct checks etm4_checks = {
    .size = sizeof(struct etm4_comparison),
    .check_packet = check_packet,
    .check_element = check_element,
    .begin = begin,
    .pass = pass,
    .check_ending = check_ending,
};
