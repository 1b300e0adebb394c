#include "formats/code_image.h"

#include <string.h>

struct code_image {
    GHashTable *pages;
};

struct code_image *code_image_new(void)
{
    struct code_image *image = g_new(struct code_image, 1);

    image->pages = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    return image;
}

void code_image_free(struct code_image *image)
{
    g_hash_table_unref(image->pages);
    g_free(image);
}

static struct code_page *find_page(const struct code_image *image, uint64_t address)
{
    uint64_t start = address - address % CODE_PAGE_BYTES;
    return g_hash_table_lookup(image->pages, &start);
}

const struct code_page *code_image_page(const struct code_image *image, uint64_t address)
{
    return find_page(image, address);
}

static struct code_page *find_or_add_page(struct code_image *image, uint64_t address)
{
    struct code_page *page = find_page(image, address);

    if (!page) {
        page = g_new0(struct code_page, 1);
        page->address = address - address % CODE_PAGE_BYTES;
        g_hash_table_insert(image->pages, &page->address, page);
    }
    return page;
}

static enum code_change add_halfword(struct code_page *page, size_t offset, const uint8_t *half,
                                     bool is_code, bool replace)
{
    bool was_code = code_page_has_code(page, offset);
    bool conflicts = was_code && memcmp(page->bytes + offset, half, sizeof(uint16_t)) != 0;

    page->has_changed |= conflicts;
    if (replace || !was_code) {
        memcpy(page->bytes + offset, half, sizeof(uint16_t));
        page->is_code[offset / 16] ^= (uint8_t)((was_code != is_code) << (offset / 2 % 8));
    }
    if (conflicts) {
        return CODE_CONFLICTS;
    }
    return is_code && !was_code ? CODE_ADDED : CODE_SAME;
}

static bool holds(const struct code_image *image, uint64_t address, const uint8_t *bytes,
                  size_t size)
{
    const struct code_page *page = find_page(image, address);
    size_t offset = address % CODE_PAGE_BYTES;
    bool is_held =
        page && offset + size <= CODE_PAGE_BYTES && memcmp(page->bytes + offset, bytes, size) == 0;

    for (size_t at = 0; is_held && at < size; at += sizeof(uint16_t)) {
        is_held = code_page_has_code(page, offset + at);
    }
    return is_held;
}

enum code_change code_image_add(struct code_image *image, uint64_t address, const void *code,
                                size_t size, bool replace)
{
    static const uint8_t zero[sizeof(uint32_t)];
    const uint8_t *bytes = code;
    bool is_t32 = address & 1;
    enum code_change change = CODE_SAME;
    struct code_page *page = NULL;

    address -= address % (is_t32 ? sizeof(uint16_t) : sizeof(uint32_t));
    /* Most code has run before. */
    if (holds(image, address, bytes, size)) {
        return CODE_SAME;
    }
    for (size_t at = 0; at < size; at += sizeof(uint16_t), address += sizeof(uint16_t)) {
        if (!page || address % CODE_PAGE_BYTES == 0) {
            page = find_or_add_page(image, address);
        }
        /* Outside T32 a word of zero stands for no instruction: A64's UDF never completes. */
        bool is_code = is_t32 || memcmp(bytes + at - at % sizeof(zero), zero, sizeof(zero)) != 0;
        enum code_change one =
            add_halfword(page, address % CODE_PAGE_BYTES, bytes + at, is_code, replace);
        change = MAX(change, one);
    }
    return change;
}

bool code_image_has_code(const struct code_image *image, uint64_t address, uint64_t size)
{
    while (size > 0) {
        const struct code_page *page = find_page(image, address);
        size_t offset = address % CODE_PAGE_BYTES;
        size_t part = MIN(size, CODE_PAGE_BYTES - offset);
        for (size_t at = offset; page && at < offset + part; at += sizeof(uint16_t)) {
            if (code_page_has_code(page, at)) {
                return true;
            }
        }
        address += part;
        size -= part;
    }
    return false;
}

static int by_address(const void *a, const void *b)
{
    uint64_t first = (*(struct code_page *const *)a)->address;
    uint64_t second = (*(struct code_page *const *)b)->address;

    return (first > second) - (first < second);
}

GPtrArray *code_image_pages(const struct code_image *image)
{
    GPtrArray *pages = g_ptr_array_new();
    GHashTableIter place;
    void *page;

    g_hash_table_iter_init(&place, image->pages);
    while (g_hash_table_iter_next(&place, NULL, &page)) {
        g_ptr_array_add(pages, page);
    }
    g_ptr_array_sort(pages, by_address);
    return pages;
}
