#include "formats/code_budget.h"

#include "formats/code_image.h"

struct code_budget code_budget_make(size_t file_bytes)
{
    return (struct code_budget){
        .left = ((int64_t)CODE_BUDGET_MIB << 20) + (int64_t)file_bytes * CODE_BUDGET_PER_FILE_BYTE,
        .pages = g_hash_table_new(NULL, NULL),
        .last_page = UINT64_MAX,
    };
}

void code_budget_clear(struct code_budget *budget)
{
    g_clear_pointer(&budget->pages, g_hash_table_unref);
}

void code_budget_spend(struct code_budget *budget, size_t payload_bytes)
{
    budget->left -= (int64_t)(sizeof(struct flow_record) + (payload_bytes + 3) / 4 * 4);
}

static void spend_on_page(struct code_budget *budget, uint64_t address)
{
    uint64_t page = address / CODE_PAGE_BYTES;
    /* GLib hashes only the low half of a key. */
    void *key = GSIZE_TO_POINTER(page ^ page >> 32);

    if (page != budget->last_page && g_hash_table_add(budget->pages, key)) {
        budget->left -= CODE_PAGE_BYTES;
    }
    budget->last_page = page;
}

void code_budget_spend_on_block(struct code_budget *budget, const struct flow_code *code)
{
    code_budget_spend(budget, code->size);
    spend_on_page(budget, code->address);
    spend_on_page(budget, code->address + code->size - 1);
}
