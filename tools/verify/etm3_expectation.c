/* An ETMv3 gives a range for each instruction, and a PTM one up to each branch or exception. */
#include "verify/etm3_expectation.h"

#include "verify/protocols.h"

#define NOWHERE UINT64_MAX

enum {
    ETMCR_CONTEXT_ID_SIZE_BIT = 14,
    ETMCR_VMID = 1 << 30,
    MOST_ACCESSES_IN_BLOCK = 1024,
};

static struct etm3_expectation *own(struct expectation *e)
{
    return (struct etm3_expectation *)e;
}

static void init(struct expectation *e, const struct trace_source *source)
{
    etm3_oracle_init(&own(e)->oracle, source);
    own(e)->sessions = g_array_new(false, false, sizeof(struct etm3_session));
    own(e)->block_accesses = g_array_new(false, false, sizeof(struct cssim_event));
}

static void clear(struct expectation *e)
{
    g_array_unref(own(e)->sessions);
    g_array_unref(own(e)->block_accesses);
    g_queue_clear_full(&own(e)->accesses, g_free);
}

static struct traced_context traced_context(const struct etm3_expectation *e)
{
    static const uint32_t masks[] = {0, 0xFF, 0xFFFF, 0xFFFFFFFF};
    uint32_t options = etm3_oracle_options(&e->oracle);
    uint32_t mask = masks[options >> ETMCR_CONTEXT_ID_SIZE_BIT & 3];

    return (struct traced_context){.level = e->block_context.level,
                                   .has_context_id = mask != 0,
                                   .has_vmid = options & ETMCR_VMID,
                                   .context_id = e->block_context.context_id & mask,
                                   .vmid = e->block_context.vmid & 0xFF};
}

/*
 * The accesses that follow a traced one of the same instruction are traced too. One at the next
 * word needs no address, and so no packet unless values are traced.
 */
static void expect_accesses(struct etm3_expectation *e, unsigned instruction, bool is_traced)
{
    uint32_t options = etm3_oracle_options(&e->oracle);
    const struct cssim_access *last = NULL;

    for (guint i = 0; (options & ETM3_TRACES_DATA) && i < e->block_accesses->len; i++) {
        const struct cssim_event *event = &g_array_index(e->block_accesses, struct cssim_event, i);
        if (event->instruction != instruction ||
            !((etm3_oracle_access(&e->oracle, &event->access) || last) && is_traced)) {
            continue;
        }
        if ((options & ETM3_TRACES_VALUES) || !last || event->access.address != last->address + 4) {
            const struct expected_access expected = {e->base.position, event->access};
            g_queue_push_tail(&e->accesses, g_memdup2(&expected, sizeof(expected)));
        }
        last = &event->access;
    }
}

static bool has_accesses(const struct etm3_expectation *e, unsigned instruction)
{
    const GArray *all = e->block_accesses;

    return all->len > 0 && (etm3_oracle_options(&e->oracle) & ETM3_TRACES_DATA) &&
           g_array_index(all, struct cssim_event, all->len - 1).instruction == instruction;
}

static inline void run_instructions(struct etm3_expectation *e, uint64_t start, unsigned size,
                                    unsigned first, unsigned last, bool is_enabled)
{
    struct expectation *base = &e->base;
    const unsigned count = last + 1 - first;

    if (is_enabled && !base->has_run) {
        *expectation_open(base) = (struct expected){.start = start,
                                                    .is_aarch32 = true,
                                                    .context = e->base.traced_context,
                                                    .position = base->position};
    }
    base->is_tracing = base->has_run |= is_enabled;
    base->filtered += base->has_run ? 0 : count;
    struct expected *run = expectation_run(base);
    run->end = start + size;
    run->instructions += count;
    run->is_taken = !(e->failed >> last % 32 & 1);
    base->position += count;
    base->instructions += count;
}

static void end_run(struct expectation *e)
{
    e->count += e->has_run;
    e->has_run = false;
}

static unsigned instruction_size(const struct cssim_block *block, unsigned index)
{
    return 4 - 2 * ((unsigned)block->narrow >> MIN(index, CSSIM_AARCH32_BLOCK_INSTRUCTIONS) & 1);
}

/* The first instructions of a block, one by one. */
static void run_through_oracle(struct etm3_expectation *e, const struct cssim_block *block,
                               unsigned count)
{
    uint64_t address = block->address;

    for (unsigned i = 0; i < count; address += instruction_size(block, i++)) {
        bool is_enabled = etm3_oracle_run(&e->oracle, &e->block_context, (uint32_t)address,
                                          e->failed >> i % 32 & 1);
        if (e->block_context.is_aarch32) {
            expect_accesses(e, i, is_enabled);
        }
        run_instructions(e, address, instruction_size(block, i), i, i, is_enabled);
        if (!e->oracle.is_ptm) {
            end_run(&e->base);
        }
    }
}

/* The same for an ETMv3 that traces them all, and no data. */
static void push_instructions(struct etm3_expectation *e, struct cssim_block block, unsigned count)
{
    struct expectation *base = &e->base;
    const size_t first = (size_t)(expectation_open(base) - base->queue);
    const struct traced_context context = e->base.traced_context;
    const uint64_t position = base->position;
    const uint32_t failed = e->failed;
    uint64_t end = block.address;

    for (unsigned i = 0; i < count; i++) {
        const uint64_t start = end;
        end += instruction_size(&block, i);
        base->queue[(first + i) % EXPECTED_QUEUE] =
            (struct expected){start,
                              end,
                              1,
                              position + i,
                              context,
                              .is_aarch32 = true,
                              .is_taken = !(failed >> i & 1)};
    }
    base->count += count;
    base->is_tracing |= count > 0;
    base->position += count;
    base->instructions += count;
}

/* The CPU has come to `address` from the last block, or the unit has stopped before it could tell.
 */
static inline void end_block(struct etm3_expectation *e, uint64_t address)
{
    struct known_block *known = expectation_block(&e->base, e->block_number);
    const struct cssim_block *block = &known->block;
    const bool is_ptm = e->oracle.is_ptm;
    const unsigned last = block->instructions - 1U;
    const bool is_known = !is_ptm && (has_accesses(e, last) || (e->failed >> last % 32 & 1));

    e->has_block = false;
    e->has_branched = block->ending != CSSIM_END_NONE;
    e->next_address = block->address + block->size;
    /* Arithmetic, since no CPU could predict a branch here. */
    e->failed |= ((unsigned)cssim_ending_is_conditional(block->ending) &
                  (address == e->next_address) & !is_known)
                 << last % 32;
    if (e->stretch.is_included == YES ||
        (e->block_context.is_aarch32 && etm3_oracle_is_on(&e->oracle))) {
        expectation_apply_code(&e->base, known);
    }
    const bool leaves_last = address == NOWHERE && e->has_branched && !is_ptm && !is_known;
    const unsigned count = last + !leaves_last;
    if (e->stretch.is_included != MAYBE && is_ptm) {
        run_instructions(e, block->address, block->size, 0, last, e->stretch.is_included == YES);
    } else if (e->stretch.is_included == YES) {
        push_instructions(e, *block, count);
    } else {
        run_through_oracle(e, block, count);
    }
    if (leaves_last) {
        e->base.filtered++;
        e->base.position++;
        e->base.instructions++;
    } else if (e->has_branched && address != NOWHERE) {
        end_run(&e->base);
    }
}

static void end_flow(struct expectation *e)
{
    if (own(e)->has_block) {
        end_block(own(e), NOWHERE);
    }
    expectation_drop_run(e);
}

static void take_write(struct expectation *e, uint32_t offset, uint32_t value)
{
    struct etm3_oracle *oracle = &own(e)->oracle;
    struct etm3_oracle after = *oracle;

    etm3_oracle_write(&after, offset, value);
    /* Options that change while it is on count only from its next start. */
    if (etm3_oracle_is_on(oracle) && etm3_oracle_is_on(&after)) {
        return;
    }
    end_flow(e);
    etm3_oracle_write(oracle, offset, value);
    own(e)->stretch.end = 0;
    if (etm3_oracle_is_on(oracle)) {
        g_array_append_vals(own(e)->sessions,
                            &(struct etm3_session){e->position, etm3_oracle_options(oracle)}, 1);
        if (etm3_oracle_has_inputs(oracle)) {
            e->lasting_doubt =
                "the unit's events listen to an external input, which is not in the flow";
        }
    }
}

/* False if it has only ended the last block. A jump with no branch is a gap. */
static inline bool arrive(struct expectation *e, uint64_t address)
{
    if (own(e)->has_block) {
        end_block(own(e), address);
        return false;
    }
    if (!own(e)->has_branched && address != own(e)->next_address) {
        expectation_drop_run(e);
    }
    return true;
}

static bool is_in_stretch(const struct etm3_expectation *e, const struct cssim_block *block)
{
    const uint64_t first = block->address & ~UINT64_C(1);

    return first >= e->stretch.first && first < e->stretch.end &&
           block->size <= e->stretch.end - first &&
           block->instructions <= CSSIM_AARCH32_BLOCK_INSTRUCTIONS;
}

static void enter_stretch(struct etm3_expectation *e, const struct cssim_block *block)
{
    e->block_context = e->base.context;
    e->block_context.is_aarch32 &= block->instructions <= CSSIM_AARCH32_BLOCK_INSTRUCTIONS;
    e->base.traced_context = traced_context(e);
    e->stretch = etm3_oracle_stretch(&e->oracle, &e->block_context, (uint32_t)block->address);
    if (!is_in_stretch(e, block)) {
        e->stretch = (struct etm3_stretch){.is_included = MAYBE};
    } else if (etm3_oracle_options(&e->oracle) & ETM3_TRACES_DATA) {
        e->stretch.is_included = MAYBE;
    }
}

static bool take_block(struct expectation *e, uint32_t word)
{
    const struct cssim_block *block = &expectation_block(e, word)->block;

    if (!arrive(e, block->address)) {
        if (own(e)->oracle.is_ptm && own(e)->has_branched && own(e)->stretch.is_included == YES) {
            e->plain = (struct plain_stretch){true, own(e)->stretch.first, own(e)->stretch.end};
        }
        return false;
    }
    if (!is_in_stretch(own(e), block)) {
        enter_stretch(own(e), block);
    }
    own(e)->has_block = true;
    own(e)->block_number = word;
    own(e)->failed = 0;
    if (own(e)->block_accesses->len > 0) {
        g_array_set_size(own(e)->block_accesses, 0);
    }
    return true;
}

static void take_blocks(struct expectation *e, size_t count, uint64_t position)
{
    expectation_take_blocks(e, count, position, take_block);
}

static bool remembers_blocks(const struct expectation *e)
{
    return ((const struct etm3_expectation *)e)->oracle.has_state;
}

static uint16_t exception_number(const struct cssim_event *event)
{
    if (event->context.level == 2) {
        return 3;
    }
    switch (event->exception) {
    case CSSIM_EXCEPTION_SYSTEM_ERROR:
    case CSSIM_EXCEPTION_IRQ:
    case CSSIM_EXCEPTION_FIQ:
        return (uint16_t)event->exception;
    case CSSIM_EXCEPTION_TRAP:
        return 9;
    case CSSIM_EXCEPTION_CALL:
        return 10;
    case CSSIM_EXCEPTION_INSTRUCTION_DEBUG:
    case CSSIM_EXCEPTION_INSTRUCTION_FAULT:
        return 11;
    default:
        return 12;
    }
}

static bool take_exception(struct expectation *e, const struct cssim_event *event)
{
    uint64_t address = event->return_address & (event->return_address & 1 ? ~0U : ~3U);

    if (!arrive(e, address)) {
        return false;
    }
    end_run(e);
    e->is_tracing |= etm3_oracle_includes(&own(e)->oracle, &e->context, (uint32_t)address);
    if (e->is_tracing) {
        *expectation_open(e) = (struct expected){.is_exception = true,
                                                 .end = own(e)->oracle.is_ptm ? address & ~1U : 0,
                                                 .exception = exception_number(event),
                                                 .position = e->position};
        e->count++;
    }
    e->context.level = event->context.level;
    e->context.is_aarch32 = event->context.is_aarch32;
    e->position++;
    own(e)->stretch.end = 0;
    own(e)->has_branched = false;
    own(e)->next_address = event->vector;
    return true;
}

static bool take_event(struct expectation *e, const struct cssim_event *event)
{
    if (event->type == CSSIM_EVENT_EXCEPTION) {
        return take_exception(e, event);
    }
    if (event->type == CSSIM_EVENT_CONTEXT) {
        e->context = event->context;
        own(e)->stretch.end = 0;
    } else if (event->type == CSSIM_EVENT_FAILED_CONDITION && !own(e)->oracle.is_ptm) {
        own(e)->failed |= 1U << event->instruction;
    } else if (event->type == CSSIM_EVENT_ACCESS &&
               own(e)->block_accesses->len < MOST_ACCESSES_IN_BLOCK) {
        g_array_append_vals(own(e)->block_accesses, event, 1);
    }
    return true;
}

const struct expectation_rules etm3_expectation_rules = {
    .size = sizeof(struct etm3_expectation),
    .init = init,
    .clear = clear,
    .take_write = take_write,
    .take_blocks = take_blocks,
    .take_event = take_event,
    .remembers_blocks = remembers_blocks,
    .end_flow = end_flow,
};
