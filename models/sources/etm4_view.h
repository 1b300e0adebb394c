/* ViewInst: which instructions an ETMv4 traces, by exception level, address range and start/stop.
 */
#ifndef CSSIM_ETM4_VIEW_H
#define CSSIM_ETM4_VIEW_H

#include "cssim/flow.h"

enum {
    ETM4_COMPARATORS = 8,
    /* EL3 is never Non-secure, so its number stands for a region where trace is prohibited. */
    LEVEL_PROHIBITED = 3,
};

/* A bit for each comparator, or for each pair of them in the two range masks. */
struct view_config {
    uint8_t excluded_levels;
    uint8_t include_ranges;
    uint8_t exclude_ranges;
    uint8_t start_points;
    uint8_t stop_points;
    uint64_t addresses[ETM4_COMPARATORS];
    uint8_t unmatched_levels[ETM4_COMPARATORS];
};

struct view {
    bool started;
    /* The addresses from `low` to `last` hold no start or stop point, and have one verdict. */
    bool is_known;
    bool is_viewed;
    uint64_t low;
    uint64_t last;
};

/* Whether an address is in any of the ranges that `pairs` has a bit for. */
bool cssim_view_in_range(const struct view_config *config, unsigned pairs, unsigned level,
                         uint64_t address);

/* Whether an instruction would be traced, start and stop points aside. */
bool cssim_view_includes(const struct view_config *config, const struct view *view, unsigned level,
                         uint64_t address);

/* Runs a block past the filter. Returns the offset of its first traced instruction, or its size. */
size_t cssim_view_block(const struct view_config *config, struct view *view, unsigned level,
                        const struct cssim_block *block);

static inline bool view_knows(const struct view *view, const struct cssim_block *block)
{
    return view->is_known && block->address >= view->low &&
           block->address + block->size - 1 <= view->last;
}

#endif
