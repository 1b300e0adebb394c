#include "plugin/execution.h"

#include <string.h>

#define NUMBER_MASK ((UINT64_C(1) << PLUGIN_NUMBER_BITS) - 1)

struct identity {
    struct plugin_code place;
    uint8_t code[];
};

/* Code at some offset in a page. One translation runs in every page that maps it. */
struct translation {
    const struct identity *identity;
    uint32_t size;
    uint32_t last_block;
    uint64_t last_entry;
};

void execution_init(struct execution *execution)
{
    *execution = (struct execution){
        .translations = g_array_set_size(g_array_new(false, true, sizeof(struct translation)), 1),
        .numbers = g_hash_table_new(g_bytes_hash, g_bytes_equal),
        .blocks = g_hash_table_new(NULL, NULL),
        .instructions = g_array_set_size(g_array_new(false, true, sizeof(uint16_t)), 1),
        .new_codes = g_array_new(false, false, sizeof(struct flow_code)),
        .words = g_array_new(false, false, sizeof(uint32_t)),
    };
}

uint32_t execution_number(struct execution *execution, struct plugin_code place, const void *code,
                          size_t size)
{
    struct identity *identity = g_malloc(sizeof(*identity) + size);

    identity->place = place;
    memcpy(identity->code, code, size);
    g_autoptr(GBytes) key = g_bytes_new_take(identity, sizeof(*identity) + size);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(execution->numbers, key));
    if (number == 0 && execution->translations->len <= NUMBER_MASK) {
        number = execution->translations->len;
        g_array_append_vals(execution->translations,
                            &(struct translation){identity, (uint32_t)size}, 1);
        g_hash_table_insert(execution->numbers, g_steal_pointer(&key), GUINT_TO_POINTER(number));
    }
    return number;
}

static struct translation *translation_of(const struct execution *execution, uint64_t entry)
{
    return &g_array_index(execution->translations, struct translation, entry & NUMBER_MASK);
}

static uint64_t address_of(const struct execution *execution, uint64_t entry)
{
    return (uint64_t)((int64_t)entry >> PLUGIN_NUMBER_BITS) << PLUGIN_PAGE_BITS |
           translation_of(execution, entry)->identity->place.page_offset;
}

/* Gives the number that machine_add_block will. */
static uint32_t add_block(struct execution *execution, const struct flow_code *code)
{
    uint16_t instructions = flow_code_describe(code).instructions;

    if (instructions == 0) {
        return 0;
    }
    g_array_append_vals(execution->new_codes, code, 1);
    return g_array_append_val(execution->instructions, instructions)->len - 1;
}

static void find_block(struct execution *execution, struct translation *translation, uint64_t entry)
{
    uint32_t block =
        GPOINTER_TO_UINT(g_hash_table_lookup(execution->blocks, GSIZE_TO_POINTER(entry)));

    if (block == 0) {
        const struct identity *identity = translation->identity;
        struct flow_code code = {address_of(execution, entry), identity->code, translation->size,
                                 identity->place.is_aarch32, identity->place.in_it_block};
        block = add_block(execution, &code);
        g_hash_table_insert(execution->blocks, GSIZE_TO_POINTER(entry), GUINT_TO_POINTER(block));
    }
    translation->last_entry = entry;
    translation->last_block = block;
}

/* Returns the words that an event takes, and moves `entry` to its last. */
static size_t take_event(const uint64_t **entry, uint32_t *words)
{
    words[0] = (uint32_t)(**entry >> 32);
    if (words[0] >= DETAIL_ACCESS) {
        memcpy(words + 1, ++*entry, sizeof(**entry));
    }
    return detail_words(words[0]);
}

void execution_add_blocks(struct execution *execution, unsigned cpu, const uint64_t *entries,
                          size_t count)
{
    if (count == 0) {
        return;
    }
    size_t length = execution->words->len;
    uint32_t *words =
        (void *)g_array_set_size(execution->words, (guint)(length + count * 3 / 2))->data;
    uint64_t last_entry = execution->last_entry;
    size_t last_word = execution->last_block_word;
    struct translation *const translations = translation_of(execution, 0);

    for (const uint64_t *entry = entries; entry < entries + count; entry++) {
        if (G_UNLIKELY((*entry & NUMBER_MASK) == 0)) {
            size_t taken = take_event(&entry, words + length);
            /* An access to a trace register ends only after the models have run its block. */
            length += last_entry ? taken : 0;
            continue;
        }
        struct translation *translation = &translations[*entry & NUMBER_MASK];
        if (G_UNLIKELY(translation->last_entry != *entry)) {
            find_block(execution, translation, *entry);
        }
        last_entry = *entry;
        last_word = length++;
        words[last_word] = translation->last_block;
    }
    g_array_set_size(execution->words, (guint)length);
    execution->cpu = cpu;
    execution->last_entry = last_entry;
    execution->last_block_word = (guint)last_word;
}

static unsigned instructions_of(const struct execution *execution, uint32_t block)
{
    return g_array_index(execution->instructions, uint16_t, block);
}

unsigned execution_cut(struct execution *execution, uint64_t address)
{
    uint64_t entry = execution->last_entry;

    if (entry == 0) {
        return 0;
    }
    struct translation whole = *translation_of(execution, entry);
    uint64_t size = address - address_of(execution, entry);
    if (size >= whole.size) {
        return 0;
    }
    uint32_t *words = (void *)execution->words->data;
    guint end = execution->last_block_word;
    unsigned planned = instructions_of(execution, words[end]);
    unsigned done = 0;
    uint32_t number =
        size ? execution_number(execution, whole.identity->place, whole.identity->code, size) : 0;
    if (number != 0) {
        entry = (entry & ~NUMBER_MASK) | number;
        find_block(execution, translation_of(execution, entry), entry);
        words[end] = translation_of(execution, entry)->last_block;
        done = instructions_of(execution, words[end++]);
        while (end < execution->words->len && (words[end] & DETAIL_INSTRUCTION_MASK) < done) {
            end += detail_words(words[end]);
        }
    }
    g_array_set_size(execution->words, end);
    execution->last_entry = 0;
    return planned - done;
}

static bool are_equal(const struct cssim_context *a, const struct cssim_context *b)
{
    return a->level == b->level && a->is_host == b->is_host && a->context_id == b->context_id &&
           a->context_id_el2 == b->context_id_el2 && a->vmid == b->vmid &&
           a->is_aarch32 == b->is_aarch32;
}

void execution_add_event(struct execution *execution, unsigned cpu, const struct cssim_event *event)
{
    struct cssim_context *context = &execution->contexts[cpu];
    uint32_t words[CSSIM_EVENT_MAX_WORDS];

    execution->last_entry = 0;
    if (event->type == CSSIM_EVENT_EXCEPTION) {
        context->level = event->context.level;
        context->is_aarch32 = event->context.is_aarch32;
    } else if (are_equal(context, &event->context)) {
        return;
    } else {
        *context = event->context;
    }
    g_array_append_vals(execution->words, words, (guint)cssim_event_pack(event, words));
    execution->cpu = cpu;
}

void execution_end_step(struct execution *execution, int64_t now, struct backlog *backlog)
{
    backlog_add(backlog,
                &(struct step){(const void *)execution->new_codes->data, execution->new_codes->len,
                               (const void *)execution->words->data, execution->words->len,
                               execution->cpu, now});
    g_array_set_size(execution->new_codes, 0);
    g_array_set_size(execution->words, 0);
    execution->last_entry = 0;
}
