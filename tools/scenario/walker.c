#include "scenario/walker.h"

#include <string.h>

void walker_add_event(struct walker *walker, struct cssim_event event)
{
    uint32_t words[CSSIM_EVENT_MAX_WORDS];

    g_array_append_vals(walker->words, words, (guint)cssim_event_pack(&event, words));
}

static guint hash_code(const void *key)
{
    const struct flow_code *code = key;
    return g_int64_hash(&code->address) * 31 + code->size;
}

static gboolean is_same_code(const void *one, const void *other)
{
    const struct flow_code *a = one;
    const struct flow_code *b = other;

    return a->address == b->address && a->size == b->size && a->is_aarch32 == b->is_aarch32 &&
           a->in_it_block == b->in_it_block && memcmp(a->bytes, b->bytes, a->size) == 0;
}

GHashTable *walker_blocks_new(void)
{
    return g_hash_table_new_full(hash_code, is_same_code, g_free, NULL);
}

void walker_add_block(struct walker *walker, const struct flow_code *code)
{
    uint32_t number =
        walker->blocks ? GPOINTER_TO_UINT(g_hash_table_lookup(walker->blocks, code)) : 0;

    if (number == 0) {
        number = machine_add_block(walker->machine, code);
        g_assert(number != 0);
        if (walker->budget) {
            code_budget_spend_on_block(walker->budget, code);
        }
        if (walker->blocks) {
            struct flow_code *copy = g_malloc(sizeof(*code) + code->size);
            *copy = *code;
            copy->bytes = memcpy(copy + 1, code->bytes, code->size);
            g_hash_table_insert(walker->blocks, copy, GUINT_TO_POINTER(number));
        }
    }
    g_array_append_val(walker->words, number);
}

static void enter(struct walker *walker, const struct instruction *instruction)
{
    walker->next = instruction;
    walker->context.level = instruction->region->is_kernel ? walker->kernel_level : 0;
    walker->context.is_aarch32 = instruction->region->set != A64;
}

void walker_tell_context(struct walker *walker)
{
    enter(walker, walker->next);
    walker_add_event(walker, (struct cssim_event){CSSIM_EVENT_CONTEXT, walker->context});
}

static void fail_transactions(struct walker *walker)
{
    if (walker->transactions > 0) {
        walker->transactions = 0;
        walker->next = walker->after_failure;
        walker_add_event(walker, (struct cssim_event){CSSIM_EVENT_TRANSACTION_FAILURE,
                                                      .vector = walker->next->address});
    }
}

static void follow_transactions(struct walker *walker, const struct instruction *last)
{
    if (last->operation == TRANSACTION_START) {
        walker->after_failure = walker->transactions++ == 0 ? last + 1 : walker->after_failure;
        walker_add_event(walker, (struct cssim_event){CSSIM_EVENT_TRANSACTION_START});
    } else if (last->operation == TRANSACTION_COMMIT && walker->transactions > 0) {
        walker->transactions--;
        walker_add_event(walker, (struct cssim_event){CSSIM_EVENT_TRANSACTION_COMMIT});
    } else if (walker->transactions > 0 && chance(walker->random, 3)) {
        fail_transactions(walker);
    }
}

static void take_exception(struct walker *walker, enum cssim_exception exception)
{
    fail_transactions(walker);
    const struct instruction *from = walker->next;

    walker->interrupted = from->region->is_kernel ? walker->interrupted : from;
    enter(walker, code_pick(walker->code, walker->random, true));
    walker_add_event(walker, (struct cssim_event){CSSIM_EVENT_EXCEPTION, walker->context, exception,
                                                  from->address, walker->next->address});
}

/* In two steps, since C leaves open which operand is drawn first. */
static uint32_t any_address(GRand *random)
{
    const uint32_t bits = g_rand_int(random);
    return bits >> below(random, 32);
}

static void add_accesses(struct walker *walker, unsigned index)
{
    GRand *random = walker->random;
    unsigned count = chance(random, 30) ? 1 + below(random, 4) : 1;
    uint8_t size = (uint8_t)(count > 1 ? 4 : 1U << below(random, 3));
    uint32_t address =
        chance(random, 10) ? any_address(random) : WALKER_DATA + below(random, WALKER_DATA_BYTES);
    bool is_store = chance(random, 50);

    for (unsigned i = 0; i < count; i++) {
        uint32_t value =
            chance(random, 40) ? below(random, 3) : g_rand_int(random) >> (32 - 8 * size);
        walker_add_event(
            walker,
            (struct cssim_event){CSSIM_EVENT_ACCESS, .instruction = (uint8_t)index,
                                 .access = {address / size * size + 4 * i, value, size, is_store}});
    }
}

/* Returns whether the last instruction passed its condition. */
static bool add_details(struct walker *walker, const struct instruction *first, unsigned count)
{
    bool passes = true;

    for (unsigned i = 0; i < count; i++) {
        enum operation operation = first[i].operation;
        passes = !first[i].is_conditional || chance(walker->random, first->region->pass_percent);
        if (walker->has_details && !passes && (operation < BARRIER || chance(walker->random, 50))) {
            walker_add_event(walker, (struct cssim_event){CSSIM_EVENT_FAILED_CONDITION,
                                                          .instruction = (uint8_t)i});
        } else if (walker->has_details && passes && (operation == MEMORY || operation == POP)) {
            add_accesses(walker, i);
        }
    }
    return passes;
}

static const struct instruction *indirect_target(struct walker *walker,
                                                 const struct instruction *branch)
{
    bool is_kernel = branch->region->is_kernel;
    const struct instruction *target = NULL;

    if (branch->operation == EXCEPTION_RETURN) {
        is_kernel = false;
        target = chance(walker->random, 80) ? walker->interrupted : NULL;
    } else if (branch->operation >= RETURN && walker->calls > 0) {
        target = walker->returns[--walker->calls % WALKER_CALLS];
    }
    while (!target || target == branch + 1 || target->region->is_kernel != is_kernel) {
        target = code_pick(walker->code, walker->random, is_kernel);
    }
    return target;
}

static void branch(struct walker *walker, const struct instruction *last)
{
    enum operation operation = last->operation;

    walker->next = last->target ? last->target : indirect_target(walker, last);
    if (operation == CALL || operation == CALL_OTHER_SET || operation == CALL_REGISTER) {
        walker->returns[walker->calls++ % WALKER_CALLS] = last + 1;
    }
    if (operation == EXCEPTION_RETURN) {
        walker_tell_context(walker);
    }
}

void walker_step(struct walker *walker)
{
    static const enum cssim_exception others[] = {
        CSSIM_EXCEPTION_IRQ,
        CSSIM_EXCEPTION_FIQ,
        CSSIM_EXCEPTION_TRAP,
        CSSIM_EXCEPTION_DATA_FAULT,
        CSSIM_EXCEPTION_INSTRUCTION_FAULT,
        CSSIM_EXCEPTION_SYSTEM_ERROR,
        CSSIM_EXCEPTION_ALIGNMENT,
    };
    GRand *random = walker->random;
    const struct instruction *first = walker->next;
    const struct instruction *last = first;

    while (last->operation < SYSTEM_CALL && last - first + 1 < CSSIM_AARCH32_BLOCK_INSTRUCTIONS &&
           !chance(random, 3)) {
        last++;
    }
    if (walker->transactions > 0 &&
        (last->operation == SYSTEM_CALL || last->operation == EXCEPTION_RETURN)) {
        fail_transactions(walker);
        return;
    }
    const struct flow_code code = {first->address, code_bytes(first),
                                   (uint32_t)(last->address + last->size - first->address),
                                   first->region->set != A64, first->is_in_it_block};
    walker_add_block(walker, &code);

    walker->next = last + 1;
    if (add_details(walker, first, (unsigned)(last - first + 1)) && last->operation > BARRIER) {
        branch(walker, last);
    }
    follow_transactions(walker, last);
    if (last->operation == SYSTEM_CALL) {
        take_exception(walker, CSSIM_EXCEPTION_CALL);
    } else if (walker->context.level > 0 && chance(random, 3)) {
        walker->context.context_id = WALKER_ID_STEP * below(random, WALKER_IDS);
        walker->context.context_id_el2 = WALKER_ID_STEP * below(random, WALKER_IDS);
        walker->context.vmid = below(random, WALKER_IDS);
        walker_tell_context(walker);
    }
    /* These also get the walk out of a loop that has no exit. */
    while (chance(random, 1)) {
        take_exception(walker, others[below(random, G_N_ELEMENTS(others))]);
    }
}
