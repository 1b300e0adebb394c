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

static void end_run(struct expectation *e, uint64_t address)
{
    e->run.is_taken = !cssim_ending_is_conditional(own(e)->run_ending) || address != e->run.end;
    e->run.target = address;
    if (e->run.instructions > 0) {
        expectation_push(e, e->run);
    }
}

/* The CPU has come to `address`, which ends a run that ended in a branch. */
static void arrive(struct expectation *e, uint64_t address, bool at_exception)
{
    const struct etm4_expectation *etm = own(e);
    /* Trace that is on stays on up to the next branch or exception. */
    bool is_inside_run = e->has_run && etm->run_ending == CSSIM_END_NONE;

    if (e->has_run && (!is_inside_run || at_exception)) {
        e->run.may_be_in_q = view_oracle_allows_q(&etm->view, &e->context, etm->last_instruction);
        end_run(e, address);
        e->has_run = false;
    }
    if (!is_inside_run && !view_oracle_allows(&etm->view, &e->context)) {
        e->is_tracing = false;
    }
}

/* Trace that comes on inside a transaction says so. */
static void show_transaction(struct expectation *e)
{
    struct etm4_expectation *etm = own(e);

    if (etm->view.is_ete && etm->transaction_depth > 0 && !etm->is_in_transaction) {
        etm->is_in_transaction = true;
        add_note(e, NOTE_TRANSACTION_START, 0);
    }
}

/* Returns the index of the first instruction that is viewed, or their number. */
static unsigned run_filters(struct expectation *e, const struct cssim_block *block, uint8_t *events)
{
    struct view_oracle *view = &own(e)->view;
    unsigned first = block->instructions;

    if (!view_oracle_uses_addresses(view)) {
        return view_oracle_includes(view, &e->context, block->address) == YES ? 0 : first;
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
    return first;
}

static bool take_block(struct expectation *e, const struct known_block *known)
{
    const struct cssim_block *block = &known->block;
    uint8_t events = 0;

    if (e->has_run && own(e)->run_ending != CSSIM_END_NONE) {
        arrive(e, block->address, false);
        return false;
    }
    unsigned first = run_filters(e, block, &events);
    if (e->has_run && e->run.end != block->address) {
        expectation_drop_run(e);
    }
    if (e->has_run) {
        first = 0;
    } else {
        e->is_tracing = e->has_run = first < block->instructions;
        e->filtered += first;
        e->run = (struct expected){.start = block->address + cssim_block_offset(block, first),
                                   .is_aarch32 = e->context.is_aarch32,
                                   .context = view_oracle_context(&own(e)->view, &e->context),
                                   .position = e->position + first};
    }
    if (e->has_run) {
        show_transaction(e);
        expectation_apply_code(e, known);
        e->run.end = block->address + block->size;
        e->run.instructions += block->instructions - first;
        own(e)->run_ending = block->ending;
        own(e)->last_instruction = cssim_block_last_address(block) & ~UINT64_C(1);
    }
    if (events & ~view_oracle_unsure_events(&own(e)->view)) {
        add_note(e, NOTE_EVENTS, events);
    }
    e->position += block->instructions;
    e->instructions += block->instructions;
    return true;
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
        expectation_push(e, (struct expected){.is_exception = true,
                                              .end = address,
                                              .exception = event->exception,
                                              .position = e->position});
        e->is_tracing = view_oracle_allows(view, &e->context);
    }
    e->position++;
}

/* To an ETE, TSTART is a branch to the next instruction, which no filter can end the trace at. */
static void start_transaction(struct expectation *e)
{
    own(e)->transaction_depth++;
    if (own(e)->view.is_ete && e->has_run && own(e)->run_ending == CSSIM_END_NONE) {
        end_run(e, e->run.end);
        e->run.start = e->run.end;
        e->run.instructions = 0;
        e->run.position = e->position;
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
    return true;
}

const struct expectation_rules etm4_expectation_rules = {
    .size = sizeof(struct etm4_expectation),
    .init = init,
    .clear = clear,
    .take_write = take_write,
    .take_block = take_block,
    .take_event = take_event,
    .end_flow = expectation_drop_run,
};
