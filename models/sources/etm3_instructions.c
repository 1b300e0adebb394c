/*
 * An ETMv3's trace: an atom for each instruction, and data. The flow says only afterwards which of
 * a block's instructions failed or made accesses, so they are traced as the next words come.
 */
#include "sources/etm3.h"

enum {
    /* A longer wait, such as a sleep, goes out as a count. */
    LONGEST_WAIT = 32,
};

static void put_cycles(struct writer *writer, uint64_t time)
{
    uint32_t cycles = cssim_etm3_count_cycles(writer, time);

    if (cycles > LONGEST_WAIT) {
        etm3_emit(writer,
                  &(struct cssim_etm3_element){CSSIM_ETM3_CYCLE_COUNT, .cycles = cycles - 1});
        cycles = 1;
    }
    for (; cycles > 0; cycles--) {
        writer->out = cssim_etm3_put_wait(&etm3_of(writer)->state.packer, writer->out);
    }
}

static uint32_t address_at(const struct etm3_state *state, unsigned index)
{
    return (uint32_t)state->block.address + cssim_block_offset(&state->block, index);
}

static void trace_instruction(struct writer *writer, bool has_failed)
{
    struct etm3_state *state = &etm3_of(writer)->state;
    const uint64_t ticks = writer->unit->state.cpu.pace.instruction_ticks;
    const bool needs_place = !state->block_is_enabled || !state->tracing;
    const struct etm3_moment moment = {
        &state->block_context,
        needs_place ? address_at(state, state->block.instructions - state->pending) : 0,
        has_failed};
    const uint64_t begins = state->block_ends - state->pending-- * ticks;
    bool is_enabled = state->block_is_enabled || cssim_etm3_step(writer, &moment);

    state->access_is_traced = false;
    state->data_is_suppressed = false;
    if (!is_enabled || state->block_is_lost) {
        state->tracing = false;
        return;
    }
    if (!state->tracing) {
        cssim_etm3_trace_on(writer, moment.context, moment.address, begins);
    }
    if (state->packer.counts_cycles) {
        put_cycles(writer, begins + ticks);
    }
    writer->out = cssim_etm3_put_atom(&state->packer, !has_failed, writer->out);
}

/* Traces the instructions that passed, up to where `left` are still pending. */
static void trace_passed(struct writer *writer, unsigned left)
{
    while (etm3_of(writer)->state.pending > left) {
        trace_instruction(writer, false);
    }
}

static bool needs_address(enum cssim_ending ending, uint64_t next_address, uint64_t target)
{
    /* A decoder learns of another instruction set only from an address. */
    return cssim_ending_is_indirect(ending) || ((target ^ next_address) & 1);
}

/* The CPU has come to `address`, which shows how the block before it ended. */
static void arrive(struct writer *writer, uint32_t address)
{
    struct etm3 *etm = etm3_of(writer);
    struct etm3_state *state = &etm->state;
    const struct cpu *cpu = &etm->unit.state.cpu;
    bool jumped = address != cpu->next_address;
    /* A branch that has loaded its target is traced already. */
    bool is_taken = jumped || !cssim_ending_is_conditional(cpu->ending) ||
                    (state->pending == 0 && !state->branch_has_failed);

    trace_passed(writer, 1);
    if (state->pending > 0) {
        trace_instruction(writer, !is_taken);
    }
    if (cpu->ending == CSSIM_END_NONE || cpu->ending == CSSIM_END_EXCEPTION) {
        /* A jump with no branch can be told only as a gap. */
        state->tracing &= !jumped;
    } else if (cpu->ending == CSSIM_END_ISB) {
        state->timestamp_due = 0;
    } else if (state->tracing && is_taken) {
        if (cssim_ending_is_eret(cpu->ending)) {
            etm3_emit(writer, &(struct cssim_etm3_element){CSSIM_ETM3_EXCEPTION_RETURN});
            state->timestamp_due = 0;
        }
        if (needs_address(cpu->ending, cpu->next_address, address) ||
            (etm->options & ETMCR_BRANCH_BROADCAST)) {
            etm3_emit(writer, &(struct cssim_etm3_element){CSSIM_ETM3_BRANCH, .address = address});
        }
    }
}

static void trace_block(struct writer *writer, const struct cssim_block *block)
{
    struct etm3_state *state = &etm3_of(writer)->state;
    const struct cpu *cpu = &writer->unit->state.cpu;
    struct cpu after = *cpu;

    arrive(writer, (uint32_t)block->address);
    bool is_known =
        cssim_etm3_resources_learn(&writer->unit->node, &state->resources, &cpu->context, block);
    bool is_passed_over = is_known && !state->resources.is_enabled;

    state->tracing &= !is_passed_over;
    cssim_etm3_catch_up(writer, (uint32_t)block->address);
    cpu_run_block(&after, block);
    state->block = *block;
    state->block_context = cpu->context;
    state->block_ends = after.time;
    state->block_is_enabled = is_known;
    state->block_is_lost = is_passed_over;
    state->branch_has_failed = false;
    state->pending = is_passed_over ? 0 : block->instructions;
}

static bool is_suppressed(struct writer *writer)
{
    const struct etm3 *etm = etm3_of(writer);
    struct etm3_state *state = &etm3_of(writer)->state;

    /* The rest of an instruction's data goes with the first that was suppressed. */
    state->data_is_suppressed |=
        (etm->options & ETMCR_SUPPRESS_DATA) && writer->level > etm->unit.stall_level;
    if (state->data_is_suppressed && !state->has_told_suppression) {
        etm3_emit(writer, &(struct cssim_etm3_element){CSSIM_ETM3_DATA_SUPPRESSED});
    }
    return state->has_told_suppression = state->data_is_suppressed;
}

/* Once ViewData has taken one access of an instruction, it takes those that follow. */
static void trace_access(struct writer *writer, const struct cssim_event *event)
{
    const uint32_t options = etm3_of(writer)->options;
    struct etm3_state *state = &etm3_of(writer)->state;
    const struct cssim_access *access = &event->access;
    bool is_viewed = cssim_etm3_step(
        writer, &(struct etm3_moment){&state->block_context, address_at(state, event->instruction),
                                      false, access});
    bool follows_on = state->access_is_traced && access->address == state->next_data_address;
    bool has_address = (options & ETMCR_DATA_ADDRESSES) && !follows_on;

    if (!state->tracing || !(is_viewed || state->access_is_traced)) {
        return;
    }
    state->access_is_traced = true;
    state->next_data_address = access->address + (uint32_t)sizeof(uint32_t);
    if ((has_address || (options & ETMCR_DATA_VALUES)) && !is_suppressed(writer)) {
        etm3_emit(writer,
                  &(struct cssim_etm3_element){
                      options & ETMCR_DATA_VALUES ? CSSIM_ETM3_DATA : CSSIM_ETM3_DATA_ADDRESS,
                      has_address, .address = access->address, .value = access->value});
    }
}

static bool traces_data(const struct etm3 *etm)
{
    return etm->options & (ETMCR_DATA_ADDRESSES | ETMCR_DATA_VALUES);
}

static void trace_event(struct writer *writer, const struct cssim_event *event)
{
    struct etm3_state *state = &etm3_of(writer)->state;
    bool is_in_block = event->instruction < state->block.instructions;
    unsigned after = state->block.instructions - event->instruction - 1U;

    if (event->type == CSSIM_EVENT_FAILED_CONDITION && is_in_block && state->pending > after) {
        trace_passed(writer, after + 1);
        trace_instruction(writer, true);
        state->branch_has_failed = after == 0;
    } else if (event->type == CSSIM_EVENT_ACCESS && is_in_block && traces_data(etm3_of(writer)) &&
               !(state->block_is_enabled && state->block_is_lost)) {
        trace_passed(writer, after);
        trace_access(writer, event);
    } else if (event->type == CSSIM_EVENT_EXCEPTION) {
        arrive(writer, etm3_address(event->return_address));
        cssim_etm3_take_exception(writer, event);
        state->block.instructions = 0;
    }
    if (event->type == CSSIM_EVENT_EXCEPTION || event->type == CSSIM_EVENT_CONTEXT) {
        state->resources.is_known = false;
    }
}

static void flush(struct writer *writer)
{
    const struct etm3 *etm = etm3_of(writer);

    /* No later word will be seen, so only a branch is still in doubt. */
    if (etm->options & ETMCR_PROGRAMMING) {
        trace_passed(writer, etm->state.block.ending != CSSIM_END_NONE);
    }
    cssim_etm3_flush(writer);
}

/* The inner loop: atoms and addresses only. It has too much state to gain from a cursor. */
static void encode_chunk(struct trace_unit *unit, struct chunk *chunk)
{
    struct etm3 *etm = (struct etm3 *)unit;
    const struct etm3_resources resources = etm->state.resources;
    const uint32_t *const end_word = chunk->end_word;
    uint8_t *const bytes = chunk->bytes;
    const uint8_t *const end = bytes + chunk->end_tail;
    struct cpu cpu = chunk->cpu;
    const uint64_t start = cpu.time;
    const uint64_t duration = chunk->end_tick;
    const struct cssim_block *last = &etm->state.block;
    uint64_t begun = 0;
    unsigned run = etm->state.packer.atoms.run;
    unsigned pending = etm->state.pending;
    bool has_failed = etm->state.branch_has_failed;
    uint32_t address = etm->state.packer.address;
    uint8_t *out = bytes + chunk->tail;

    if (pending > CSSIM_AARCH32_BLOCK_INSTRUCTIONS) {
        return;
    }
    cpu.time = 0;
    while (cpu.word < end_word && cpu.time < duration && out < end) {
        chunk_stamp(chunk, &(struct cursor){.progress = cpu.time, .tail = (size_t)(out - bytes)},
                    LONGEST_PLAIN_BYTES);
        if (*cpu.word >= cpu.block_count) {
            /* Any other word than a failed condition makes this too large. */
            uint32_t index = *cpu.word - ((uint32_t)CSSIM_EVENT_FAILED_CONDITION << 24);
            unsigned after = last->instructions - index - 1;
            if (index >= last->instructions || after >= pending) {
                break;
            }
            out = etm3_end_run(etm3_put_e_atoms(out, &run, pending - after - 1), &run, true);
            pending = after;
            has_failed = after == 0;
            begun = cpu.time;
            cpu.word++;
            continue;
        }
        const struct cssim_block *block = &cpu.blocks[*cpu.word];
        const bool jumped = block->address != cpu.next_address;
        const bool falls_through = !jumped && cssim_ending_is_conditional(cpu.ending);
        const bool is_plain =
            cpu.ending == CSSIM_END_NONE
                ? !jumped
                : cpu.ending <= CSSIM_END_INDIRECT || cpu.ending == CSSIM_END_CONDITIONAL_INDIRECT;
        if (!is_plain || !etm3_resources_know(&resources, block) ||
            block->instructions > CSSIM_AARCH32_BLOCK_INSTRUCTIONS) {
            break;
        }
        if (falls_through && pending > 0) {
            out = etm3_end_run(etm3_put_e_atoms(out, &run, pending - 1), &run, true);
        } else {
            out = etm3_put_e_atoms(out, &run, pending);
            if (needs_address(cpu.ending, cpu.next_address, block->address) &&
                !(falls_through && has_failed)) {
                out = etm3_put_address(etm3_end_run(out, &run, false), &address,
                                       (uint32_t)block->address, false, false);
            }
        }
        last = block;
        has_failed = false;
        pending = block->instructions;
        begun = cpu.time;
        cpu_run_block(&cpu, block);
    }
    cpu.time += start;
    chunk->cpu = cpu;
    chunk->tail = (size_t)(out - bytes);
    chunk->last_begun = (uint32_t)begun;
    etm->draft = (struct etm3_draft){run, address, .block = *last, .pending = pending,
                                     .branch_has_failed = has_failed};
}

/* Only cycle counts need the time of a block, and chunks make none. */
static void keep_chunk(struct trace_unit *unit)
{
    struct etm3 *etm = (struct etm3 *)unit;

    etm->state.packer.atoms.run = (uint8_t)etm->draft.atoms;
    etm->state.packer.address = etm->draft.address;
    etm->state.block = etm->draft.block;
    etm->state.pending = etm->draft.pending;
    etm->state.branch_has_failed = etm->draft.branch_has_failed;
}

const struct protocol cssim_etm3_protocol = {
    ETM3_PROTOCOL,  .trace_block = trace_block,   .trace_event = trace_event,
    .flush = flush, .encode_chunk = encode_chunk, .keep_chunk = keep_chunk,
};
