/* A word of zero stands for no instruction: it is UDF, which never completes. */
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

enum code_change code_image_add(struct code_image *image, uint64_t address, const void *code,
                                size_t size, bool replace)
{
    enum code_change change = CODE_SAME;
    struct code_page *page = NULL;

    address -= address % sizeof(uint32_t);
    for (size_t offset = 0; offset < size;
         offset += sizeof(uint32_t), address += sizeof(uint32_t)) {
        uint32_t old;
        uint32_t word;
        if (!page || address % CODE_PAGE_BYTES == 0) {
            page = find_or_add_page(image, address);
        }
        uint8_t *place = page->bytes + address % CODE_PAGE_BYTES;
        memcpy(&old, place, sizeof(old));
        memcpy(&word, (const uint8_t *)code + offset, sizeof(word));
        if (word != old) {
            page->has_changed |= old != 0;
            change = MAX(change, old ? CODE_CONFLICTS : CODE_ADDED);
            memcpy(place, replace || !old ? &word : &old, sizeof(word));
        }
    }
    return change;
}

bool code_image_has_code(const struct code_image *image, uint64_t address, uint64_t size)
{
    static const uint8_t nothing[CODE_PAGE_BYTES];

    while (size > 0) {
        const struct code_page *page = find_page(image, address);
        size_t offset = address % CODE_PAGE_BYTES;
        size_t part = MIN(size, CODE_PAGE_BYTES - offset);
        if (page && memcmp(page->bytes + offset, nothing, part) != 0) {
            return true;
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
