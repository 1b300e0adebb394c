#include "sources/etm4_view.h"

#include "core/util.h"

static bool matches_level(const struct view_config *config, unsigned comparator, unsigned level)
{
    return !(config->unmatched_levels[comparator] & BIT(level));
}

static uint64_t first_byte(uint64_t address)
{
    return address & ~UINT64_C(1);
}

/* Both ends of a range are inside it. */
bool cssim_view_in_range(const struct view_config *config, unsigned pairs, unsigned level,
                         uint64_t address)
{
    address = first_byte(address);
    for (; pairs; pairs &= pairs - 1) {
        unsigned low = 2 * (unsigned)__builtin_ctz(pairs);
        if (matches_level(config, low, level) && address >= config->addresses[low] &&
            address <= config->addresses[low + 1]) {
            return true;
        }
    }
    return false;
}

static bool at_point(const struct view_config *config, unsigned points, unsigned level,
                     uint64_t address)
{
    for (; points; points &= points - 1) {
        unsigned comparator = (unsigned)__builtin_ctz(points);
        if (matches_level(config, comparator, level) &&
            first_byte(address) == config->addresses[comparator]) {
            return true;
        }
    }
    return false;
}

bool cssim_view_includes(const struct view_config *config, const struct view *view, unsigned level,
                         uint64_t address)
{
    return view->started && !(config->excluded_levels & BIT(level)) &&
           (!config->include_ranges ||
            cssim_view_in_range(config, config->include_ranges, level, address)) &&
           !cssim_view_in_range(config, config->exclude_ranges, level, address);
}

/* Finds the span between the comparators on either side of an address, themselves left out. */
static void learn(const struct view_config *config, struct view *view, unsigned level,
                  uint64_t address)
{
    unsigned pairs = config->include_ranges | config->exclude_ranges;
    unsigned points = config->start_points | config->stop_points;

    view->is_known = true;
    view->is_viewed = cssim_view_includes(config, view, level, address);
    view->low = 0;
    view->last = UINT64_MAX;
    for (unsigned comparator = 0; comparator < ETM4_COMPARATORS; comparator++) {
        uint64_t edge = config->addresses[comparator];
        if (!(points & BIT(comparator)) && !(pairs & BIT(comparator / 2))) {
            continue;
        }
        if (edge < address) {
            view->low = max_u64(view->low, (edge | 1) + 1);
        } else if (edge > address) {
            view->last = min_u64(view->last, edge - 1);
        } else {
            view->is_known = false;
        }
    }
}

size_t cssim_view_block(const struct view_config *config, struct view *view, unsigned level,
                        const struct cssim_block *block)
{
    if (!view_knows(view, block)) {
        learn(config, view, level, first_byte(block->address));
    }
    if (view_knows(view, block)) {
        return view->is_viewed ? 0 : block->size;
    }

    size_t first = block->size;
    for (unsigned i = 0; i < block->instructions; i++) {
        size_t offset = cssim_block_offset(block, i);
        uint64_t address = block->address + offset;
        view->started |= at_point(config, config->start_points, level, address);
        if (first == block->size && cssim_view_includes(config, view, level, address)) {
            first = offset;
        }
        view->started &= !at_point(config, config->stop_points, level, address);
    }
    view->is_known = false;
    return first;
}
