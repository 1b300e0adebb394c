/*
 * Which instructions a trace unit should trace, worked out from the writes to its registers. This
 * shares no code with the model, so that each checks the other.
 */
#ifndef CSSIM_VIEW_ORACLE_H
#define CSSIM_VIEW_ORACLE_H

#include <stdbool.h>
#include <stdint.h>

struct view_oracle {
    uint32_t registers[1024];
    bool is_unlocked;
    bool is_started;
};

void view_oracle_write(struct view_oracle *view, uint32_t offset, uint32_t value);
bool view_oracle_is_enabled(const struct view_oracle *view);
bool view_oracle_allows_level(const struct view_oracle *view, unsigned level);

/* False if every address at a level gets the same answer. */
bool view_oracle_uses_addresses(const struct view_oracle *view);
bool view_oracle_includes(const struct view_oracle *view, unsigned level, uint64_t address);

/* The same for an instruction that runs, and so may start or stop the trace. */
bool view_oracle_run(struct view_oracle *view, unsigned level, uint64_t address);

#endif
