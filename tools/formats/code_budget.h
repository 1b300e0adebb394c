/* What a flow's code costs a reader in memory: its records, and each page that it lies on. */
#ifndef CSSIM_CODE_BUDGET_H
#define CSSIM_CODE_BUDGET_H

#include "formats/flow_file.h"

enum {
    /* Any flow may have this much. A large one may have more, in step with its file. */
    CODE_BUDGET_MIB = 512,
    CODE_BUDGET_PER_FILE_BYTE = 256,
};

struct code_budget {
    int64_t left;
    GHashTable *pages;
    uint64_t last_page;
};

struct code_budget code_budget_make(size_t file_bytes);
void code_budget_clear(struct code_budget *budget);

/* For a record with so large a payload, and for a block. */
void code_budget_spend(struct code_budget *budget, size_t payload_bytes);
void code_budget_spend_on_block(struct code_budget *budget, const struct flow_code *code);

static inline bool code_budget_holds(const struct code_budget *budget)
{
    return budget->left >= 0;
}

#endif
