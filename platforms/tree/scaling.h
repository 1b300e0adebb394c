/* Changes the number of a platform's CPUs. */
#ifndef CSSIM_TREE_SCALING_H
#define CSSIM_TREE_SCALING_H

#include "tree/description.h"

/*
 * Drops the last CPUs, or adds copies: of n CPUs, CPU i is like CPU i modulo n. A copy's trace
 * joins its model's on a free port of a funnel, which is added where there is none.
 */
bool scaling_set_cpus(struct description *description, size_t count, GError **error);

#endif
