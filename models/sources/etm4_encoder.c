/* Turns words of the flow into elements for the packer, and decides what an overflow loses. */
#include "core/platform.h"
#include "sources/etm4.h"

/* The packets of one word, as they are written. */
struct writer {
    struct etm4 *etm;
    struct etm4_state *state;
    uint8_t *start;
    uint8_t *out;
    uint64_t now;
    size_t level;
};

static struct writer begin_writing(struct etm4 *etm, uint64_t now, size_t level)
{
    uint8_t *start = fifo_reserve(&etm->state.fifo);
    return (struct writer){etm, &etm->state, start, start, now, level};
}

static void end_writing(const struct writer *writer)
{
    struct etm4_state *state = writer->state;
    size_t size = (size_t)(writer->out - writer->start);

    if (state->overflowed) {
        state->bytes_lost += size;
    } else {
        state->fifo.tail += size;
        state->peak_level = max_u64(state->peak_level, writer->level + size);
    }
}

static uint64_t offset_of(const struct writer *writer)
{
    return fifo_written(&writer->state->fifo) + (uint64_t)(writer->out - writer->start);
}

static void mark(const struct writer *writer, enum cssim_mark_type type, uint64_t position)
{
    struct etm4_state *state = writer->state;
    state->marks[state->mark_count++] =
        (struct cssim_mark){type, offset_of(writer), position, state->fifo.id};
}

static void end_atoms(struct writer *writer)
{
    writer->out = cssim_packer_flush(&writer->state->packer, writer->out);
}

static void emit(struct writer *writer, struct cssim_element element)
{
    writer->out = cssim_packer_add(&writer->state->packer, &element, writer->out);
}

static void emit_plain(struct writer *writer, enum cssim_element_type type, uint64_t value)
{
    emit(writer, (struct cssim_element){.type = type, .value = value});
}

/* Sync and timestamp packets wait for a quiet moment, as they do in Cortex-A76. */
static bool is_quiet(const struct writer *writer)
{
    return writer->level <= etm4_fifo_size(writer->etm) / 4;
}

static void synchronise(struct writer *writer, enum cssim_mark_type type)
{
    struct etm4_state *state = writer->state;
    const struct etm4_config *config = &writer->etm->config;

    end_atoms(writer);
    mark(writer, type, cpu_position(&state->cpu));
    state->sync_due = config->sync_period ? offset_of(writer) + config->sync_period : NEVER;
    emit_plain(writer, CSSIM_ELEMENT_SYNC, 0);
    emit(writer,
         (struct cssim_element){CSSIM_ELEMENT_TRACE_INFO, .value = config->cycle_threshold != 0,
                                .cycles = config->cycle_threshold});
    state->return_stack.count = 0;
    state->timestamp_due = 0;
}

static void restart(struct writer *writer)
{
    writer->state->overflowed = false;
    writer->state->tracing = false;
    writer->state->packer.atoms = ATOMS_EMPTY;
    synchronise(writer, CSSIM_MARK_RESTART);
}

static bool wants_sync(const struct writer *writer)
{
    uint64_t offset = offset_of(writer);
    uint64_t due = writer->state->sync_due;

    /* After a second period without a quiet moment it waits no longer. */
    return !writer->state->overflowed && offset >= due &&
           (is_quiet(writer) || offset - due >= writer->etm->config.sync_period);
}

static uint64_t cpu_cycle(const struct writer *writer)
{
    return writer->state->cpu.time / CPU_TICKS_PER_CYCLE;
}

/* The counter saturates, and is then unknown. */
static uint32_t cycles_since_count(const struct writer *writer)
{
    uint64_t last = writer->state->last_counted_cycle;
    return (uint32_t)min_u64(last == NEVER ? NEVER : cpu_cycle(writer) - last,
                             BIT(ETM4_CYCLE_COUNTER_BITS));
}

static void count_cycles(struct writer *writer)
{
    uint32_t threshold = writer->etm->config.cycle_threshold;
    uint32_t cycles = cycles_since_count(writer);

    if (threshold && cycles >= threshold) {
        emit(writer,
             (struct cssim_element){CSSIM_ELEMENT_CYCLE_COUNT,
                                    cycles >> ETM4_CYCLE_COUNTER_BITS == 0, .cycles = cycles});
        writer->state->last_counted_cycle = cpu_cycle(writer);
    }
}

static void stamp(struct writer *writer)
{
    struct etm4_state *state = writer->state;
    const struct etm4_config *config = &writer->etm->config;
    uint64_t timestamp = cssim_timestamp_at(writer->etm->node.platform, writer->now);

    emit(writer, (struct cssim_element){CSSIM_ELEMENT_TIMESTAMP, config->cycle_threshold != 0,
                                        timestamp, .cycles = cycles_since_count(writer)});
    state->timestamp_due =
        config->timestamp_period ? state->cpu.time + config->timestamp_period : NEVER;
}

static void stamp_if_due(struct writer *writer)
{
    const struct etm4_state *state = writer->state;

    if (writer->etm->config.timestamps && state->cpu.time >= state->timestamp_due &&
        is_quiet(writer)) {
        stamp(writer);
    }
}

/* The IDs go out when they have changed, and after a gap or a sync. */
static void put_context(struct writer *writer, uint64_t address, struct cssim_context context,
                        bool all)
{
    struct etm4_state *state = writer->state;
    const struct etm4_config *config = &writer->etm->config;
    struct cssim_element element = {
        .type = CSSIM_ELEMENT_CONTEXT,
        .value = context.level | CSSIM_CONTEXT_AARCH64 | CSSIM_CONTEXT_NON_SECURE,
        .context_id = context.context_id,
        .vmid = cssim_etm4_vmid(writer->etm, &context),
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
    state->packer.upper_bits_were_set |= state->overflowed;
    state->sent_context = context;
    state->sent_context.vmid = element.vmid;
}

bool cssim_etm4_context_differs(const struct etm4 *etm, const struct cssim_context *context)
{
    const struct cssim_context *sent = &etm->state.sent_context;

    return context->level != sent->level ||
           (etm->config.traces_context_id && context->context_id != sent->context_id) ||
           (etm->config.traces_vmid && cssim_etm4_vmid(etm, context) != sent->vmid);
}

static bool is_prohibited(const struct writer *writer, const struct cssim_context *context)
{
    return cssim_etm4_viewed_level(writer->etm, context) == LEVEL_PROHIBITED;
}

/* An excluded level still shows where it was entered. A prohibited one shows nothing. */
static void put_target(struct writer *writer, uint64_t address, struct cssim_context context,
                       bool is_implied)
{
    if (is_prohibited(writer, &context)) {
        writer->state->tracing = false;
        return;
    }
    if (cssim_etm4_context_differs(writer->etm, &context)) {
        put_context(writer, address, context, false);
    } else if (!is_implied) {
        emit_plain(writer, CSSIM_ELEMENT_ADDRESS, address);
    }
    if (writer->etm->config.view.excluded_levels & BIT(context.level)) {
        writer->state->tracing = false;
    }
}

static bool is_broadcast(const struct writer *writer)
{
    const struct etm4_config *config = &writer->etm->config;
    const struct cpu *cpu = &writer->state->cpu;

    return config->broadcasts &&
           config->broadcasts_inside ==
               cssim_view_in_range(&config->view, config->broadcast_ranges, cpu->context.level,
                                   cpu->next_address - CSSIM_A64_INSTRUCTION_BYTES);
}

/* Follows a taken branch on the return stack. Returns whether the decoder can tell its target. */
static bool take_branch(struct writer *writer, uint64_t target)
{
    struct etm4_state *state = writer->state;
    const struct cpu *cpu = &state->cpu;
    bool is_direct = cpu->ending != CSSIM_END_INDIRECT && cpu->ending != CSSIM_END_ERET;

    if (cpu->is_call) {
        return_stack_push(&state->return_stack, writer->etm->config.return_stack_depth,
                          cpu->next_address);
    }
    if (is_direct || is_broadcast(writer)) {
        return !is_broadcast(writer);
    }
    /* The decoder pops only if no address follows, and after a call it would pop what that pushed.
     */
    return cpu->ending == CSSIM_END_INDIRECT && !cpu->is_call &&
           !cssim_etm4_context_differs(writer->etm, &cpu->context) &&
           return_stack_pop_if(&state->return_stack, target);
}

/* The CPU has come to `address`, which shows how the block before it ended. */
static void arrive(struct writer *writer, uint64_t address)
{
    struct etm4_state *state = writer->state;
    const struct cpu *cpu = &state->cpu;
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
    if (cpu->ending == CSSIM_END_ERET) {
        emit_plain(writer, CSSIM_ELEMENT_EXCEPTION_RETURN, 0);
    }
    if (cpu->ending == CSSIM_END_ERET || cpu->ending == CSSIM_END_ISB) {
        state->timestamp_due = 0;
    }
    bool is_taken = cpu->ending != CSSIM_END_CONDITIONAL || jumped;
    emit_plain(writer, CSSIM_ELEMENT_ATOM, is_taken);
    count_cycles(writer);
    put_target(writer, address, cpu->context, !is_taken || take_branch(writer, address));
}

static void trace_on(struct writer *writer, uint64_t address)
{
    struct etm4_state *state = writer->state;

    if (wants_sync(writer)) {
        synchronise(writer, CSSIM_MARK_SYNC);
    }
    emit_plain(writer, CSSIM_ELEMENT_TRACE_ON, 0);
    state->return_stack.count = 0;
    put_context(writer, address, state->cpu.context, true);
    state->tracing = true;
    state->last_counted_cycle = NEVER;
    state->timestamp_due = 0;
}

static void trace_block(struct writer *writer, const struct cssim_block *block)
{
    struct etm4_state *state = writer->state;
    const struct cpu *cpu = &state->cpu;
    bool after_branch = cpu->ending != CSSIM_END_NONE;
    size_t first = cssim_view_block(&writer->etm->config.view, &state->view,
                                    cssim_etm4_viewed_level(writer->etm, &cpu->context), block);

    if (state->tracing) {
        arrive(writer, block->address);
    }
    if (after_branch && first > 0) {
        state->tracing = false;
    }
    if (!state->tracing && first < block->size) {
        trace_on(writer, block->address + first);
    } else if (state->tracing && after_branch && wants_sync(writer)) {
        synchronise(writer, CSSIM_MARK_SYNC);
        put_context(writer, block->address, cpu->context, true);
    }
    if (state->tracing) {
        stamp_if_due(writer);
    }
}

static void trace_exception(struct writer *writer, const struct cssim_event *event)
{
    struct etm4_state *state = writer->state;
    struct cssim_context context = state->cpu.context;
    uint64_t return_address = event->return_address & ~UINT64_C(3);

    if (state->tracing) {
        arrive(writer, return_address);
    }
    if (!state->tracing) {
        if (!cssim_view_includes(&writer->etm->config.view, &state->view,
                                 cssim_etm4_viewed_level(writer->etm, &context), return_address)) {
            return;
        }
        trace_on(writer, return_address);
    }
    emit_plain(writer, CSSIM_ELEMENT_EXCEPTION, event->exception);
    emit_plain(writer, CSSIM_ELEMENT_ADDRESS, return_address);
    count_cycles(writer);
    context.level = event->context.level;
    put_target(writer, event->vector, context, false);
    state->timestamp_due = 0;
    stamp_if_due(writer);
}

/* Takes back this word's packets. The atoms from before it still get out, then Overflow. */
static void overflow(struct writer *writer, unsigned atoms, size_t mark_count, uint64_t position)
{
    struct etm4_state *state = writer->state;

    state->bytes_lost += (uint64_t)(writer->out - writer->start);
    state->mark_count = mark_count;
    state->packer.atoms = atoms;
    writer->out = writer->start;
    end_atoms(writer);
    mark(writer, CSSIM_MARK_OVERFLOW, position);
    emit_plain(writer, CSSIM_ELEMENT_OVERFLOW, 0);
    end_writing(writer);
    state->overflowed = true;
}

static void run_event(struct writer *writer)
{
    struct cpu *cpu = &writer->state->cpu;
    struct cssim_event event;
    size_t words = cssim_event_unpack(cpu->word, (size_t)(cpu->end - cpu->word), &event);

    if (words == 0) {
        cpu->bad_flows++;
        cpu->word = cpu->end;
        return;
    }
    if (writer->etm->active && event.type == CSSIM_EVENT_EXCEPTION) {
        trace_exception(writer, &event);
    }
    writer->state->view.is_known = false;
    cssim_cpu_run_event(cpu, &event, words);
}

void cssim_etm4_run_word(struct etm4 *etm, uint64_t now, size_t level)
{
    struct etm4_state *state = &etm->state;
    struct cpu *cpu = &state->cpu;
    struct writer writer = begin_writing(etm, now, level);
    bool drained = level < ATB_BYTES;
    uint64_t position = cpu_position(cpu);
    size_t mark_count = state->mark_count;
    unsigned atoms = state->packer.atoms;

    if (etm->active && state->overflowed && drained) {
        restart(&writer);
    }
    if (*cpu->word >= cpu->block_count) {
        run_event(&writer);
    } else {
        const struct cssim_block *block = &cpu->blocks[*cpu->word];
        if (etm->active) {
            trace_block(&writer, block);
        }
        cpu_run_block(cpu, block);
    }

    size_t size = (size_t)(writer.out - writer.start);
    if (!etm->config.stalls && !state->overflowed && !drained && size > 0 &&
        level + size > etm4_fifo_size(etm)) {
        overflow(&writer, atoms, mark_count, position);
    } else {
        end_writing(&writer);
    }
}

static struct writer begin_writing_now(struct etm4 *etm)
{
    return begin_writing(etm, etm->node.platform->now, fifo_level(&etm->state.fifo));
}

void cssim_etm4_start(struct etm4 *etm)
{
    struct writer writer = begin_writing_now(etm);

    /* Enabled again with no room for the sync: go on as after an overflow. */
    etm->state.overflowed = writer.level >= etm4_fifo_size(etm);
    etm->state.tracing = false;
    if (!etm->state.overflowed) {
        restart(&writer);
    }
    end_writing(&writer);
    cssim_etm4_report(etm);
}

void cssim_etm4_flush(struct etm4 *etm)
{
    struct writer writer = begin_writing_now(etm);

    /* However often a blocked unit is flushed, it must not outgrow its storage. */
    if (writer.level < etm4_fifo_size(etm) + FIFO_SLACK) {
        end_atoms(&writer);
    }
    if (etm->active && etm->config.timestamps && etm->state.tracing &&
        writer.level < etm4_fifo_size(etm)) {
        stamp(&writer);
    }
    end_writing(&writer);
    fifo_push_out(&etm->state.fifo);
    cssim_etm4_report(etm);
}

void cssim_etm4_report(struct etm4 *etm)
{
    const struct cssim_observer *observer = &etm->node.platform->observer;
    struct etm4_state *state = &etm->state;
    size_t size = fifo_written(&state->fifo) - etm->bytes_reported;

    for (const struct cssim_mark *next = state->marks; next < state->marks + state->mark_count;
         next++) {
        *(next->type == CSSIM_MARK_OVERFLOW ? &etm->overflows : &etm->syncs) += 1;
        if (observer->mark) {
            observer->mark(observer->context, etm->node.index, next);
        }
    }
    state->mark_count = 0;
    if (observer->trace_written && size > 0) {
        observer->trace_written(observer->context, etm->node.index,
                                state->fifo.bytes + state->fifo.tail - size, size);
    }
    etm->bytes_reported += size;
}
