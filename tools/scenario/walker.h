/* Runs random code along a random path, with exceptions, and gives the flow. */
#ifndef CSSIM_SCENARIO_WALKER_H
#define CSSIM_SCENARIO_WALKER_H

#include "formats/code_budget.h"
#include "machine/machine.h"
#include "scenario/code.h"

enum {
    /* What the contexts and the accesses are drawn from, so that comparators can match. */
    WALKER_IDS = 3,
    WALKER_ID_STEP = 0x01010101,
    WALKER_DATA = 0x7F000000,
    WALKER_DATA_BYTES = 256,
    WALKER_CALLS = 32,
};

struct walker {
    const struct code *code;
    GRand *random;
    struct machine *machine;
    bool has_details; /* failed conditions and accesses */
    uint8_t kernel_level;

    struct cssim_context context;
    const struct instruction *next;
    const struct instruction *interrupted;
    const struct instruction *returns[WALKER_CALLS];
    unsigned calls;
    unsigned transactions;
    const struct instruction *after_failure;
    GArray *words;
    GHashTable *blocks;         /* from walker_blocks_new; NULL to number a block anew each time */
    struct code_budget *budget; /* or NULL */
};

/* The numbers of the blocks that a machine has been given. */
GHashTable *walker_blocks_new(void);

/* Each adds words: the present context; a block, with what follows from it; an event; a block. */
void walker_tell_context(struct walker *walker);
void walker_step(struct walker *walker);
void walker_add_event(struct walker *walker, struct cssim_event event);
void walker_add_block(struct walker *walker, const struct flow_code *code);

#endif
