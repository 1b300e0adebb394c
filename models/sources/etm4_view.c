#include "sources/etm4_view.h"

#include "core/util.h"

/* An instruction is compared by this alone. */
static uint64_t first_byte(uint64_t address)
{
    return address & ~UINT64_C(1);
}

uint8_t cssim_view_edges_of(unsigned pairs)
{
    unsigned edges = 0;

    for (unsigned pair = 0; pair < ETM4_COMPARATORS / 2; pair++) {
        edges |= pairs & BIT(pair) ? 3U << 2 * pair : 0;
    }
    return (uint8_t)edges;
}

static bool matches_id(struct id_comparator comparator, uint32_t id)
{
    return ((id ^ comparator.value) & comparator.mask) == 0;
}

void cssim_view_enter(const struct view_config *config, struct view *view, unsigned level,
                      uint32_t context_id, uint32_t vmid)
{
    *view = (struct view){.started = view->started, .level = (uint8_t)level};
    if (level == LEVEL_PROHIBITED) {
        return;
    }
    view->matched_ids = (matches_id(config->context_id, context_id) ? MATCH_CONTEXT_ID : 0) |
                        (matches_id(config->vmid, vmid) ? MATCH_VMID : 0);
    for (unsigned edges = config->edges; edges; edges &= edges - 1) {
        unsigned i = (unsigned)__builtin_ctz(edges);
        if (!(config->unmatched_levels[i] & BIT(level)) &&
            !(config->needed_ids[i] & ~view->matched_ids)) {
            view->armed |= (uint8_t)BIT(i);
        }
    }
}

unsigned cssim_view_points(const struct view_config *config, const struct view *view,
                           uint64_t address)
{
    unsigned points = 0;

    for (unsigned armed = view->armed; armed; armed &= armed - 1) {
        unsigned i = (unsigned)__builtin_ctz(armed);
        points |= first_byte(address) == config->addresses[i] ? BIT(i) : 0;
    }
    return points;
}

/* Both ends of a range are inside it. Its lower comparator has its level and context. */
unsigned cssim_view_ranges(const struct view_config *config, const struct view *view,
                           uint64_t address)
{
    unsigned pairs = 0;

    for (unsigned low = 0; view->armed >> low; low += 2) {
        if ((view->armed & BIT(low)) && first_byte(address) >= config->addresses[low] &&
            first_byte(address) <= config->addresses[low + 1]) {
            pairs |= BIT(low / 2);
        }
    }
    return pairs;
}

bool cssim_view_includes(const struct view_config *config, const struct view *view,
                         uint64_t address)
{
    unsigned pairs = cssim_view_ranges(config, view, address);

    return view->started && !(config->excluded_levels & BIT(view->level)) &&
           (!config->include_ranges || (pairs & config->include_ranges)) &&
           !(pairs & config->exclude_ranges);
}

bool cssim_view_run(const struct view_config *config, struct view *view, uint64_t address)
{
    unsigned points = cssim_view_points(config, view, address);

    view->started |= (points & config->start_points) != 0;
    bool is_included = cssim_view_includes(config, view, address);
    view->started &= !(points & config->stop_points);
    return is_included;
}

/* Finds the span between the edges on either side of the block, themselves left out. */
bool cssim_view_learn(const struct view_config *config, struct view *view,
                      const struct cssim_block *block)
{
    const uint64_t address = first_byte(block->address);

    view->is_known = true;
    view->is_viewed = cssim_view_includes(config, view, address);
    view->low = 0;
    view->last = UINT64_MAX;
    for (unsigned edges = config->edges; edges; edges &= edges - 1) {
        uint64_t edge = config->addresses[__builtin_ctz(edges)];
        if (edge < address) {
            view->low = max_u64(view->low, (edge | 1) + 1);
        } else if (edge > address) {
            view->last = min_u64(view->last, edge - 1);
        } else {
            view->is_known = false;
        }
    }
    view->is_known = view_knows(view, block);
    return view->is_known;
}
