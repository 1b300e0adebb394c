/* The words that an ETMv4 or an ETE can encode in bulk: nearly all of them. */
#include "sources/etm4.h"

/* The inner loop: atoms and addresses only. */
ALWAYS_INLINE void encode(struct etm4 *etm, struct chunk *chunk, bool is_filtered, bool uses_stack,
                          bool broadcasts)
{
    struct etm4_draft *const draft = &etm->draft;
    const struct atom_tables *const tables = &etm->atom_tables;
    struct cursor at = chunk_begin(chunk);
    uint8_t *const bytes = chunk->bytes;
    unsigned atoms = draft->atoms;

    while (chunk_has_block(chunk, &at)) {
        const struct cssim_block *block = &chunk->cpu.blocks[*at.word];
        const uint64_t address = block->address;
        const size_t jumped = address != at.next_address;
        const size_t ending = at.last->ending;
        /* The order of the endings makes this the atom, or 3 for a jump with no branch. */
        size_t atom = ending | jumped;

        if (is_filtered && !view_knows(&etm->state.view, block)) {
            break;
        }
        if (LIKELY(atom <= ATOM_NONE) && !(broadcasts && atom == ATOM_E)) {
            chunk_stamp(chunk, &at, 1);
            at.tail += put_atom(bytes + at.tail, tables, &atoms, atom);
        } else if (ending != CSSIM_END_INDIRECT && ending != CSSIM_END_CONDITIONAL_INDIRECT &&
                   !(broadcasts && atom == ATOM_E)) {
            break;
        } else if (ending == CSSIM_END_CONDITIONAL_INDIRECT && !jumped) {
            atom = ATOM_N;
            chunk_stamp(chunk, &at, 1);
            at.tail += put_atom(bytes + at.tail, tables, &atoms, atom);
        } else if (uses_stack && !broadcasts && !at.last->is_call &&
                   return_stack_pop_if(&draft->return_stack, address)) {
            chunk_stamp(chunk, &at, 1);
            at.tail += put_atom(bytes + at.tail, tables, &atoms, ATOM_E);
        } else {
            chunk_stamp(chunk, &at, LONGEST_BRANCH_BYTES);
            uint8_t *out = put_atom_ending(bytes + at.tail, tables->endings_after_e, &atoms);
            at.tail = (size_t)(put_target_address(out, &draft->history, address) - bytes);
        }
        if (uses_stack && at.last->is_call && atom != ATOM_N) {
            return_stack_push(&draft->return_stack, etm->config.return_stack_depth,
                              at.next_address);
        }
        chunk_run_block(chunk, &at, block, jumped);
    }
    chunk_end(chunk, &at);
    draft->atoms = atoms;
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
