/*
 * Which instructions a trace unit should trace, worked out from the writes to its registers. This
 * shares no code with the model, so that each checks the other.
 */
#ifndef CSSIM_VIEW_ORACLE_H
#define CSSIM_VIEW_ORACLE_H

#include "cssim/flow.h"

struct view_oracle {
    /* Its memory map, then TRFCR_EL1, TRFCR_EL2 and OSLAR_EL1. */
    uint32_t registers[1027];
    bool is_ete;
    bool is_unlocked;
    bool is_started;
};

void view_oracle_write(struct view_oracle *view, uint32_t offset, uint32_t value);
bool view_oracle_is_enabled(const struct view_oracle *view);

/* What a decoder should be told about a context. An ID that is not traced is 0. */
struct traced_context {
    unsigned level;
    bool has_context_id;
    bool has_vmid;
    uint32_t context_id;
    uint32_t vmid;
};

struct traced_context view_oracle_context(const struct view_oracle *view,
                                          const struct cssim_context *context);

/* The level to give the functions below: one that they never allow, where TRFCR forbids trace. */
unsigned view_oracle_level(const struct view_oracle *view, const struct cssim_context *context);
bool view_oracle_allows_level(const struct view_oracle *view, unsigned level);

/* False if every address at a level gets the same answer. */
bool view_oracle_uses_addresses(const struct view_oracle *view);
bool view_oracle_includes(const struct view_oracle *view, unsigned level, uint64_t address);

/* The same for an instruction that runs, and so may start or stop the trace. */
bool view_oracle_run(struct view_oracle *view, unsigned level, uint64_t address);

#endif
