/* An ETMv4's comparators, and the filters by exception level, address range and start/stop. */
#ifndef CSSIM_ETM4_VIEW_H
#define CSSIM_ETM4_VIEW_H

#include "cssim/flow.h"

enum {
    ETM4_COMPARATORS = 8,
    /* EL3 is never Non-secure, so its number stands for a region where trace is prohibited. */
    LEVEL_PROHIBITED = 3,
};

/* As in TRCACATR.CONTEXTTYPE. */
enum id_match {
    MATCH_CONTEXT_ID = 1 << 0,
    MATCH_VMID = 1 << 1,
};

struct id_comparator {
    uint32_t value;
    uint32_t mask;
};

/* The pairs of comparators where a feature applies, or else where it does not. */
struct region {
    uint8_t ranges;
    bool is_inside;
};

/* A bit for each comparator, or for each pair of them in the two range masks. */
struct view_config {
    uint8_t excluded_levels;
    uint8_t include_ranges;
    uint8_t exclude_ranges;
    uint8_t start_points;
    uint8_t stop_points;
    uint8_t edges; /* the comparators that anything depends on */
    uint64_t addresses[ETM4_COMPARATORS];
    uint8_t unmatched_levels[ETM4_COMPARATORS];
    uint8_t needed_ids[ETM4_COMPARATORS];
    struct id_comparator context_id;
    struct id_comparator vmid;
};

struct view {
    bool started;
    /* From the CPU's context. */
    uint8_t level;
    uint8_t matched_ids;
    uint8_t armed; /* the comparators that can match */
    /* The addresses from `low` to `last` hold no edge, and have one verdict. */
    bool is_known;
    bool is_viewed;
    uint64_t low;
    uint64_t last;
};

/* Both comparators of each pair. */
uint8_t cssim_view_edges_of(unsigned pairs);

void cssim_view_enter(const struct view_config *config, struct view *view, unsigned level,
                      uint32_t context_id, uint32_t vmid);

/* The single comparators, and the pairs, that an instruction matches. */
unsigned cssim_view_points(const struct view_config *config, const struct view *view,
                           uint64_t address);
unsigned cssim_view_ranges(const struct view_config *config, const struct view *view,
                           uint64_t address);

/* Whether an instruction would be traced, start and stop points aside. */
bool cssim_view_includes(const struct view_config *config, const struct view *view,
                         uint64_t address);

/* The same for one that runs, and so may start or stop the trace. */
bool cssim_view_run(const struct view_config *config, struct view *view, uint64_t address);

/* Returns true if all of a block has the verdict `is_viewed`. */
bool cssim_view_learn(const struct view_config *config, struct view *view,
                      const struct cssim_block *block);

static inline bool view_knows(const struct view *view, const struct cssim_block *block)
{
    return view->is_known && block->address >= view->low &&
           block->address + block->size - 1 <= view->last;
}

static inline bool view_in_region(const struct view_config *config, const struct view *view,
                                  struct region region, uint64_t address)
{
    return region.is_inside ==
           (region.ranges && (cssim_view_ranges(config, view, address) & region.ranges));
}

#endif
