/*
 * A source with a rate and a burst profile, in place of a trace unit. Burst k starts in the first
 * cycle that is no earlier than k times its size over the rate. What its FIFO cannot take is lost.
 */
#ifndef CSSIM_EXPLORE_SYNTHETIC_H
#define CSSIM_EXPLORE_SYNTHETIC_H

#include "cssim/component.h"

struct synthetic {
    size_t node;
    uint8_t trace_id;
    uint64_t bus_hertz;
    uint64_t rate; /* bytes a second */
    uint64_t peak; /* the same, inside a burst */
    uint64_t burst;
    uint64_t fifo_size;
    /* It makes trace in the cycles from `from` up to `until`. */
    uint64_t from;
    uint64_t until;

    uint64_t bursts;
    uint64_t unmade; /* of the bursts that have started */
    uint64_t credit;
    uint64_t level;
    uint8_t offered;
    bool is_overflowing;
    uint64_t bytes_written;
    uint64_t bytes_lost;
    uint64_t overflows;
    uint64_t peak_level;
};

enum {
    SYNTHETIC_COUNTERS = 4
};

extern const char *const synthetic_counters[SYNTHETIC_COUNTERS];

struct cssim_component synthetic_component(struct synthetic *source);

#endif
