/* Pairs each CPU's start and end markers, and gives the distribution of the time between them. */
#ifndef CSSIM_EXPLORE_PAIRS_H
#define CSSIM_EXPLORE_PAIRS_H

#include "explore/json.h"

enum pair_fault {
    PAIR_WHOLE,
    PAIR_OVERFLOWED,
    PAIR_OVERWRITTEN,
    PAIR_DROPPED,
    PAIR_EXCLUDED,
    PAIR_NO_START,
    PAIR_NO_END,
    PAIR_FAULTS,
};

struct hit {
    bool is_end;
    enum pair_fault fault;
    double nanoseconds;
    uint64_t position;
    uint64_t interruptions; /* so far, on its CPU */
    uint64_t number;        /* set by pairs_add */
};

struct pair {
    unsigned cpu;
    enum pair_fault fault;
    bool is_interleaved;
    bool is_interrupted;
    uint64_t first_position;
    uint64_t last_position;
    double began_at;
    double nanoseconds;
};

struct pairs {
    GArray *all; /* struct pair; a CPU's are in the order of their ends */
    GArray *open[DESCRIPTION_MOST_CPUS];
    uint64_t hits[DESCRIPTION_MOST_CPUS];
};

struct pairs *pairs_new(void);
void pairs_free(struct pairs *pairs);
DEFINE_AUTO(pairs)

/* An end belongs to the latest start that has none. */
void pairs_add(struct pairs *pairs, unsigned cpu, struct hit hit);

/* Tracing has stopped, so the open starts get no end. */
void pairs_break(struct pairs *pairs, unsigned cpu);

json_object *pairs_describe(const struct pairs *pairs);

#endif
