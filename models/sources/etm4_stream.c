/* The words that an ETMv4 or an ETE can encode in bulk: nearly all of them. */
#include "sources/etm4.h"

/* The inner loop: atoms and addresses only. */
ALWAYS_INLINE void encode(struct etm4 *etm, struct chunk *chunk, bool is_filtered, bool uses_stack,
                          bool broadcasts)
{
    struct etm4_draft *const draft = &etm->draft;
    const struct atom_tables *const tables = &etm->atom_tables;
    const struct view view = etm->state.view;
    const uint32_t *const end_word = chunk->end_word;
    const size_t end_tail = chunk->end_tail;
    uint8_t *const bytes = etm->unit.state.fifo.bytes;
    int32_t *const ticks = etm->unit.state.fifo.lag;
    struct cpu cpu = chunk->cpu;
    const uint64_t start = cpu.time;
    const uint64_t duration = min_u64(chunk->end_tick - start, INT32_MAX);
    uint64_t begun = 0;
    unsigned atoms = draft->atoms;
    size_t tail = chunk->tail;

    cpu.time = 0;
    while (cpu.word < end_word && *cpu.word < cpu.block_count && cpu.time < duration &&
           tail < end_tail) {
        const struct cssim_block block = cpu.blocks[*cpu.word];
        /* The order of the endings makes this the atom, or 3 for a jump with no branch. */
        unsigned atom = cpu.ending | (block.address != cpu.next_address);
        int32_t *beat = &ticks[tail / ATB_BYTES];

        if (is_filtered && !view_knows(&view, &block)) {
            break;
        }
        if (LIKELY(atom <= ATOM_NONE) && !(broadcasts && atom == ATOM_E)) {
            beat[0] = (int32_t)cpu.time;
            tail += put_atom(bytes + tail, tables, &atoms, atom);
        } else if (cpu.ending != CSSIM_END_INDIRECT &&
                   cpu.ending != CSSIM_END_CONDITIONAL_INDIRECT &&
                   !(broadcasts && atom == ATOM_E)) {
            break;
        } else if (cpu.ending == CSSIM_END_CONDITIONAL_INDIRECT &&
                   block.address == cpu.next_address) {
            atom = ATOM_N;
            beat[0] = (int32_t)cpu.time;
            tail += put_atom(bytes + tail, tables, &atoms, atom);
        } else if (uses_stack && !broadcasts && !cpu.is_call &&
                   return_stack_pop_if(&draft->return_stack, block.address)) {
            beat[0] = (int32_t)cpu.time;
            tail += put_atom(bytes + tail, tables, &atoms, ATOM_E);
        } else {
            beat[0] = beat[1] = beat[2] = beat[3] = (int32_t)cpu.time;
            uint8_t *out = put_atom_ending(bytes + tail, tables->endings_after_e, &atoms);
            tail = (size_t)(put_target_address(out, &draft->history, block.address) - bytes);
        }
        if (uses_stack && cpu.is_call && atom != ATOM_N) {
            return_stack_push(&draft->return_stack, etm->config.return_stack_depth,
                              cpu.next_address);
        }
        begun = cpu.time;
        cpu_run_block(&cpu, &block);
    }
    cpu.time += start;
    chunk->cpu = cpu;
    draft->atoms = atoms;
    chunk->tail = tail;
    chunk->last_begun = start + begun;
}

void cssim_etm4_encode_chunk(struct trace_unit *unit, struct chunk *chunk)
{
    struct etm4 *etm = (struct etm4 *)unit;
    const struct etm4_state *state = &etm->state;
    const struct view *view = &state->view;

    etm->draft =
        (struct etm4_draft){state->packer.history, state->packer.atoms, state->return_stack};
    /* A span is all inside the region or all outside. */
    if (etm4_was_in(etm, etm->config.broadcast_region)) {
        encode(etm, chunk, true, true, true);
    } else if (etm->config.return_stack_depth > 0) {
        encode(etm, chunk, true, true, false);
    } else if (view->low == 0 && view->last == UINT64_MAX) {
        encode(etm, chunk, false, false, false);
    } else {
        encode(etm, chunk, true, false, false);
    }
}

void cssim_etm4_keep_chunk(struct trace_unit *unit)
{
    struct etm4 *etm = (struct etm4 *)unit;
    const struct cpu *cpu = &unit->state.cpu;

    etm->state.last_instruction = cssim_block_last_address(&cpu->blocks[cpu->word[-1]]);
    etm->state.packer.history = etm->draft.history;
    etm->state.packer.atoms = etm->draft.atoms;
    etm->state.packer.exception_addresses = 0;
    etm->state.return_stack = etm->draft.return_stack;
}

/* The first tick at which a block may need more than atoms and an address. */
static uint64_t plain_end_tick(const struct etm4 *etm)
{
    const struct etm4_state *state = &etm->state;
    uint64_t end = etm->config.timestamps ? state->timestamp_due : NEVER;

    if (etm->config.cycle_threshold) {
        uint64_t due = state->last_counted_cycle + etm->config.cycle_threshold;
        end = state->last_counted_cycle == NEVER ? 0 : min_u64(end, due * CPU_TICKS_PER_CYCLE);
    }
    return end;
}

void cssim_etm4_run_quickly(struct trace_unit *unit, struct window *window, bool last_was_silent)
{
    const struct etm4 *etm = (const struct etm4 *)unit;
    const struct view *view = &etm->state.view;

    if (!view->is_known || unit->state.overflowed) {
        return;
    }
    bool is_viewed = view->is_viewed;
    uint64_t end = etm->config.has_resources ? cssim_etm4_quiet_end_tick(etm, &is_viewed) : NEVER;
    if (!etm->state.tracing && !is_viewed && last_was_silent) {
        struct window part = *window;
        part.end_tick = min_u64(part.end_tick, end);
        cssim_unit_run_untraced(unit, &part, view->low, view->last);
        window->last_begun = part.last_begun;
    } else if (etm->state.tracing && is_viewed && !etm->config.has_backlog &&
               !cssim_etm4_context_differs(etm, &unit->state.cpu.context)) {
        cssim_unit_run_chunks(unit, window, min_u64(plain_end_tick(etm), end),
                              LONGEST_BRANCH_BYTES);
    }
}
