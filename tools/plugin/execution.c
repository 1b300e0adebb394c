#include "plugin/execution.h"

#include <string.h>

#define NUMBER_MASK ((UINT64_C(1) << PLUGIN_NUMBER_BITS) - 1)

enum {
    /* Bus cycles for which a blocked path may stall a CPU: more than any words take by themselves.
     */
    LONGEST_STALL = 1 << 26
};

/* Code at some offset in a page. One translation runs in every page that maps it. */
struct translation {
    const uint32_t *code; /* after the offset */
    uint32_t size;
    uint32_t last_block;
    uint64_t last_entry;
};

void execution_init(struct execution *execution, struct machine *machine)
{
    *execution = (struct execution){
        .machine = machine,
        .translations = g_array_set_size(g_array_new(false, true, sizeof(struct translation)), 1),
        .numbers = g_hash_table_new(g_bytes_hash, g_bytes_equal),
        .blocks = g_hash_table_new(NULL, NULL),
        .words = g_array_new(false, false, sizeof(uint32_t)),
    };
}

uint32_t execution_number(struct execution *execution, unsigned page_offset, const void *code,
                          size_t size)
{
    uint32_t *words = g_malloc(sizeof(uint32_t) + size);

    words[0] = page_offset;
    memcpy(words + 1, code, size);
    g_autoptr(GBytes) key = g_bytes_new_take(words, sizeof(uint32_t) + size);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(execution->numbers, key));
    if (number == 0 && execution->translations->len <= NUMBER_MASK) {
        number = execution->translations->len;
        g_array_append_vals(execution->translations,
                            &(struct translation){words + 1, (uint32_t)size}, 1);
        g_hash_table_insert(execution->numbers, g_steal_pointer(&key), GUINT_TO_POINTER(number));
    }
    return number;
}

static struct translation *translation_of(const struct execution *execution, uint64_t entry)
{
    return &g_array_index(execution->translations, struct translation, entry & NUMBER_MASK);
}

static uint32_t page_offset_of(const struct translation *translation)
{
    return translation->code[-1];
}

static uint64_t address_of(const struct execution *execution, uint64_t entry)
{
    return (uint64_t)((int64_t)entry >> PLUGIN_NUMBER_BITS) << PLUGIN_PAGE_BITS |
           page_offset_of(translation_of(execution, entry));
}

static void find_block(struct execution *execution, struct translation *translation, uint64_t entry)
{
    uint32_t block =
        GPOINTER_TO_UINT(g_hash_table_lookup(execution->blocks, GSIZE_TO_POINTER(entry)));

    if (block == 0) {
        block = machine_add_block(execution->machine,
                                  &(struct flow_code){address_of(execution, entry),
                                                      (const uint8_t *)translation->code,
                                                      translation->size});
        g_hash_table_insert(execution->blocks, GSIZE_TO_POINTER(entry), GUINT_TO_POINTER(block));
    }
    translation->last_entry = entry;
    translation->last_block = block;
}

void execution_add_blocks(struct execution *execution, unsigned cpu, const uint64_t *entries,
                          size_t count)
{
    if (count == 0) {
        return;
    }
    guint before = execution->words->len;
    uint32_t *words =
        &g_array_index(g_array_set_size(execution->words, before + (guint)count), uint32_t, before);

    for (size_t i = 0; i < count; i++) {
        struct translation *translation = translation_of(execution, entries[i]);
        if (translation->last_entry != entries[i]) {
            find_block(execution, translation, entries[i]);
        }
        words[i] = translation->last_block;
    }
    execution->cpu = cpu;
    execution->last_entry = entries[count - 1];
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
    g_array_set_size(execution->words, execution->words->len - 1);
    uint32_t number =
        size ? execution_number(execution, page_offset_of(&whole), whole.code, size) : 0;
    if (number != 0) {
        execution_add_blocks(execution, execution->cpu,
                             &(uint64_t){(entry & ~NUMBER_MASK) | number}, 1);
    }
    execution->last_entry = 0;
    return (unsigned)(whole.size - size) / CSSIM_A64_INSTRUCTION_BYTES;
}

static bool are_equal(const struct cssim_context *a, const struct cssim_context *b)
{
    return a->level == b->level && a->is_host == b->is_host && a->context_id == b->context_id &&
           a->context_id_el2 == b->context_id_el2 && a->vmid == b->vmid;
}

void execution_add_event(struct execution *execution, unsigned cpu, const struct cssim_event *event)
{
    struct cssim_context *context = &execution->contexts[cpu];
    uint32_t words[CSSIM_EVENT_MAX_WORDS];

    execution->last_entry = 0;
    if (event->type == CSSIM_EVENT_EXCEPTION) {
        context->level = event->context.level;
    } else if (are_equal(context, &event->context)) {
        return;
    } else {
        *context = event->context;
    }
    g_array_append_vals(execution->words, words, (guint)cssim_event_pack(event, words));
    execution->cpu = cpu;
}

void execution_run(struct execution *execution, size_t source)
{
    struct cssim_platform *platform = execution->machine->platform;

    machine_feed(execution->machine, source, (const void *)execution->words->data,
                 execution->words->len);
    cssim_platform_run(platform, LONGEST_STALL);
    /* Hardware would hang here, with no driver left running that could open the path. */
    while (cssim_platform_busy(platform, source)) {
        cssim_platform_stop_stalling(platform, source);
        cssim_platform_run(platform, LONGEST_STALL);
    }
    g_array_set_size(execution->words, 0);
    execution->last_entry = 0;
}
