/* The instructions that have run, by address. Everything else reads as zero. */
#ifndef CSSIM_CODE_IMAGE_H
#define CSSIM_CODE_IMAGE_H

#include "support/cleanup.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    CODE_PAGE_BYTES = 4096
};

struct code_page {
    uint64_t address;
    bool has_changed;
    uint8_t bytes[CODE_PAGE_BYTES];
    uint8_t is_code[CODE_PAGE_BYTES / 16]; /* a bit for each halfword */
};

static inline bool code_page_has_code(const struct code_page *page, size_t offset)
{
    return page->is_code[offset / 16] >> (offset / 2 % 8) & 1;
}

enum code_change {
    CODE_SAME,
    CODE_ADDED,
    CODE_CONFLICTS, /* some address already held another instruction */
};

struct code_image;

struct code_image *code_image_new(void);
void code_image_free(struct code_image *image);
DEFINE_AUTO(code_image)

/*
 * Adds whole instructions, which are T32 if the address is odd. In a conflict the old ones stay
 * unless `replace` is set.
 */
enum code_change code_image_add(struct code_image *image, uint64_t address, const void *code,
                                size_t size, bool replace);

/* The page that holds an address, or NULL. */
const struct code_page *code_image_page(const struct code_image *image, uint64_t address);
bool code_image_has_code(const struct code_image *image, uint64_t address, uint64_t size);

/* The pages in order of address, borrowed. */
GPtrArray *code_image_pages(const struct code_image *image);

#endif
