/* What each kind of fault is called, which nodes can have it, and which options it takes. */
#ifndef CSSIM_FAULT_KINDS_H
#define CSSIM_FAULT_KINDS_H

#include "cssim/faults.h"

enum fault_option {
    FAULT_TAKES_REGISTER = 1 << 0,
    FAULT_TAKES_VALUE = 1 << 1,
    FAULT_TAKES_MASK = 1 << 2,
    FAULT_TAKES_COUNT = 1 << 3,
    FAULT_TAKES_OFFSET = 1 << 4,
};

struct fault_kind {
    const char *name;
    bool (*suits)(enum cssim_kind kind);
    unsigned options;
    uint64_t most_value;
    uint32_t usual_count;
    uint32_t most_count;
    bool is_instant; /* it has no duration */
    /* Linux's name for an erratum, and Arm's numbers. */
    const char *other_names[3];
};

extern const struct fault_kind cssim_fault_kinds[CSSIM_FAULT_KINDS];

static inline uint32_t fault_count_option(const struct cssim_fault *fault)
{
    return fault->count ? fault->count : cssim_fault_kinds[fault->kind].usual_count;
}

bool cssim_cue_suits(enum cssim_cue_type type, enum cssim_kind kind);

/* `nodes` gives each node's configuration, by its index. */
struct node_list {
    const void *nodes;
    size_t count;
    const struct cssim_node_config *(*at)(const void *nodes, size_t index);
};

bool cssim_fault_check(struct node_list list, const struct cssim_fault *fault,
                       struct cssim_error *error);

/* Adds a word to the list that ends an error's message. */
void cssim_list_choice(struct cssim_error *error, const char *choice);

#endif
