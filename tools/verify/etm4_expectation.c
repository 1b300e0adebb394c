/* What a decoder should give for an ETMv4 or an ETE: a range up to each branch or exception. */
#include "verify/etm4_expectation.h"

static struct etm4_expectation *own(struct expectation *e)
{
    return (struct etm4_expectation *)e;
}

static void init(struct expectation *e, const struct trace_source *source)
{
    own(e)->view.is_ete = source->kind == CSSIM_KIND_ETE;
    own(e)->view.has_short_vmid = (source->ids.idr[2] >> 10 & 0x1F) == 1;
}

/* Follows each change of the registers or the context. */
static void ask_oracle(struct expectation *e)
{
    const struct view_oracle *view = &own(e)->view;

    own(e)->is_allowed = view_oracle_allows(view, &e->context);
    own(e)->views_all =
        !view_oracle_uses_addresses(view) && view_oracle_includes(view, &e->context, 0) == YES;
    own(e)->uses_q = view_oracle_uses_q(view);
    e->traced_context = view_oracle_context(view, &e->context);
}

static bool remembers_blocks(const struct expectation *e)
{
    return view_oracle_uses_addresses(&((const struct etm4_expectation *)e)->view);
}

static void clear(struct expectation *e)
{
    g_queue_clear_full(&own(e)->notes, g_free);
}

static void add_note(struct expectation *e, enum note_type type, uint8_t events)
{
    const struct note note = {type, events, e->taken + e->count, e->position};
    g_queue_push_tail(&own(e)->notes, g_memdup2(&note, sizeof(note)));
}

/* Instructions that never reach a branch or an exception while the unit is on make no trace. */
static void take_write(struct expectation *e, uint32_t offset, uint32_t value)
{
    view_oracle_write(&own(e)->view, offset, value);
    ask_oracle(e);
    if (!view_oracle_is_enabled(&own(e)->view)) {
        expectation_drop_run(e);
        own(e)->is_in_transaction = false;
    }
}

static bool is_viewed(struct expectation *e, enum truth verdict, uint64_t position)
{
    struct etm4_expectation *etm = own(e);

    if (verdict != MAYBE) {
        return verdict == YES;
    }
    for (; etm->mark < etm->marks_end; etm->mark++) {
        if (etm->mark->node == e->node && mark_is_view(etm->mark)) {
            if (etm->mark->position > position) {
                break;
            }
            etm->is_marked_off = etm->mark->type == CSSIM_MARK_VIEW_OFF;
        }
    }
    return !etm->is_marked_off;
}

static inline void end_run(struct expectation *e, uint64_t address)
{
    struct expected *run = expectation_run(e);

    run->is_taken = address != run->end;
    run->is_taken |= !cssim_ending_is_conditional(own(e)->last_block.ending);
    run->target = address;
    e->count += run->instructions > 0;
}

/* The CPU has come to `address`, which ends a run that ended in a branch. */
static inline void arrive(struct expectation *e, uint64_t address, bool at_exception)
{
    const struct etm4_expectation *etm = own(e);
    /* Trace that is on stays on up to the next branch or exception. */
    bool is_inside_run = e->has_run && etm->last_block.ending == CSSIM_END_NONE;

    if (e->has_run && (!is_inside_run || at_exception)) {
        if (etm->uses_q) {
            expectation_run(e)->may_be_in_q = view_oracle_allows_q(
                &etm->view, &e->context, cssim_block_last_address(&etm->last_block) & ~UINT64_C(1));
        }
        end_run(e, address);
        e->has_run = false;
    }
    if (!is_inside_run && !etm->is_allowed) {
        e->is_tracing = false;
    }
}

/* Trace that comes on inside a transaction says so. */
static inline void show_transaction(struct expectation *e)
{
    struct etm4_expectation *etm = own(e);

    if (etm->transaction_depth > 0 && etm->view.is_ete && !etm->is_in_transaction) {
        etm->is_in_transaction = true;
        add_note(e, NOTE_TRANSACTION_START, 0);
    }
}

/* Unless all are viewed: the index of the first instruction that is, or their number. */
static unsigned run_filters(struct expectation *e, const struct cssim_block *block, uint8_t *events)
{
    struct view_oracle *view = &own(e)->view;
    unsigned first = block->instructions;

    if (!view_oracle_uses_addresses(view)) {
        return first;
    }
    for (unsigned i = 0; i < block->instructions; i++) {
        uint64_t address = (block->address & ~UINT64_C(1)) + cssim_block_offset(block, i);
        struct verdict verdict = view_oracle_run(view, &e->context, address);
        *events |= verdict.events;
        if (i < first && is_viewed(e, verdict.is_viewed, e->position + i)) {
            first = i;
        }
    }
    view_oracle_wait(view);
    *events = *events & ~view_oracle_unsure_events(view) ? *events : 0;
    return first;
}

static bool take_block(struct expectation *e, uint32_t word)
{
    struct known_block *known = expectation_block(e, word);
    const struct cssim_block *block = &known->block;
    uint8_t events = 0;

    if (e->has_run && own(e)->last_block.ending != CSSIM_END_NONE) {
        arrive(e, block->address, false);
        if (own(e)->views_all && !own(e)->uses_q && own(e)->transaction_depth == 0) {
            e->plain = (struct plain_stretch){true, 0, UINT64_MAX};
        }
        return false;
    }
    unsigned first = own(e)->views_all ? 0 : run_filters(e, block, &events);
    if (e->has_run && expectation_run(e)->end != block->address) {
        expectation_drop_run(e);
    }
    if (e->has_run) {
        first = 0;
    } else {
        e->is_tracing = e->has_run = first < block->instructions;
        e->filtered += first;
        *expectation_open(e) = (struct expected){
            .start = block->address + (first ? cssim_block_offset(block, first) : 0),
            .is_aarch32 = e->context.is_aarch32,
            .context = e->traced_context,
            .position = e->position + first};
    }
    if (e->has_run) {
        show_transaction(e);
        expectation_apply_code(e, known);
        struct expected *run = expectation_run(e);
        run->end = block->address + block->size;
        run->instructions += block->instructions - first;
        own(e)->last_block = *block;
    }
    if (events) {
        add_note(e, NOTE_EVENTS, events);
    }
    e->position += block->instructions;
    e->instructions += block->instructions;
    return true;
}

static void take_blocks(struct expectation *e, size_t count, uint64_t position)
{
    expectation_take_blocks(e, count, position, take_block);
}

static void take_exception(struct expectation *e, const struct cssim_event *event)
{
    const struct view_oracle *view = &own(e)->view;
    /* Packets cannot carry the two low bits of a misaligned address. */
    bool is_t32 = e->context.is_aarch32 && (event->return_address & 1);
    uint64_t address = event->return_address & ~(uint64_t)(is_t32 ? 1 : 3);

    arrive(e, address | is_t32, true);
    bool is_traced = e->is_tracing || view_oracle_forces(view, &e->context, event->exception) ||
                     is_viewed(e, view_oracle_includes(view, &e->context, address), e->position);
    e->context.level = event->context.level;
    e->context.is_aarch32 = event->context.is_aarch32;
    if (is_traced) {
        show_transaction(e);
        *expectation_open(e) = (struct expected){.is_exception = true,
                                                 .end = address,
                                                 .exception = (uint16_t)event->exception,
                                                 .position = e->position};
        e->count++;
        e->is_tracing = view_oracle_allows(view, &e->context);
    }
    e->position++;
}

/* To an ETE, TSTART is a branch to the next instruction, which no filter can end the trace at. */
static void start_transaction(struct expectation *e)
{
    own(e)->transaction_depth++;
    if (own(e)->view.is_ete && e->has_run && own(e)->last_block.ending == CSSIM_END_NONE) {
        struct expected rest = *expectation_run(e);
        rest.start = rest.end;
        rest.instructions = 0;
        rest.position = e->position;
        end_run(e, rest.start);
        *expectation_run(e) = rest;
    }
    if (e->is_tracing) {
        show_transaction(e);
    }
}

static void end_transactions(struct expectation *e, enum note_type type)
{
    if (own(e)->is_in_transaction) {
        add_note(e, type, 0);
    }
    own(e)->is_in_transaction = false;
    own(e)->transaction_depth = 0;
}

static bool take_event(struct expectation *e, const struct cssim_event *event)
{
    if (event->type == CSSIM_EVENT_EXCEPTION) {
        take_exception(e, event);
    } else if (event->type == CSSIM_EVENT_CONTEXT) {
        e->context = event->context;
    } else if (event->type == CSSIM_EVENT_TRANSACTION_START) {
        start_transaction(e);
    } else if (event->type == CSSIM_EVENT_TRANSACTION_COMMIT && own(e)->transaction_depth > 1) {
        own(e)->transaction_depth--;
    } else if (event->type == CSSIM_EVENT_TRANSACTION_COMMIT) {
        end_transactions(e, NOTE_TRANSACTION_COMMIT);
    } else if (event->type == CSSIM_EVENT_TRANSACTION_FAILURE) {
        bool stays_on = e->is_tracing && own(e)->is_in_transaction &&
                        view_oracle_allows(&own(e)->view, &e->context);
        expectation_drop_run(e);
        e->is_tracing = stays_on;
        end_transactions(e, NOTE_TRANSACTION_FAILURE);
    }
    ask_oracle(e);
    return true;
}

const struct expectation_rules etm4_expectation_rules = {
    .size = sizeof(struct etm4_expectation),
    .init = init,
    .clear = clear,
    .take_write = take_write,
    .take_blocks = take_blocks,
    .take_event = take_event,
    .remembers_blocks = remembers_blocks,
    .end_flow = expectation_drop_run,
};
