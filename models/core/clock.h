/* Converts cycle counts between two clocks whose cycle 0 starts at the same instant. */
#ifndef CSSIM_CLOCK_H
#define CSSIM_CLOCK_H

#include "core/util.h"

#include <stdbool.h>

__extension__ typedef unsigned __int128 uint128_t;

/* Cycles of one clock to a cycle of the other, in fixed point, so that no conversion divides. */
struct clock_ratio {
    uint64_t whole;
    uint64_t fraction; /* of 2^64, rounded up so that edges that coincide still do */
};

static inline struct clock_ratio clock_ratio_make(uint64_t from_hertz, uint64_t to_hertz)
{
    uint128_t rest = (uint128_t)(to_hertz % from_hertz) << 64;
    return (struct clock_ratio){to_hertz / from_hertz,
                                (uint64_t)((rest + from_hertz - 1) / from_hertz)};
}

static inline uint64_t clock_fraction(uint64_t fraction, uint64_t cycle)
{
    return (uint64_t)(((uint128_t)cycle * fraction) >> 64);
}

/* The other clock's cycle in which `cycle` starts. */
static inline uint64_t clock_floor(struct clock_ratio ratio, uint64_t cycle)
{
    return cycle * ratio.whole + clock_fraction(ratio.fraction, cycle);
}

/* The other clock's first cycle that starts no earlier than `cycle`. */
static inline uint64_t clock_ceiling(struct clock_ratio ratio, uint64_t cycle)
{
    /* The rounding of the fraction adds less than `cycle` to the low half of the product. */
    bool between_edges = cycle * ratio.fraction > cycle;
    return clock_floor(ratio, cycle) + between_edges;
}

#endif
