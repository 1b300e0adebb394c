/*
 * Which instructions a trace unit should trace, worked out from the writes to its registers. This
 * shares no code with the model, so that each checks the other.
 */
#ifndef CSSIM_VIEW_ORACLE_H
#define CSSIM_VIEW_ORACLE_H

#include "cssim/flow.h"
#include "verify/resource_oracle.h"

struct view_oracle {
    /* Its memory map, then TRFCR_EL1, TRFCR_EL2 and OSLAR_EL1. */
    uint32_t registers[1027];
    bool is_ete;
    bool has_short_vmid;
    bool is_unlocked;
    bool is_started;
    bool follows_resources;
    struct resource_oracle resources;
    uint8_t unsure_events; /* since it was enabled, these may have come at any time */
    /* The last instruction's, which holds for the next if that left the resources as they were. */
    struct verdict last_verdict;
    bool is_steady;
    bool has_waited; /* since the resources last moved */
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

/* False where TRFCR or the filter by level forbids all trace. */
bool view_oracle_allows(const struct view_oracle *view, const struct cssim_context *context);

/* False if every instruction in a context gets the same answer, and none has an effect. */
bool view_oracle_uses_addresses(const struct view_oracle *view);

/* For an instruction that runs. Its events are those that are traced, and sure. */
struct verdict view_oracle_run(struct view_oracle *view, const struct cssim_context *context,
                               uint64_t address);
/* Time passes. */
void view_oracle_wait(struct view_oracle *view);

/* For an instruction that does not run, or where addresses make no difference. */
enum truth view_oracle_includes(const struct view_oracle *view, const struct cssim_context *context,
                                uint64_t address);
bool view_oracle_forces(const struct view_oracle *view, const struct cssim_context *context,
                        enum cssim_exception exception);
bool view_oracle_uses_q(const struct view_oracle *view);
/* If it does, whether a Q element may stand for a branch. */
bool view_oracle_allows_q(const struct view_oracle *view, const struct cssim_context *context,
                          uint64_t address);
/* The events that are enabled, and that the flow does not fix. */
uint8_t view_oracle_unsure_events(const struct view_oracle *view);

#endif
