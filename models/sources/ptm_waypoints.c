/* A PTM's trace: an atom or an address for each branch. */
#include "sources/etm3.h"

static unsigned stack_depth(const struct etm3 *etm)
{
    bool is_used =
        (etm->options & (ETMCR_RETURN_STACK | ETMCR_BRANCH_BROADCAST)) == ETMCR_RETURN_STACK;
    return is_used ? (unsigned)etm->unit.node.config.settings[PTM_RETURN_STACK_DEPTH] : 0;
}

/* Follows a taken branch on the return stack. Returns whether the decoder can tell its target. */
ALWAYS_INLINE bool take_branch(struct return_stack *stack, unsigned depth, enum cssim_ending ending,
                               bool is_call, uint64_t next_address, uint64_t target)
{
    bool is_implied =
        !cssim_ending_is_indirect(ending) ||
        (depth > 0 && !cssim_ending_is_eret(ending) && return_stack_pop_if(stack, target));

    if (depth > 0 && is_call) {
        return_stack_push(stack, depth, next_address);
    }
    return is_implied;
}

/* The CPU has come to `address`, which shows how the block before it ended. */
static void arrive(struct writer *writer, uint32_t address)
{
    struct etm3 *etm = etm3_of(writer);
    const struct cpu *cpu = &etm->unit.state.cpu;
    bool jumped = address != cpu->next_address;

    if (cpu->ending == CSSIM_END_NONE || cpu->ending == CSSIM_END_EXCEPTION) {
        /* A jump with no branch can be told only as a gap. */
        etm->state.tracing = !jumped;
        return;
    }
    bool is_taken = jumped || !cssim_ending_is_conditional(cpu->ending);
    bool is_atom =
        !is_taken || (take_branch(&etm->state.return_stack, stack_depth(etm), cpu->ending,
                                  cpu->is_call, cpu->next_address, address) &&
                      !(etm->options & ETMCR_BRANCH_BROADCAST));
    bool has_returned = is_taken && cssim_ending_is_eret(cpu->ending);

    etm3_emit(writer,
              &(struct cssim_etm3_element){is_atom ? CSSIM_ETM3_ATOM : CSSIM_ETM3_BRANCH, is_taken,
                                           .address = address,
                                           .cycles = cssim_etm3_count_cycles(writer, cpu->time)});
    if (has_returned) {
        etm3_emit(writer, &(struct cssim_etm3_element){CSSIM_ETM3_EXCEPTION_RETURN});
    }
    if (has_returned || cpu->ending == CSSIM_END_ISB) {
        etm->state.timestamp_due = 0;
    }
}

/* Runs a block past the resources. Returns the offset of its first enabled instruction, or its
 * size. */
static unsigned first_enabled(struct writer *writer, const struct cssim_block *block)
{
    struct etm3_resources *resources = &etm3_of(writer)->state.resources;
    const struct cssim_context *context = &writer->unit->state.cpu.context;
    unsigned first = block->size;

    if (cssim_etm3_resources_learn(&writer->unit->node, resources, context, block)) {
        return resources->is_enabled ? 0 : first;
    }
    for (unsigned i = 0; i < block->instructions; i++) {
        unsigned offset = cssim_block_offset(block, i);
        if (cssim_etm3_step(writer,
                            &(struct etm3_moment){context, (uint32_t)block->address + offset})) {
            first = (unsigned)min_u64(first, offset);
        }
    }
    return first;
}

static void trace_block(struct writer *writer, const struct cssim_block *block)
{
    struct etm3_state *state = &etm3_of(writer)->state;
    const struct cpu *cpu = &writer->unit->state.cpu;
    uint32_t address = (uint32_t)block->address;

    if (state->tracing) {
        arrive(writer, address);
    }
    unsigned first = first_enabled(writer, block);
    if (!state->tracing || cpu->ending != CSSIM_END_NONE) {
        state->tracing &= first == 0;
        cssim_etm3_catch_up(writer, address);
    }
    if (!state->tracing && first < block->size) {
        cssim_etm3_trace_on(writer, &cpu->context, address + first, cpu->time);
    }
    state->block = *block;
}

static void trace_event(struct writer *writer, const struct cssim_event *event)
{
    struct etm3_state *state = &etm3_of(writer)->state;
    const struct cssim_block *last = &state->block;

    if (event->type == CSSIM_EVENT_EXCEPTION) {
        if (state->tracing) {
            arrive(writer, etm3_address(event->return_address));
        }
        if (state->tracing && writer->unit->state.cpu.ending == CSSIM_END_NONE) {
            etm3_emit(writer, &(struct cssim_etm3_element){
                                  CSSIM_ETM3_WAYPOINT_UPDATE,
                                  .address = (uint32_t)last->address +
                                             cssim_block_offset(last, last->instructions - 1U)});
        }
        cssim_etm3_take_exception(writer, event);
    }
    if (event->type == CSSIM_EVENT_EXCEPTION || event->type == CSSIM_EVENT_CONTEXT) {
        state->resources.is_known = false;
    }
}

/* The inner loop: atoms and addresses only. */
ALWAYS_INLINE void encode(struct etm3 *etm, struct chunk *chunk, unsigned depth)
{
    struct etm3_draft *const draft = &etm->draft;
    struct cursor at = chunk_begin(chunk);
    uint8_t *const bytes = chunk->bytes;
    unsigned atoms = draft->atoms;

    while (chunk_has_block(chunk, &at)) {
        const struct cssim_block *block = &chunk->cpu.blocks[*at.word];
        const uint64_t address = block->address;
        const size_t jumped = address != at.next_address;
        const unsigned ending = at.last->ending;
        const bool is_call = at.last->is_call;
        uint8_t *out = bytes + at.tail;

        if (!etm3_resources_know(&etm->state.resources, block) ||
            block->instructions > CSSIM_AARCH32_BLOCK_INSTRUCTIONS) {
            break;
        }
        if (LIKELY(ending <= CSSIM_END_DIRECT)) {
            bool is_taken = jumped | ending;
            if (depth > 0 && is_taken) {
                take_branch(&draft->return_stack, depth, ending, is_call, at.next_address, address);
            }
            chunk_stamp(chunk, &at, 1);
            out = ptm_put_atom(out, &atoms, is_taken);
        } else if (ending == CSSIM_END_CONDITIONAL_INDIRECT && !jumped) {
            chunk_stamp(chunk, &at, 1);
            out = ptm_put_atom(out, &atoms, false);
        } else if (ending == CSSIM_END_INDIRECT || ending == CSSIM_END_CONDITIONAL_INDIRECT) {
            chunk_stamp(chunk, &at, 1 + BRANCH_BYTES);
            out =
                take_branch(&draft->return_stack, depth, ending, is_call, at.next_address, address)
                    ? ptm_put_atom(out, &atoms, true)
                    : etm3_put_address(ptm_end_atoms(out, &atoms), &draft->address,
                                       (uint32_t)address, true, false);
        } else if (ending != CSSIM_END_NONE || jumped) {
            break;
        }
        at.tail = (size_t)(out - bytes);
        chunk_run_block(chunk, &at, block, jumped);
    }
    chunk_end(chunk, &at);
    draft->block = *at.last;
    draft->atoms = atoms;
}

static void encode_chunk(struct trace_unit *unit, struct chunk *chunk)
{
    struct etm3 *etm = (struct etm3 *)unit;
    const struct etm3_state *state = &etm->state;

    etm->draft =
        (struct etm3_draft){state->packer.atoms.latest, state->packer.address, state->return_stack};
    if (stack_depth(etm) > 0) {
        encode(etm, chunk, stack_depth(etm));
    } else {
        encode(etm, chunk, 0);
    }
}

static void keep_chunk(struct trace_unit *unit)
{
    struct etm3 *etm = (struct etm3 *)unit;

    etm->state.packer.atoms.latest = (uint8_t)etm->draft.atoms;
    etm->state.packer.address = etm->draft.address;
    etm->state.return_stack = etm->draft.return_stack;
    etm->state.block = etm->draft.block;
}

const struct protocol cssim_ptm_protocol = {
    ETM3_PROTOCOL,
    .ignores_details = true,
    .trace_block = trace_block,
    .trace_event = trace_event,
    .flush = cssim_etm3_flush,
    .encode_chunk = encode_chunk,
    .keep_chunk = keep_chunk,
};
