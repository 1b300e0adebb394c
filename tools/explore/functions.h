/* The functions of a run, from flow/symbols. */
#ifndef CSSIM_EXPLORE_FUNCTIONS_H
#define CSSIM_EXPLORE_FUNCTIONS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct function {
    uint64_t address;
    uint64_t size;
    char *name;
    uint32_t outer; /* the index of the one that it starts in, or 0 */
};

/* An array of struct function, in order of address. The first stands for code with no symbol. */
GArray *functions_parse(GBytes *text);

/* The index of the innermost function that holds an address, or 0. */
uint32_t functions_find(const GArray *functions, uint64_t address);

static inline const struct function *function_at(const GArray *functions, size_t index)
{
    return &g_array_index(functions, struct function, index);
}

#endif
