/*
 * Between an ETMv4's encoder and its packer: Q elements and source addresses, which stand for
 * several branches, and speculation, with the cycle counts that go with commits.
 *
 * The flow has no wrong paths, so their atoms are drawn at random. No decoder follows them.
 */
#include "sources/etm4.h"

enum {
    MOST_HELD_BRANCHES = 16,
    FEWEST_SKIPPED_BRANCHES = 2,
    MOST_WRONG_BRANCHES = 8,
    LATEST_COMMIT = 16,
    WEAKLY_TAKEN = 2,
    STRONGLY_TAKEN = 3,
};

/* Knuth's MMIX generator. */
static unsigned draw(struct etm4 *etm, uint64_t limit)
{
    uint64_t *random = &etm->state.predictor.random;

    *random = *random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)((*random >> 33) % limit);
}

void cssim_etm4_seed_predictor(struct etm4 *etm)
{
    etm->state.predictor.random = etm4_setting(etm, ETM4_SPECULATION_SEED);
    for (unsigned i = 0; i < PREDICTOR_ENTRIES; i++) {
        etm->state.predictor.confidence[i] = (uint8_t)draw(etm, STRONGLY_TAKEN + 1);
    }
}

static void pack(struct writer *writer, const struct cssim_element *element)
{
    writer->out = cssim_packer_add(&etm_of(writer)->state.packer, element, writer->out);
}

/* Beyond the unit's depth, the oldest is committed with no word said. */
static void pack_p0(struct writer *writer, const struct cssim_element *element)
{
    struct etm4 *etm = etm_of(writer);

    pack(writer, element);
    etm->state.backlog.uncommitted +=
        etm->state.backlog.uncommitted < etm->config.speculation_depth;
}

static void pack_atom(struct writer *writer, bool is_taken)
{
    pack_p0(writer, &(struct cssim_element){CSSIM_ELEMENT_ATOM, .value = is_taken});
}

static void commit(struct writer *writer, unsigned count)
{
    if (count > 0) {
        etm_of(writer)->state.backlog.uncommitted -= count;
        pack(writer, &(struct cssim_element){CSSIM_ELEMENT_COMMIT, .count = count});
    }
}

static void release_branches(struct writer *writer)
{
    struct backlog *backlog = &etm_of(writer)->state.backlog;

    if (backlog->is_q && backlog->branches > 1) {
        bool is_counted =
            backlog->branches < MOST_HELD_BRANCHES || !etm_of(writer)->config.omits_full_counts;
        pack_p0(writer, &(struct cssim_element){CSSIM_ELEMENT_Q, is_counted,
                                                .count = backlog->instructions});
        pack(writer, &(struct cssim_element){CSSIM_ELEMENT_ADDRESS, .value = backlog->target});
        /* At once, since OpenCSD drops an element that waits behind a Q. */
        commit(writer, backlog->uncommitted);
        backlog->branches = 0;
    }
    for (; backlog->branches > 0; backlog->branches--) {
        pack_atom(writer, backlog->was_taken);
    }
}

void cssim_etm4_emit(struct writer *writer, const struct cssim_element *element)
{
    if (UNLIKELY(etm_of(writer)->state.backlog.branches > 0)) {
        release_branches(writer);
    }
    pack(writer, element);
}

void cssim_etm4_emit_p0(struct writer *writer, const struct cssim_element *element)
{
    release_branches(writer);
    pack_p0(writer, element);
    etm_of(writer)->state.run_instructions = 0;
}

void cssim_etm4_clear_backlog(struct writer *writer)
{
    struct etm4_state *state = &etm_of(writer)->state;

    release_branches(writer);
    commit(writer, state->backlog.uncommitted);
    writer->out = cssim_packer_flush(&state->packer, writer->out);
}

/* Returns the number of atoms, which is below `limit`. */
static unsigned run_wrong_path(struct writer *writer, unsigned limit)
{
    unsigned count = draw(etm_of(writer), min_u64(limit, MOST_WRONG_BRANCHES));

    for (unsigned i = 0; i < count; i++) {
        pack_atom(writer, draw(etm_of(writer), 2));
    }
    etm_of(writer)->state.backlog.uncommitted -= count;
    return count;
}

void cssim_etm4_run_past_exception(struct writer *writer)
{
    release_branches(writer);
    unsigned count = run_wrong_path(writer, etm_of(writer)->config.speculation_depth + 1);
    if (count > 0) {
        pack(writer, &(struct cssim_element){CSSIM_ELEMENT_CANCEL, .count = count});
    }
}

void cssim_etm4_run_past_end(struct writer *writer)
{
    if (run_wrong_path(writer, etm_of(writer)->config.speculation_depth + 1) > 0) {
        pack(writer, &(struct cssim_element){CSSIM_ELEMENT_DISCARD});
    }
}

static void predict(struct writer *writer, bool is_taken)
{
    struct etm4 *etm = etm_of(writer);
    uint8_t *confidence =
        &etm->state.predictor.confidence[etm->state.last_instruction / 4 % PREDICTOR_ENTRIES];
    bool guess = *confidence >= WEAKLY_TAKEN;

    *confidence = (uint8_t)(is_taken ? *confidence + (*confidence < STRONGLY_TAKEN)
                                     : *confidence - (*confidence > 0));
    pack_atom(writer, guess);
    if (guess != is_taken) {
        pack(writer, &(struct cssim_element){
                         CSSIM_ELEMENT_CANCEL, true,
                         .count = run_wrong_path(writer, etm->config.speculation_depth)});
    }
}

/* A Q element stands only for branches that need no address and leave the return stack alone. */
static bool fits_in_q(const struct etm4 *etm)
{
    const struct cpu *cpu = &etm->unit.state.cpu;

    return cpu->ending <= CSSIM_END_DIRECT && !(cpu->is_call && etm->config.return_stack_depth) &&
           etm4_was_in(etm, etm->config.q_region) &&
           !etm4_was_in(etm, etm->config.broadcast_region);
}

/* Not for a change of instruction set, where OpenCSD gives the range the set of its target. */
static bool suits_source_address(const struct etm4 *etm, uint64_t target)
{
    const enum cssim_ending ending = etm->unit.state.cpu.ending;
    const struct etm4_state *state = &etm->state;

    return !state->backlog.is_q && state->backlog.branches >= FEWEST_SKIPPED_BRANCHES &&
           ending != CSSIM_END_ISB && !cssim_ending_is_eret(ending) &&
           !((target ^ state->last_instruction) & 1);
}

static void hold_branch(struct writer *writer, bool is_q, bool is_taken, uint64_t target)
{
    struct etm4_state *state = &etm_of(writer)->state;
    struct backlog *backlog = &state->backlog;

    if (backlog->is_q != is_q || backlog->branches == MOST_HELD_BRANCHES) {
        release_branches(writer);
    }
    backlog->instructions =
        state->run_instructions + (backlog->branches ? backlog->instructions : 0);
    backlog->branches++;
    backlog->is_q = is_q;
    backlog->was_taken = is_taken;
    backlog->target = target;
}

void cssim_etm4_put_branch(struct writer *writer, bool is_taken, uint64_t target)
{
    struct etm4 *etm = etm_of(writer);
    const struct cpu *cpu = &etm->unit.state.cpu;
    /* OpenCSD takes a target from its return stack only for an atom or an exception. */
    bool can_wait =
        !etm->state.has_implied_return && !cssim_etm4_context_differs(etm, &cpu->context);
    bool is_q = can_wait && fits_in_q(etm);

    if (is_q || (can_wait && !is_taken && etm->config.has_source_addresses)) {
        hold_branch(writer, is_q, is_taken, target);
    } else if (is_taken && suits_source_address(etm, target)) {
        etm->state.backlog.branches = 0;
        pack_p0(writer, &(struct cssim_element){CSSIM_ELEMENT_SOURCE_ADDRESS,
                                                .value = etm->state.last_instruction});
    } else {
        release_branches(writer);
        if (etm->config.speculation_depth && cpu->ending == CSSIM_END_CONDITIONAL) {
            predict(writer, is_taken);
        } else {
            pack_atom(writer, is_taken);
        }
    }
}

static uint64_t cpu_cycle(const struct etm4 *etm)
{
    return etm->unit.state.cpu.time / CPU_TICKS_PER_CYCLE;
}

uint32_t cssim_etm4_cycles_since_count(const struct etm4 *etm)
{
    uint64_t last = etm->state.last_counted_cycle;

    return (uint32_t)min_u64(last == NEVER ? NEVER : cpu_cycle(etm) - last,
                             BIT(etm->state.packer.cycle_counter_bits));
}

/* Some of the oldest elements, if it is time for that or for a cycle count. */
static unsigned choose_commit(struct writer *writer, bool counts)
{
    struct etm4 *etm = etm_of(writer);
    struct etm4_state *state = &etm->state;

    if (!counts && state->backlog.uncommitted < state->predictor.commit_at) {
        return 0;
    }
    release_branches(writer);
    state->predictor.commit_at =
        1 + draw(etm, min_u64(etm->config.speculation_depth, LATEST_COMMIT));
    return state->backlog.uncommitted ? 1 + draw(etm, state->backlog.uncommitted) : 0;
}

void cssim_etm4_retire(struct writer *writer)
{
    struct etm4 *etm = etm_of(writer);
    struct etm4_state *state = &etm->state;
    const uint32_t cycles = cssim_etm4_cycles_since_count(etm);
    const bool counts = etm->config.cycle_threshold && cycles >= etm->config.cycle_threshold;
    const unsigned commits = etm->config.speculation_depth ? choose_commit(writer, counts) : 0;
    const unsigned carried = counts && state->packer.counts_carry_commits ? commits : 0;

    commit(writer, commits - carried);
    if (counts) {
        state->backlog.uncommitted -= carried;
        cssim_etm4_emit(writer,
                        &(struct cssim_element){CSSIM_ELEMENT_CYCLE_COUNT,
                                                cycles >> state->packer.cycle_counter_bits == 0,
                                                .count = carried, .cycles = cycles});
        state->last_counted_cycle = cpu_cycle(etm);
    }
}
