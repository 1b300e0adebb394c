/* Turns words of the flow into elements. */
#include "core/platform.h"
#include "sources/etm4.h"

enum {
    INFO_COUNTS_CYCLES = BIT(0),
    INFO_IN_TRANSACTION = BIT(6),
};

static struct etm4_state *state_of(const struct writer *writer)
{
    return &etm_of(writer)->state;
}

static const struct cpu *cpu_of(const struct writer *writer)
{
    return &writer->unit->state.cpu;
}

static void emit_plain(struct writer *writer, enum cssim_element_type type, uint64_t value)
{
    cssim_etm4_emit(writer, &(struct cssim_element){.type = type, .value = value});
}

/* Nothing is speculative at a sync, so a decoder can begin at any. */
static void synchronise(struct writer *writer, enum cssim_mark_type type)
{
    struct etm4_state *state = state_of(writer);
    const struct etm4_config *config = &etm_of(writer)->config;

    cssim_etm4_clear_backlog(writer);
    cssim_writer_begin_sync(writer, type);
    emit_plain(writer, CSSIM_ELEMENT_SYNC, 0);
    cssim_etm4_emit(writer, &(struct cssim_element){
                                CSSIM_ELEMENT_TRACE_INFO,
                                .value = (config->cycle_threshold ? INFO_COUNTS_CYCLES : 0U) |
                                         (state->is_in_transaction ? INFO_IN_TRANSACTION : 0U),
                                .cycles = config->cycle_threshold});
    state->return_stack.count = 0;
    state->timestamp_due = 0;
}

static void restart(struct writer *writer)
{
    struct etm4_state *state = state_of(writer);

    state->tracing = false;
    state->is_in_transaction = false;
    state->packer.atoms = ATOMS_EMPTY;
    state->backlog = (struct backlog){0};
    synchronise(writer, CSSIM_MARK_RESTART);
    cssim_etm4_put_events(writer);
}

static void stamp(struct writer *writer)
{
    struct etm4_state *state = state_of(writer);
    const struct etm4_config *config = &etm_of(writer)->config;
    uint64_t timestamp = cssim_timestamp_at(writer->unit->node.platform, writer->now);

    if (config->marks_timestamps) {
        emit_plain(writer, CSSIM_ELEMENT_TIMESTAMP_MARKER, 0);
    }
    cssim_etm4_emit(writer, &(struct cssim_element){
                                CSSIM_ELEMENT_TIMESTAMP, config->cycle_threshold != 0, timestamp,
                                .cycles = cssim_etm4_cycles_since_count(etm_of(writer))});
    state->last_timestamp_tick = cpu_of(writer)->time;
    state->timestamp_due =
        config->timestamp_period ? cpu_of(writer)->time + config->timestamp_period : NEVER;
}

static void stamp_if_due(struct writer *writer)
{
    const struct etm4_state *state = state_of(writer);

    if (etm_of(writer)->config.timestamps && cpu_of(writer)->time >= state->timestamp_due &&
        writer_is_quiet(writer)) {
        stamp(writer);
    }
}

/* The IDs go out when they have changed, and after a gap or a sync. */
static void put_context(struct writer *writer, uint64_t address, struct cssim_context context,
                        bool all)
{
    struct etm4_state *state = state_of(writer);
    const struct etm4_config *config = &etm_of(writer)->config;
    struct cssim_element element = {
        .type = CSSIM_ELEMENT_CONTEXT,
        .value = context.level | (context.is_aarch32 ? 0U : CSSIM_CONTEXT_AARCH64) |
                 CSSIM_CONTEXT_NON_SECURE,
        .context_id = context.context_id,
        .vmid = cssim_etm4_vmid(etm_of(writer), &context),
    };

    if (config->traces_context_id &&
        (all || element.context_id != state->sent_context.context_id)) {
        element.value |= CSSIM_CONTEXT_HAS_CONTEXT_ID;
    }
    if (config->traces_vmid && (all || element.vmid != state->sent_context.vmid)) {
        element.value |= CSSIM_CONTEXT_HAS_VMID;
    }
    cssim_etm4_emit(writer, &element);
    emit_plain(writer, CSSIM_ELEMENT_ADDRESS, address);
    /* The decoder never sees what an overflow drops. */
    state->packer.upper_bits_were_set |= writer->unit->state.overflowed;
    state->sent_context = context;
    state->sent_context.vmid = element.vmid;
}

bool cssim_etm4_context_differs(const struct etm4 *etm, const struct cssim_context *context)
{
    const struct cssim_context *sent = &etm->state.sent_context;

    return context->level != sent->level || context->is_aarch32 != sent->is_aarch32 ||
           (etm->config.traces_context_id && context->context_id != sent->context_id) ||
           (etm->config.traces_vmid && cssim_etm4_vmid(etm, context) != sent->vmid);
}

/* An excluded level still shows where it was entered. A prohibited one shows nothing. */
static void put_target(struct writer *writer, uint64_t address, struct cssim_context context,
                       bool is_implied)
{
    if (state_of(writer)->view.level == LEVEL_PROHIBITED) {
        state_of(writer)->tracing = false;
        return;
    }
    if (cssim_etm4_context_differs(etm_of(writer), &context)) {
        put_context(writer, address, context, false);
    } else if (!is_implied) {
        emit_plain(writer, CSSIM_ELEMENT_ADDRESS, address);
    }
    if (etm_of(writer)->config.view.excluded_levels & BIT(context.level)) {
        state_of(writer)->tracing = false;
    }
}

/* Follows a taken branch on the return stack. Returns whether the decoder can tell its target. */
static bool take_branch(struct writer *writer, uint64_t target)
{
    struct etm4 *etm = etm_of(writer);
    const struct cpu *cpu = cpu_of(writer);
    bool is_broadcast = etm4_was_in(etm, etm->config.broadcast_region);

    if (cpu->is_call) {
        return_stack_push(&etm->state.return_stack, etm->config.return_stack_depth,
                          cpu->next_address);
    }
    if (is_broadcast || !cssim_ending_is_indirect(cpu->ending)) {
        return !is_broadcast;
    }
    /* The decoder pops only if no address follows, and after a call it would pop what that pushed.
     */
    etm->state.has_implied_return = !cssim_ending_is_eret(cpu->ending) && !cpu->is_call &&
                                    !cssim_etm4_context_differs(etm, &cpu->context) &&
                                    return_stack_pop_if(&etm->state.return_stack, target);
    return etm->state.has_implied_return;
}

/* The CPU has come to `address`, which shows how the block before it ended. */
static void arrive(struct writer *writer, uint64_t address)
{
    struct etm4_state *state = state_of(writer);
    const struct cpu *cpu = cpu_of(writer);
    bool jumped = address != cpu->next_address;

    if (cpu->ending == CSSIM_END_NONE || cpu->ending == CSSIM_END_EXCEPTION) {
        /* A jump with no branch can be told only as a gap. */
        if (jumped) {
            state->tracing = false;
        } else if (cpu->ending == CSSIM_END_EXCEPTION) {
            put_target(writer, address, cpu->context, true);
        }
        return;
    }
    bool is_taken = jumped || !cssim_ending_is_conditional(cpu->ending);
    bool returns = is_taken && cssim_ending_is_eret(cpu->ending);
    if (returns) {
        emit_plain(writer, CSSIM_ELEMENT_EXCEPTION_RETURN, 0);
    }
    if (returns || cpu->ending == CSSIM_END_ISB) {
        state->timestamp_due = 0;
    }
    if (etm_of(writer)->config.has_backlog) {
        cssim_etm4_put_branch(writer, is_taken, address);
    } else {
        emit_plain(writer, CSSIM_ELEMENT_ATOM, is_taken);
    }
    cssim_etm4_retire(writer);
    state->run_instructions = 0;
    state->has_implied_return = false;
    put_target(writer, address, cpu->context, !is_taken || take_branch(writer, address));
}

static void start_transaction(struct writer *writer)
{
    state_of(writer)->is_in_transaction = true;
    cssim_etm4_emit_p0(writer, &(struct cssim_element){CSSIM_ELEMENT_TRANSACTION_START});
}

static void trace_on(struct writer *writer, uint64_t address)
{
    struct etm4_state *state = state_of(writer);

    if (cssim_writer_wants_sync(writer)) {
        synchronise(writer, CSSIM_MARK_SYNC);
    }
    emit_plain(writer, CSSIM_ELEMENT_TRACE_ON, 0);
    if (cpu_of(writer)->transaction_depth > 0 && !state->is_in_transaction &&
        etm4_is_ete(etm_of(writer))) {
        start_transaction(writer);
    }
    state->return_stack.count = 0;
    put_context(writer, address, cpu_of(writer)->context, true);
    state->tracing = true;
    state->run_instructions = 0;
    state->last_counted_cycle = NEVER;
    state->timestamp_due = 0;
}

static void begin_word(struct etm4 *etm)
{
    etm->state.backlog_before_word = etm->state.backlog;
    if (etm->config.has_resources) {
        cssim_etm4_count_until_word(etm);
    }
}

static void trace_block(struct writer *writer, const struct cssim_block *block)
{
    struct etm4_state *state = state_of(writer);
    const struct cpu *cpu = cpu_of(writer);
    bool after_branch = cpu->ending != CSSIM_END_NONE;

    begin_word(etm_of(writer));
    unsigned first = cssim_etm4_filter_block(writer, block);
    if (state->tracing) {
        arrive(writer, block->address);
    }
    if (after_branch && first > 0) {
        state->tracing = false;
    }
    if (state->tracing) {
        first = 0;
    }
    if (!state->tracing && first < block->instructions) {
        trace_on(writer, block->address + cssim_block_offset(block, first));
    } else if (state->tracing && after_branch && cssim_writer_wants_sync(writer)) {
        synchronise(writer, CSSIM_MARK_SYNC);
        put_context(writer, block->address, cpu->context, true);
    }
    if (state->tracing) {
        stamp_if_due(writer);
    }
    cssim_etm4_put_events(writer);
    state->last_instruction = cssim_block_last_address(block);
    state->run_instructions += block->instructions - first;
}

static void trace_exception(struct writer *writer, const struct cssim_event *event)
{
    struct etm4 *etm = etm_of(writer);
    struct etm4_state *state = &etm->state;
    struct cssim_context context = cpu_of(writer)->context;
    bool is_t32 = context.is_aarch32 && (event->return_address & 1);
    uint64_t return_address = is_t32 ? event->return_address : event->return_address & ~UINT64_C(3);
    bool is_viewed = cssim_etm4_filter_exception(writer, return_address) ||
                     (event->exception == CSSIM_EXCEPTION_SYSTEM_ERROR &&
                      etm->config.traces_system_errors && state->view.level != LEVEL_PROHIBITED);

    if (state->tracing) {
        arrive(writer, return_address);
    }
    if (!state->tracing && is_viewed) {
        trace_on(writer, return_address);
    }
    context.level = event->context.level;
    context.is_aarch32 = event->context.is_aarch32;
    cssim_etm4_enter(etm, &context);
    if (!state->tracing) {
        return;
    }
    cssim_etm4_run_past_exception(writer);
    cssim_etm4_emit_p0(writer,
                       &(struct cssim_element){CSSIM_ELEMENT_EXCEPTION, .value = event->exception});
    emit_plain(writer, CSSIM_ELEMENT_ADDRESS, return_address);
    cssim_etm4_retire(writer);
    put_target(writer, event->vector, context, false);
    state->timestamp_due = 0;
    stamp_if_due(writer);
}

/* TSTART counts as a branch that is taken. Only the outermost transaction shows. */
static void trace_transaction_start(struct writer *writer)
{
    struct etm4_state *state = state_of(writer);

    if (state->tracing && cpu_of(writer)->ending == CSSIM_END_NONE && state->run_instructions > 0) {
        cssim_etm4_emit_p0(writer, &(struct cssim_element){CSSIM_ELEMENT_ATOM, .value = true});
    }
    if (state->tracing && !state->is_in_transaction) {
        start_transaction(writer);
        cssim_etm4_retire(writer);
    }
}

/* The instructions since the last branch are undone, and never traced. */
static void trace_transaction_failure(struct writer *writer, uint64_t address)
{
    struct etm4_state *state = state_of(writer);

    if (!state->is_in_transaction) {
        state->tracing = false;
        return;
    }
    cssim_etm4_clear_backlog(writer);
    emit_plain(writer, CSSIM_ELEMENT_EXCEPTION, ETE_EXCEPTION_TRANSACTION_FAILURE);
    state->is_in_transaction = false;
    state->run_instructions = 0;
    /* The decoder may not have taken the last target from its stack. */
    state->return_stack.count = 0;
    if (state->tracing) {
        put_target(writer, address, cpu_of(writer)->context, false);
    }
}

static void trace_event(struct writer *writer, const struct cssim_event *event)
{
    struct etm4 *etm = etm_of(writer);

    if (cpu_is_at_detail(cpu_of(writer))) {
        return;
    }
    begin_word(etm);
    /* The next block is not one to pass over quickly. */
    etm->state.view.is_known = false;
    if (event->type == CSSIM_EVENT_EXCEPTION) {
        trace_exception(writer, event);
    } else if (event->type == CSSIM_EVENT_CONTEXT) {
        cssim_etm4_enter(etm, &event->context);
    } else if (event->type == CSSIM_EVENT_TRANSACTION_FAILURE) {
        trace_transaction_failure(writer, event->vector);
    } else if (event->type == CSSIM_EVENT_TRANSACTION_START && etm4_is_ete(etm)) {
        trace_transaction_start(writer);
    } else if (etm->state.is_in_transaction && cpu_of(writer)->transaction_depth == 1) {
        emit_plain(writer, CSSIM_ELEMENT_TRANSACTION_COMMIT, 0);
        etm->state.is_in_transaction = false;
    }
    cssim_etm4_put_events(writer);
}

static unsigned held_atoms(const struct trace_unit *unit)
{
    return ((const struct etm4 *)unit)->state.packer.atoms;
}

static void overflow(struct writer *writer, unsigned atoms, uint64_t position)
{
    struct etm4_state *state = state_of(writer);

    state->packer.atoms = atoms;
    state->backlog = state->backlog_before_word;
    /* The history has addresses that were dropped, so a Q element's must share no bits with it. */
    uint64_t unlike =
        state->backlog.target & 1 ? (uint32_t)~state->backlog.target : ~state->backlog.target;
    state->packer.history = (struct address_history){{unlike, NO_ADDRESS, NO_ADDRESS}};
    cssim_etm4_clear_backlog(writer);
    cssim_writer_mark(writer, CSSIM_MARK_OVERFLOW, position);
    emit_plain(writer, CSSIM_ELEMENT_OVERFLOW, 0);
}

static void flush(struct writer *writer)
{
    cssim_etm4_clear_backlog(writer);
    if (etm_of(writer)->config.timestamps && state_of(writer)->tracing &&
        writer->level < unit_fifo_size(writer->unit)) {
        stamp(writer);
    }
}

static void finish(struct writer *writer)
{
    cssim_etm4_put_events(writer);
    flush(writer);
    if (state_of(writer)->tracing) {
        cssim_etm4_run_past_end(writer);
    }
}

const struct protocol cssim_etm4_protocol = {
    .state_offset = offsetof(struct etm4, state),
    .spare_offset = offsetof(struct etm4, spare_state),
    .state_size = sizeof(struct etm4_state),
    .ignores_details = true,
    .restart = restart,
    .trace_block = trace_block,
    .trace_event = trace_event,
    .held_atoms = held_atoms,
    .overflow = overflow,
    .flush = flush,
    .finish = finish,
    .attend = cssim_etm4_attend,
    .deadline = cssim_etm4_deadline,
    .run_quickly = cssim_etm4_run_quickly,
    .encode_chunk = cssim_etm4_encode_chunk,
    .keep_chunk = cssim_etm4_keep_chunk,
};
