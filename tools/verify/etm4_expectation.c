/* What a decoder should give for an ETMv4 or an ETE: a range up to each branch or exception. */
#include "verify/expectation.h"

struct etm4_expectation {
    struct expectation base;
    struct view_oracle view;
    enum cssim_ending run_ending;
};

static struct etm4_expectation *own(struct expectation *e)
{
    return (struct etm4_expectation *)e;
}

static unsigned level(struct expectation *e)
{
    return view_oracle_level(&own(e)->view, &e->context);
}

static void init(struct expectation *e, const struct trace_source *source)
{
    own(e)->view.is_ete = source->kind == CSSIM_KIND_ETE;
}

/* Instructions that never reach a branch or an exception while the unit is on make no trace. */
static void take_write(struct expectation *e, uint32_t offset, uint32_t value)
{
    view_oracle_write(&own(e)->view, offset, value);
    if (!view_oracle_is_enabled(&own(e)->view)) {
        expectation_drop_run(e);
    }
}

/* The CPU has come to `address`, which ends a run that ended in a branch. */
static void arrive(struct expectation *e, uint64_t address, bool at_exception)
{
    /* Trace that is on stays on up to the next branch or exception. */
    bool is_inside_run = e->has_run && own(e)->run_ending == CSSIM_END_NONE;

    if (e->has_run && (!is_inside_run || at_exception)) {
        e->run.is_taken = !cssim_ending_is_conditional(own(e)->run_ending) || address != e->run.end;
        expectation_push(e, e->run);
        e->has_run = false;
    }
    if (!is_inside_run && !view_oracle_allows_level(&own(e)->view, level(e))) {
        e->is_tracing = false;
    }
}

/* The index of the first instruction that is viewed, or their number. */
static unsigned first_viewed(struct expectation *e, const struct cssim_block *block)
{
    struct view_oracle *view = &own(e)->view;
    unsigned first = block->instructions;

    if (!view_oracle_uses_addresses(view)) {
        return view_oracle_includes(view, level(e), block->address) ? 0 : first;
    }
    for (unsigned i = 0; i < block->instructions; i++) {
        uint64_t address = (block->address & ~UINT64_C(1)) + cssim_block_offset(block, i);
        if (view_oracle_run(view, level(e), address)) {
            first = MIN(first, i);
        }
    }
    return first;
}

static bool take_block(struct expectation *e, const struct known_block *known)
{
    const struct cssim_block *block = &known->block;

    if (e->has_run && own(e)->run_ending != CSSIM_END_NONE) {
        arrive(e, block->address, false);
        return false;
    }
    unsigned first = first_viewed(e, block);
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
        expectation_apply_code(e, known);
        e->run.end = block->address + block->size;
        e->run.instructions += block->instructions - first;
        own(e)->run_ending = block->ending;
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
    bool is_traced = e->is_tracing || view_oracle_includes(view, level(e), address);
    e->context.level = event->context.level;
    e->context.is_aarch32 = event->context.is_aarch32;
    if (is_traced) {
        expectation_push(e, (struct expected){.is_exception = true,
                                              .end = address,
                                              .exception = event->exception,
                                              .position = e->position});
        e->is_tracing = view_oracle_allows_level(view, level(e));
    }
    e->position++;
}

static bool take_event(struct expectation *e, const struct cssim_event *event)
{
    if (event->type == CSSIM_EVENT_EXCEPTION) {
        take_exception(e, event);
    } else if (event->type == CSSIM_EVENT_CONTEXT) {
        e->context = event->context;
    }
    return true;
}

const struct expectation_rules etm4_expectation_rules = {
    .size = sizeof(struct etm4_expectation),
    .init = init,
    .take_write = take_write,
    .take_block = take_block,
    .take_event = take_event,
    .end_flow = expectation_drop_run,
};
