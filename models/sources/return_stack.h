/* The return addresses that a trace unit and its decoder both keep, so that neither is sent. */
#ifndef CSSIM_RETURN_STACK_H
#define CSSIM_RETURN_STACK_H

#include "core/util.h"

#include <stdbool.h>

enum {
    /* No more than a decoder keeps. */
    RETURN_STACK_ROOM = 16
};

struct return_stack {
    uint64_t entries[RETURN_STACK_ROOM];
    unsigned top;
    unsigned count;
};

/* Beyond `depth` entries, the oldest is forgotten. */
ALWAYS_INLINE void return_stack_push(struct return_stack *stack, unsigned depth, uint64_t address)
{
    stack->entries[++stack->top % RETURN_STACK_ROOM] = address;
    stack->count += stack->count < depth;
}

ALWAYS_INLINE bool return_stack_pop_if(struct return_stack *stack, uint64_t address)
{
    bool matches = stack->count > 0 && stack->entries[stack->top % RETURN_STACK_ROOM] == address;

    stack->top -= matches;
    stack->count -= matches;
    return matches;
}

#endif
