/* Follows a sink's buffer through memory as the sink starts, before it has written any of it. */
#include "checker/state.h"

#include <inttypes.h>
#include <string.h>

enum {
    PAGE_BYTES = 4096,
    SMALLEST_BUFFER = 32,
    /* As many as RSZ can count. */
    MOST_PAGES = 1 << 21,

    ENTRY_TYPE = 3,
    ENTRY_LAST_PAGE = 1,
    ENTRY_LINK = 3,
    ENTRY_ADDRESS_SHIFT = 4,

    CATU_TABLE_PAGES = 256,
    CATU_NEXT_TABLE = 511,
};

/* A page of trace or of a table, and the table entry that leads to it, or 0. */
struct page {
    uint64_t address;
    uint64_t entry;
};

static uint64_t page_of(uint64_t address)
{
    return address - address % PAGE_BYTES;
}

static bool read_memory(const struct checker *checker, uint64_t address, void *data, size_t size)
{
    return checker->memory.read &&
           checker->memory.read(checker->memory.context, address, data, size);
}

static bool is_memory(const struct checker *checker, uint64_t address)
{
    uint8_t byte;
    return read_memory(checker, address, &byte, sizeof(byte));
}

static void add_page(GArray *pages, uint64_t address, uint64_t entry)
{
    g_array_append_vals(pages, &(struct page){address, entry}, 1);
}

static bool follow_table(const struct checker *checker, uint64_t place, uint64_t *bytes,
                         GArray *pages, GError **error)
{
    g_autoptr(GHashTable) links = g_hash_table_new(NULL, NULL);

    add_page(pages, page_of(place), 0);
    for (*bytes = 0; pages->len < MOST_PAGES;) {
        uint32_t entry;
        if (!read_memory(checker, place, &entry, sizeof(entry))) {
            return fail(error, "the table goes on at 0x%" PRIx64 ", which is not memory", place);
        }
        if ((entry & ENTRY_TYPE) == 0) {
            return fail(error,
                        "the entry at 0x%" PRIx64 ", after %" PRIu64 " pages, is 0x%08" PRIx32
                        ", whose type 0 is reserved",
                        place, *bytes / PAGE_BYTES, entry);
        }
        uint64_t target = (uint64_t)(entry >> ENTRY_ADDRESS_SHIFT) * PAGE_BYTES;
        add_page(pages, target, place);
        if ((entry & ENTRY_TYPE) != ENTRY_LINK) {
            *bytes += PAGE_BYTES;
            place += sizeof(entry);
        } else if (g_hash_table_add(links, GUINT_TO_POINTER(entry))) {
            place = target;
        } else {
            break;
        }
        if ((entry & ENTRY_TYPE) == ENTRY_LAST_PAGE) {
            return true;
        }
    }
    return fail(error, "the table has no last entry: it comes round again at 0x%" PRIx64, place);
}

static bool read_catu_entry(const struct checker *checker, uint64_t place, uint64_t address,
                            GArray *pages, GError **error)
{
    uint64_t entry;

    if (!read_memory(checker, place, &entry, sizeof(entry))) {
        return fail(error, "the table goes on at 0x%" PRIx64 ", which is not memory", place);
    }
    add_page(pages, page_of(entry), place);
    return (entry & ENABLE) ||
           fail(error, "the entry at 0x%" PRIx64 ", on the way to 0x%" PRIx64 ", is not valid",
                place, address);
}

static bool follow_catu(const struct checker *checker, size_t catu, uint64_t base, uint64_t size,
                        GArray *pages, GError **error)
{
    const uint64_t table_bytes = (uint64_t)CATU_TABLE_PAGES * PAGE_BYTES;
    uint64_t table = checker_peek_pair(checker, catu, CATU_SLADDRLO);
    uint64_t mapped = checker_peek_pair(checker, catu, CATU_INADDRLO);

    if (base < mapped) {
        return fail(error, "the buffer at 0x%" PRIx64 " is below INADDR, 0x%" PRIx64, base, mapped);
    }
    add_page(pages, table, 0);
    for (uint64_t address = page_of(base); address < base + size; address += PAGE_BYTES) {
        for (; address - mapped >= table_bytes; mapped += table_bytes) {
            if (!read_catu_entry(checker, table + sizeof(uint64_t) * CATU_NEXT_TABLE, address,
                                 pages, error)) {
                return false;
            }
            table = g_array_index(pages, struct page, pages->len - 1).address;
        }
        if (!read_catu_entry(checker, table + (address - mapped) / PAGE_BYTES * sizeof(uint64_t),
                             address, pages, error)) {
            return false;
        }
    }
    return true;
}

static bool require_own_pages(const struct checker *checker, const GArray *pages, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (guint i = 0; i < pages->len; i++) {
        struct page *page = &g_array_index(pages, struct page, i);
        const struct page *earlier = g_hash_table_lookup(seen, page);
        if (earlier && earlier->entry == 0) {
            return fail(error, "the entry at 0x%" PRIx64 " gives the table's own page, 0x%" PRIx64,
                        page->entry, page->address);
        }
        if (earlier) {
            return fail(error,
                        "the entries at 0x%" PRIx64 " and 0x%" PRIx64
                        " both give the page at 0x%" PRIx64,
                        earlier->entry, page->entry, page->address);
        }
        if (page->entry != 0 && !is_memory(checker, page->address)) {
            return fail(error,
                        "the entry at 0x%" PRIx64 " gives 0x%" PRIx64 ", which is not memory",
                        page->entry, page->address);
        }
        g_hash_table_add(seen, page);
    }
    return true;
}

static bool require_sound_pages(const struct checker *checker, struct history *history,
                                GArray *pages, GError **error)
{
    const GArray *sound = history->sound_pages;

    if (sound && sound->len == pages->len &&
        memcmp(sound->data, pages->data, pages->len * sizeof(struct page)) == 0) {
        return true;
    }
    if (!require_own_pages(checker, pages, error)) {
        return false;
    }
    g_clear_pointer(&history->sound_pages, g_array_unref);
    history->sound_pages = g_array_ref(pages);
    return true;
}

/* Hardware goes by the table alone, but software that has set RSZ counts on that size. */
static bool require_table(const struct checker *checker, size_t etr, uint64_t base, uint64_t size,
                          GError **error)
{
    struct history *history = &checker->histories[etr];
    g_autoptr(GArray) pages = g_array_new(false, false, sizeof(struct page));
    uint64_t bytes;

    return follow_table(checker, base, &bytes, pages, error) &&
           require_sound_pages(checker, history, pages, error) &&
           (!history->has_new_size || size == 0 ||
            MAX(size, bytes) - MIN(size, bytes) < PAGE_BYTES ||
            fail(error, "the table has %" PRIu64 " pages, and RSZ says %" PRIu64,
                 bytes / PAGE_BYTES, size / PAGE_BYTES));
}

/* `cpu` is the one whose virtual addresses these are, or -1. */
static bool require_memory(const struct checker *checker, struct history *history, int cpu,
                           uint64_t base, uint64_t limit, GError **error)
{
    const struct cssim_memory *memory = &checker->memory;

    if (base == history->sound_base && limit == history->sound_limit) {
        return true;
    }
    /* The first byte, and then the last in each page. */
    for (uint64_t address = base;; address = MIN((address + 1) | (PAGE_BYTES - 1), limit - 1)) {
        struct cssim_translation place = {page_of(address)};
        if (cpu >= 0 && memory->translate) {
            place = memory->translate(memory->context, (size_t)cpu, page_of(address));
        }
        if (place.fault_stage || !is_memory(checker, place.address + address % PAGE_BYTES)) {
            return fail(error,
                        "the buffer is from 0x%" PRIx64 " up to 0x%" PRIx64 ", and 0x%" PRIx64
                        " is not %s",
                        base, limit, address, place.fault_stage ? "mapped for writing" : "memory");
        }
        if (address == limit - 1) {
            break;
        }
    }
    history->sound_base = base;
    history->sound_limit = limit;
    return true;
}

static bool require_shape(const struct checker *checker, size_t etr, uint64_t base, uint64_t size,
                          GError **error)
{
    const unsigned width = 1U << (checker_peek(checker, etr, TMC_DEVID) >> 8 & 7);

    if (size < SMALLEST_BUFFER) {
        return fail(error, "RSZ gives a buffer of %" PRIu64 " bytes", size);
    }
    return (base | size) % width == 0 ||
           fail(error,
                "the buffer's address, 0x%" PRIx64 ", and its size, 0x%" PRIx64
                ", must be multiples of the memory's width of %u bytes",
                base, size, width);
}

static int translating_catu(const struct checker *checker, size_t etr)
{
    int catu = description_catu_of(checker->description, etr);

    return catu >= 0 && checker_peek(checker, (size_t)catu, CATU_CONTROL) &&
                   checker_peek(checker, (size_t)catu, CATU_MODE)
               ? catu
               : -1;
}

void check_etr_buffer(struct checker *checker, size_t etr)
{
    struct history *history = &checker->histories[etr];
    const uint64_t base = checker_peek_pair(checker, etr, TMC_DBALO);
    const uint64_t size = 4 * (uint64_t)checker_peek(checker, etr, TMC_RSZ);
    const int catu = translating_catu(checker, etr);
    g_autoptr(GArray) pages = g_array_new(false, false, sizeof(struct page));
    g_autoptr(GError) error = NULL;

    if ((checker_peek(checker, etr, TMC_AXICTL) & AXICTL_SCATTER_GATHER) &&
        sink_is_circular(checker, etr)) {
        if (catu < 0 && !require_table(checker, etr, base, size, &error)) {
            finding_add(checker, RULE_BAD_TABLE, &checker->now, "%s", error->message);
        }
    } else if (!require_shape(checker, etr, base, size, &error) ||
               (catu < 0 && !require_memory(checker, history, -1, base, base + size, &error))) {
        finding_add(checker, RULE_BAD_BUFFER, &checker->now, "%s", error->message);
    } else if (catu >= 0 && (!follow_catu(checker, (size_t)catu, base, size, pages, &error) ||
                             !require_sound_pages(checker, history, pages, &error))) {
        finding_add(checker, RULE_BAD_TABLE, &checker->now, "in %s, %s",
                    checker_node(checker, (size_t)catu)->name, error->message);
    }
}

static bool require_trbe_buffer(const struct checker *checker, size_t trbe, GError **error)
{
    const uint64_t control = checker_peek_pair(checker, trbe, TRBLIMITR);
    const uint64_t limit = page_of(control);
    const uint64_t base = checker_peek_pair(checker, trbe, TRBBASER);
    const uint64_t pointer = checker_peek_pair(checker, trbe, TRBPTR);
    const unsigned alignment = 1U << (checker_peek(checker, trbe, TRBIDR) & TRBIDR_ALIGN);

    if (pointer < base || pointer >= limit) {
        return fail(error,
                    "TRBPTR_EL1, 0x%" PRIx64 ", is outside the buffer from 0x%" PRIx64
                    " up to 0x%" PRIx64,
                    pointer, base, limit);
    }
    /* Software may go on from where hardware left off. */
    if (pointer % alignment != 0 &&
        !g_hash_table_contains(checker->stop_pointers, GUINT_TO_POINTER((uint32_t)pointer))) {
        return fail(error, "TRBPTR_EL1, 0x%" PRIx64 ", is no multiple of %u, as TRBIDR_EL1 asks",
                    pointer, alignment);
    }
    return require_memory(checker, &checker->histories[trbe],
                          control & TRBLIMITR_PHYSICAL ? -1 : (int)checker_node(checker, trbe)->cpu,
                          base, limit, error);
}

void check_trbe_buffer(struct checker *checker, size_t trbe)
{
    g_autoptr(GError) error = NULL;

    if (!require_trbe_buffer(checker, trbe, &error)) {
        finding_add(checker, RULE_BAD_BUFFER, &checker->now, "%s", error->message);
    }
}
