#include "verify/matcher.h"

#include "cssim/stm.h"

enum {
    CONTEXT_FIELDS = 1 << FIELD_ISA | 1 << FIELD_EL | 1 << FIELD_CONTEXT | 1 << FIELD_VMID,
    /* What cssim's Q element stands for if it has no count. */
    UNCOUNTED_Q_RANGES = 16,
};

static void advance(struct matcher *m)
{
    m->has_next = fread(&m->next, sizeof(m->next), 1, m->expected) == 1;
    m->given = 0;
    m->is_in_cut_range = false;
}

void matcher_start(struct matcher *m)
{
    rewind(m->expected);
    advance(m);
}

static bool next_is(const struct matcher *m, enum entry_type type)
{
    return m->has_next && m->next.type == type;
}

/* A decoder need not speak of a gap at the start. */
static void pass_unspoken(struct matcher *m)
{
    while ((m->omits_exceptions && next_is(m, ENTRY_EXCEPTION)) ||
           (!m->has_begun && next_is(m, ENTRY_GAP) && !entry_has(&m->next, FIELD_CUT))) {
        advance(m);
    }
}

static bool is_at_range(const struct matcher *m, uint64_t start)
{
    return next_is(m, ENTRY_RANGE) && m->given == 0 && m->next.fields[FIELD_START] == start;
}

/* One range may stand for several that lie end to end. */
static bool take_range(struct matcher *m, const struct entry *decoded)
{
    uint64_t start = decoded->fields[FIELD_START];

    for (uint64_t left = decoded->fields[FIELD_COUNT]; left > 0; advance(m)) {
        if (!is_at_range(m, start) || m->next.fields[FIELD_COUNT] > left) {
            return false;
        }
        left -= m->next.fields[FIELD_COUNT];
        start = m->next.fields[FIELD_END];
        const uint32_t ending = 1 << FIELD_END | 1 << FIELD_TAKEN | 1 << FIELD_NEXT;
        if (!entries_agree(&m->next, decoded, CONTEXT_FIELDS | (left == 0 ? ending : 0)) ||
            (left > 0 && start >= decoded->fields[FIELD_END])) {
            return false;
        }
        m->tally->instructions += m->next.fields[FIELD_COUNT];
    }
    return true;
}

static bool take_instruction(struct matcher *m, const struct entry *decoded)
{
    const uint64_t address = decoded->fields[FIELD_START];
    const uint64_t *range = m->next.fields;
    const uint64_t step = address - m->last_address;
    const bool is_t32 = range[FIELD_ISA] == ISA_T32;

    if (!next_is(m, ENTRY_RANGE) || !entries_agree(&m->next, decoded, CONTEXT_FIELDS) ||
        address >= range[FIELD_END] ||
        (m->given == 0 ? address != range[FIELD_START] : step != 4 && !(is_t32 && step == 2))) {
        return false;
    }
    m->last_address = address;
    m->tally->instructions++;
    if (++m->given == range[FIELD_COUNT]) {
        advance(m);
    }
    return true;
}

static bool take_q(struct matcher *m, const struct entry *decoded)
{
    const bool is_counted = entry_has(decoded, FIELD_COUNT);
    uint64_t start = decoded->fields[FIELD_START];

    for (uint64_t left = is_counted ? decoded->fields[FIELD_COUNT] : UNCOUNTED_Q_RANGES; left > 0;
         advance(m)) {
        const uint64_t part = is_counted ? m->next.fields[FIELD_COUNT] : 1;
        if (!is_at_range(m, start) || !entry_has(&m->next, FIELD_NEXT) || part > left) {
            return false;
        }
        left -= part;
        start = m->next.fields[FIELD_NEXT];
        if (left == 0 && start != decoded->fields[FIELD_NEXT]) {
            return false;
        }
        m->tally->instructions += m->next.fields[FIELD_COUNT];
    }
    return true;
}

static bool is_cut(const struct entry *gap, const struct entry *decoded)
{
    return entry_has(gap, FIELD_CUT) && entry_has(decoded, FIELD_START) &&
           decoded->fields[FIELD_START] == gap->fields[FIELD_CUT];
}

/* The range that an overflow may have cut off counts for nothing. */
static bool take_cut_range(struct matcher *m, const struct entry *decoded)
{
    const bool begins = !m->is_in_cut_range && is_cut(&m->next, decoded);
    const bool goes_on = m->is_in_cut_range && decoded->type == ENTRY_INSTRUCTION &&
                         decoded->fields[FIELD_START] - m->last_address - 1 < 4;

    m->is_in_cut_range = true;
    m->last_address = decoded->fields[FIELD_START];
    return begins || goes_on;
}

static bool take_same(struct matcher *m, const struct entry *decoded)
{
    if (!next_is(m, decoded->type) || !entries_agree(&m->next, decoded, UINT32_MAX)) {
        return false;
    }
    *(decoded->type == ENTRY_EXCEPTION ? &m->tally->exceptions : &m->tally->messages) += 1;
    advance(m);
    return true;
}

static bool take_entry(struct matcher *m, const struct entry *decoded)
{
    switch (decoded->type) {
    case ENTRY_RANGE:
        return take_range(m, decoded);
    case ENTRY_INSTRUCTION:
        return take_instruction(m, decoded);
    case ENTRY_Q:
        return take_q(m, decoded);
    default:
        return take_same(m, decoded);
    }
}

bool matcher_take(struct matcher *m, const struct entry *decoded)
{
    /* Hardware events are not in the flow. */
    if (entry_has(decoded, FIELD_MASTER) &&
        decoded->fields[FIELD_MASTER] == CSSIM_STM_EVENT_MASTER) {
        return true;
    }
    if (decoded->type == ENTRY_GAP) {
        m->has_spoken_of_gap = true;
        return true;
    }
    pass_unspoken(m);
    m->has_begun = true;
    if (next_is(m, ENTRY_GAP) && !m->has_spoken_of_gap) {
        return take_cut_range(m, decoded);
    }
    /* Between two overflows there may be nothing but a cut range. */
    bool may_be_cut = false;
    for (unsigned gaps = 0; next_is(m, ENTRY_GAP); gaps++) {
        may_be_cut |= gaps > 0 && is_cut(&m->next, decoded);
        advance(m);
        pass_unspoken(m);
    }
    m->has_spoken_of_gap = false;
    return (may_be_cut && !is_at_range(m, decoded->fields[FIELD_START])) || take_entry(m, decoded);
}

bool matcher_end(struct matcher *m)
{
    for (pass_unspoken(m); next_is(m, ENTRY_GAP); pass_unspoken(m)) {
        advance(m);
    }
    return !m->has_next;
}
