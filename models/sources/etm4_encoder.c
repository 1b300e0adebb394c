/* Turns words of the flow into elements for the packer. */
#include "core/platform.h"
#include "sources/etm4.h"

static struct etm4 *etm_of(const struct writer *writer)
{
    return (struct etm4 *)writer->unit;
}

static struct etm4_state *state_of(const struct writer *writer)
{
    return &etm_of(writer)->state;
}

static const struct cpu *cpu_of(const struct writer *writer)
{
    return &writer->unit->state.cpu;
}

static void end_atoms(struct writer *writer)
{
    writer->out = cssim_packer_flush(&state_of(writer)->packer, writer->out);
}

static void emit(struct writer *writer, struct cssim_element element)
{
    writer->out = cssim_packer_add(&state_of(writer)->packer, &element, writer->out);
}

static void emit_plain(struct writer *writer, enum cssim_element_type type, uint64_t value)
{
    emit(writer, (struct cssim_element){.type = type, .value = value});
}

static void synchronise(struct writer *writer, enum cssim_mark_type type)
{
    struct etm4_state *state = state_of(writer);
    const struct etm4_config *config = &etm_of(writer)->config;

    end_atoms(writer);
    cssim_writer_begin_sync(writer, type);
    emit_plain(writer, CSSIM_ELEMENT_SYNC, 0);
    emit(writer,
         (struct cssim_element){CSSIM_ELEMENT_TRACE_INFO, .value = config->cycle_threshold != 0,
                                .cycles = config->cycle_threshold});
    state->return_stack.count = 0;
    state->timestamp_due = 0;
}

static void restart(struct writer *writer)
{
    state_of(writer)->tracing = false;
    state_of(writer)->packer.atoms = ATOMS_EMPTY;
    synchronise(writer, CSSIM_MARK_RESTART);
}

static uint64_t cpu_cycle(const struct writer *writer)
{
    return cpu_of(writer)->time / CPU_TICKS_PER_CYCLE;
}

/* The counter saturates, and is then unknown. */
static uint32_t cycles_since_count(const struct writer *writer)
{
    uint64_t last = state_of(writer)->last_counted_cycle;
    return (uint32_t)min_u64(last == NEVER ? NEVER : cpu_cycle(writer) - last,
                             BIT(ETM4_CYCLE_COUNTER_BITS));
}

static void count_cycles(struct writer *writer)
{
    uint32_t threshold = etm_of(writer)->config.cycle_threshold;
    uint32_t cycles = cycles_since_count(writer);

    if (threshold && cycles >= threshold) {
        emit(writer,
             (struct cssim_element){CSSIM_ELEMENT_CYCLE_COUNT,
                                    cycles >> ETM4_CYCLE_COUNTER_BITS == 0, .cycles = cycles});
        state_of(writer)->last_counted_cycle = cpu_cycle(writer);
    }
}

static void stamp(struct writer *writer)
{
    struct etm4_state *state = state_of(writer);
    const struct etm4_config *config = &etm_of(writer)->config;
    uint64_t timestamp = cssim_timestamp_at(writer->unit->node.platform, writer->now);

    emit(writer, (struct cssim_element){CSSIM_ELEMENT_TIMESTAMP, config->cycle_threshold != 0,
                                        timestamp, .cycles = cycles_since_count(writer)});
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
    emit(writer, element);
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

static bool is_prohibited(const struct writer *writer, const struct cssim_context *context)
{
    return cssim_etm4_viewed_level(etm_of(writer), context) == LEVEL_PROHIBITED;
}

/* An excluded level still shows where it was entered. A prohibited one shows nothing. */
static void put_target(struct writer *writer, uint64_t address, struct cssim_context context,
                       bool is_implied)
{
    if (is_prohibited(writer, &context)) {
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

static bool is_broadcast(const struct writer *writer)
{
    const struct etm4_config *config = &etm_of(writer)->config;
    const struct cpu *cpu = cpu_of(writer);

    return config->broadcasts &&
           config->broadcasts_inside == cssim_view_in_range(&config->view, config->broadcast_ranges,
                                                            cpu->context.level,
                                                            state_of(writer)->last_instruction);
}

/* Follows a taken branch on the return stack. Returns whether the decoder can tell its target. */
static bool take_branch(struct writer *writer, uint64_t target)
{
    struct etm4_state *state = state_of(writer);
    const struct cpu *cpu = cpu_of(writer);
    bool is_direct = !cssim_ending_is_indirect(cpu->ending);

    if (cpu->is_call) {
        return_stack_push(&state->return_stack, etm_of(writer)->config.return_stack_depth,
                          cpu->next_address);
    }
    if (is_direct || is_broadcast(writer)) {
        return !is_broadcast(writer);
    }
    /* The decoder pops only if no address follows, and after a call it would pop what that pushed.
     */
    return !cssim_ending_is_eret(cpu->ending) && !cpu->is_call &&
           !cssim_etm4_context_differs(etm_of(writer), &cpu->context) &&
           return_stack_pop_if(&state->return_stack, target);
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
    emit_plain(writer, CSSIM_ELEMENT_ATOM, is_taken);
    count_cycles(writer);
    put_target(writer, address, cpu->context, !is_taken || take_branch(writer, address));
}

static void trace_on(struct writer *writer, uint64_t address)
{
    struct etm4_state *state = state_of(writer);

    if (cssim_writer_wants_sync(writer)) {
        synchronise(writer, CSSIM_MARK_SYNC);
    }
    emit_plain(writer, CSSIM_ELEMENT_TRACE_ON, 0);
    state->return_stack.count = 0;
    put_context(writer, address, cpu_of(writer)->context, true);
    state->tracing = true;
    state->last_counted_cycle = NEVER;
    state->timestamp_due = 0;
}

static void trace_block(struct writer *writer, const struct cssim_block *block)
{
    struct etm4_state *state = state_of(writer);
    const struct cpu *cpu = cpu_of(writer);
    bool after_branch = cpu->ending != CSSIM_END_NONE;
    size_t first = cssim_view_block(&etm_of(writer)->config.view, &state->view,
                                    cssim_etm4_viewed_level(etm_of(writer), &cpu->context), block);

    if (state->tracing) {
        arrive(writer, block->address);
    }
    if (after_branch && first > 0) {
        state->tracing = false;
    }
    if (!state->tracing && first < block->size) {
        trace_on(writer, block->address + first);
    } else if (state->tracing && after_branch && cssim_writer_wants_sync(writer)) {
        synchronise(writer, CSSIM_MARK_SYNC);
        put_context(writer, block->address, cpu->context, true);
    }
    if (state->tracing) {
        stamp_if_due(writer);
    }
    state->last_instruction = cssim_block_last_address(block);
}

static void trace_exception(struct writer *writer, const struct cssim_event *event)
{
    struct etm4_state *state = state_of(writer);
    struct cssim_context context = cpu_of(writer)->context;
    bool is_t32 = context.is_aarch32 && (event->return_address & 1);
    uint64_t return_address = is_t32 ? event->return_address : event->return_address & ~UINT64_C(3);

    if (state->tracing) {
        arrive(writer, return_address);
    }
    if (!state->tracing) {
        if (!cssim_view_includes(&etm_of(writer)->config.view, &state->view,
                                 cssim_etm4_viewed_level(etm_of(writer), &context),
                                 return_address)) {
            return;
        }
        trace_on(writer, return_address);
    }
    emit_plain(writer, CSSIM_ELEMENT_EXCEPTION, event->exception);
    emit_plain(writer, CSSIM_ELEMENT_ADDRESS, return_address);
    count_cycles(writer);
    context.level = event->context.level;
    context.is_aarch32 = event->context.is_aarch32;
    put_target(writer, event->vector, context, false);
    state->timestamp_due = 0;
    stamp_if_due(writer);
}

static void trace_event(struct writer *writer, const struct cssim_event *event)
{
    if (event->type == CSSIM_EVENT_EXCEPTION) {
        trace_exception(writer, event);
    }
    if (event->type == CSSIM_EVENT_EXCEPTION || event->type == CSSIM_EVENT_CONTEXT) {
        state_of(writer)->view.is_known = false;
    }
}

static unsigned held_atoms(const struct trace_unit *unit)
{
    return ((const struct etm4 *)unit)->state.packer.atoms;
}

static void overflow(struct writer *writer, unsigned atoms, uint64_t position)
{
    state_of(writer)->packer.atoms = atoms;
    end_atoms(writer);
    cssim_writer_mark(writer, CSSIM_MARK_OVERFLOW, position);
    emit_plain(writer, CSSIM_ELEMENT_OVERFLOW, 0);
}

static void flush(struct writer *writer)
{
    end_atoms(writer);
    if (etm_of(writer)->config.timestamps && state_of(writer)->tracing &&
        writer->level < unit_fifo_size(writer->unit)) {
        stamp(writer);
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
    .run_quickly = cssim_etm4_run_quickly,
    .encode_chunk = cssim_etm4_encode_chunk,
    .keep_chunk = cssim_etm4_keep_chunk,
};
