/* The elements that PTM and ETMv3 make alike: syncs, contexts, timestamps and exceptions. */
#include "core/platform.h"
#include "sources/etm3.h"

enum {
    TRIGGER_OUTPUT = 4, /* after the external outputs */
    EXCEPTION_HYP = 3,
};

static struct etm3_state *state_of(const struct writer *writer)
{
    return &etm3_of(writer)->state;
}

static const struct cpu *cpu_of(const struct writer *writer)
{
    return &writer->unit->state.cpu;
}

static void end_atoms(struct writer *writer)
{
    writer->out = cssim_etm3_end_atoms(&state_of(writer)->packer, writer->out);
}

static void synchronise(struct writer *writer, enum cssim_mark_type type)
{
    end_atoms(writer);
    cssim_writer_begin_sync(writer, type);
    etm3_emit(writer, &(struct cssim_etm3_element){CSSIM_ETM3_SYNC});
}

void cssim_etm3_restart(struct writer *writer)
{
    struct etm3_state *state = state_of(writer);

    state->tracing = false;
    state->block_is_lost = true;
    cssim_etm3_drop_atoms(&state->packer);
    synchronise(writer, CSSIM_MARK_RESTART);
}

/* The atoms, and in the top byte the instructions that have yet to make any. */
unsigned cssim_etm3_held_atoms(const struct trace_unit *unit)
{
    const struct etm3_state *state = &((const struct etm3 *)unit)->state;
    const struct etm3_atoms *atoms = &state->packer.atoms;

    return atoms->latest | (unsigned)atoms->run << 8 | (unsigned)atoms->idle << 16 |
           state->pending << 24;
}

/* No packet says so until trace begins again. */
void cssim_etm3_overflow(struct writer *writer, unsigned held_atoms, uint64_t position)
{
    struct etm3_state *state = state_of(writer);

    state->packer.atoms = (struct etm3_atoms){(uint8_t)held_atoms, (uint8_t)(held_atoms >> 8),
                                              (uint8_t)(held_atoms >> 16)};
    end_atoms(writer);
    cssim_writer_mark(writer, CSSIM_MARK_OVERFLOW, position - (held_atoms >> 24));
    state->has_lost_trace = true;
}

uint32_t cssim_etm3_count_cycles(struct writer *writer, uint64_t time)
{
    struct etm3_state *state = state_of(writer);
    uint64_t cycles = time / CPU_TICKS_PER_CYCLE - state->counted_cycle;

    state->counted_cycle += cycles;
    return (uint32_t)min_u64(cycles, UINT32_MAX);
}

static void stamp(struct writer *writer)
{
    const struct node *node = &writer->unit->node;
    uint64_t count = cssim_timestamp_at(node->platform, writer->now);
    uint64_t interval = node->config.settings[ETM3_TIMESTAMP_INTERVAL] * CPU_TICKS_PER_CYCLE;
    bool is_gray = !(REG(node, ETMCCER) & ETMCCER_BINARY_TIMESTAMPS);

    etm3_emit(writer, &(struct cssim_etm3_element){CSSIM_ETM3_TIMESTAMP,
                                                   .value = is_gray ? count ^ count >> 1 : count});
    state_of(writer)->timestamp_due =
        REG(node, ETMTSEVR) == ETM3_ALWAYS ? cpu_of(writer)->time + interval : NEVER;
}

static void stamp_if_due(struct writer *writer)
{
    if ((etm3_of(writer)->options & ETMCR_TIMESTAMPS) &&
        cpu_of(writer)->time >= state_of(writer)->timestamp_due && writer_is_quiet(writer)) {
        stamp(writer);
    }
}

void cssim_etm3_flush(struct writer *writer)
{
    end_atoms(writer);
    if ((etm3_of(writer)->options & ETMCR_TIMESTAMPS) && state_of(writer)->tracing &&
        writer->level < unit_fifo_size(writer->unit)) {
        stamp(writer);
    }
}

bool cssim_etm3_step(struct writer *writer, const struct etm3_moment *moment)
{
    struct node *node = &writer->unit->node;
    struct etm3_state *state = state_of(writer);
    struct etm3_outcome outcome = cssim_etm3_resources_step(node, &state->resources, moment);

    for (unsigned outputs = outcome.outputs; outputs; outputs &= outputs - 1) {
        cssim_trigger_pulse(node, (unsigned)__builtin_ctz(outputs));
    }
    if (outcome.triggers) {
        etm3_emit(writer, &(struct cssim_etm3_element){CSSIM_ETM3_TRIGGER});
        cssim_trigger_pulse(node, TRIGGER_OUTPUT);
    }
    if (outcome.wants_timestamp) {
        state->timestamp_due = 0;
    }
    return outcome.is_viewed;
}

static uint8_t state_at(const struct writer *writer, unsigned level)
{
    bool has_hyp = REG(&writer->unit->node, ETMCCER) & ETMCCER_VIRTUALIZATION;
    return CSSIM_ETM3_NON_SECURE | (has_hyp && level == 2 ? CSSIM_ETM3_HYP : 0);
}

static void put_vmid(struct writer *writer, uint32_t vmid)
{
    if (etm3_of(writer)->options & ETMCR_VMID) {
        etm3_emit(writer, &(struct cssim_etm3_element){CSSIM_ETM3_VMID, .value = vmid});
    }
}

static void put_instruction_sync(struct writer *writer, const struct cssim_context *context,
                                 uint32_t address, enum cssim_etm3_sync_reason reason,
                                 uint32_t cycles)
{
    struct etm3_state *state = state_of(writer);

    etm3_emit(writer, &(struct cssim_etm3_element){
                          .type = CSSIM_ETM3_INSTRUCTION_SYNC,
                          .flag = state->packer.counts_cycles && reason != CSSIM_ETM3_PERIODIC,
                          .state = state_at(writer, context->level),
                          .number = (uint16_t)reason,
                          .address = address,
                          .cycles = cycles,
                          .value = context->context_id,
                      });
    put_vmid(writer, context->vmid);
    state->sent_context = *context;
    state->return_stack.count = 0;
    state->timestamp_due = 0;
}

void cssim_etm3_trace_on(struct writer *writer, const struct cssim_context *context,
                         uint32_t address, uint64_t time)
{
    struct etm3_state *state = state_of(writer);

    put_instruction_sync(writer, context, address,
                         state->has_lost_trace ? CSSIM_ETM3_AFTER_OVERFLOW : CSSIM_ETM3_TRACE_ON,
                         cssim_etm3_count_cycles(writer, time));
    state->has_lost_trace &= writer->unit->state.overflowed;
    state->tracing = true;
}

static bool context_id_differs(const struct etm3 *etm, const struct cssim_context *context)
{
    uint64_t changed = context->context_id ^ etm->state.sent_context.context_id;
    return changed & ((UINT64_C(1) << 8 * etm->state.packer.context_id_bytes) - 1);
}

static void put_context(struct writer *writer)
{
    struct etm3_state *state = state_of(writer);
    const struct cssim_context *context = &cpu_of(writer)->context;

    if (context_id_differs(etm3_of(writer), context)) {
        etm3_emit(writer, &(struct cssim_etm3_element){CSSIM_ETM3_CONTEXT_ID,
                                                       .value = context->context_id});
    }
    if (context->vmid != state->sent_context.vmid) {
        put_vmid(writer, context->vmid);
    }
    state->sent_context = *context;
}

void cssim_etm3_catch_up(struct writer *writer, uint32_t address)
{
    struct etm3_state *state = state_of(writer);
    const struct cssim_context *context = &cpu_of(writer)->context;
    bool is_hyp = state_at(writer, context->level) & CSSIM_ETM3_HYP;
    bool wants_sync = cssim_writer_wants_sync(writer);

    if (state->tracing) {
        put_context(writer);
    }
    if (wants_sync) {
        synchronise(writer, CSSIM_MARK_SYNC);
    }
    /* Leaving Hyp mode could go in the branch, but OpenCSD would take that for an exception. */
    if (state->tracing && (wants_sync || is_hyp != state->packer.is_hyp)) {
        put_instruction_sync(writer, context, address, CSSIM_ETM3_PERIODIC, 0);
    }
    if (state->tracing) {
        stamp_if_due(writer);
    }
}

static uint16_t exception_number(const struct cssim_event *event)
{
    static const uint8_t numbers[16] = {
        [CSSIM_EXCEPTION_CALL] = 10,
        [CSSIM_EXCEPTION_TRAP] = 9,
        [CSSIM_EXCEPTION_SYSTEM_ERROR] = 4,
        [CSSIM_EXCEPTION_INSTRUCTION_DEBUG] = 11,
        [CSSIM_EXCEPTION_DATA_DEBUG] = 12,
        [CSSIM_EXCEPTION_ALIGNMENT] = 12,
        [CSSIM_EXCEPTION_INSTRUCTION_FAULT] = 11,
        [CSSIM_EXCEPTION_DATA_FAULT] = 12,
        [CSSIM_EXCEPTION_IRQ] = 14,
        [CSSIM_EXCEPTION_FIQ] = 15,
    };
    const uint16_t generic = 13;

    if (event->context.level == 2) {
        return EXCEPTION_HYP;
    }
    return numbers[event->exception] ? numbers[event->exception] : generic;
}

void cssim_etm3_take_exception(struct writer *writer, const struct cssim_event *event)
{
    struct etm3_state *state = state_of(writer);
    const struct cpu *cpu = cpu_of(writer);
    const struct etm3_moment moment = {&cpu->context, etm3_address(event->return_address)};

    if (!state->tracing) {
        if (!cssim_etm3_would_enable(&writer->unit->node, &state->resources, &moment)) {
            return;
        }
        cssim_etm3_catch_up(writer, moment.address);
        cssim_etm3_trace_on(writer, &cpu->context, moment.address, cpu->time);
    }
    etm3_emit(writer,
              &(struct cssim_etm3_element){
                  .type = CSSIM_ETM3_EXCEPTION,
                  .state = state_at(writer, event->context.level),
                  .number = exception_number(event),
                  .address = etm3_address(event->vector),
                  .cycles = state->packer.is_ptm ? cssim_etm3_count_cycles(writer, cpu->time) : 0,
              });
    state->timestamp_due = 0;
    stamp_if_due(writer);
}

static bool is_plain(const struct etm3 *etm)
{
    const struct cssim_context *context = &etm->unit.state.cpu.context;
    const struct cssim_context *sent = &etm->state.sent_context;

    return !(etm->options & (ETMCR_CYCLE_ACCURATE | ETMCR_BRANCH_BROADCAST | ETMCR_DATA_ADDRESSES |
                             ETMCR_DATA_VALUES)) &&
           context->context_id == sent->context_id && context->vmid == sent->vmid &&
           context->level != 2 && !etm->state.packer.is_hyp;
}

void cssim_etm3_run_quickly(struct trace_unit *unit, struct window *window, bool last_was_silent)
{
    struct etm3 *etm = (struct etm3 *)unit;
    struct etm3_state *state = &etm->state;
    const struct etm3_resources *resources = &state->resources;

    if (!resources->is_known || unit->state.overflowed) {
        return;
    }
    if (!state->tracing && !resources->is_enabled && last_was_silent && state->pending == 0 &&
        fifo_written(&unit->state.fifo) < unit->state.sync_due) {
        cssim_unit_run_untraced(unit, window, resources->low, resources->last);
    } else if (state->tracing && resources->is_enabled && is_plain(etm) &&
               (state->packer.is_ptm || etm3_resources_know(resources, &state->block))) {
        cssim_unit_run_chunks(unit, window,
                              etm->options & ETMCR_TIMESTAMPS ? state->timestamp_due : NEVER,
                              LONGEST_PLAIN_BYTES);
    }
}
