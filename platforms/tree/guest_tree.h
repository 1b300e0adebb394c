/* Describes a platform to Linux, in the device tree of QEMU's `virt` machine. */
#ifndef CSSIM_GUEST_TREE_H
#define CSSIM_GUEST_TREE_H

#include "tree/description.h"

/* Moves the components, unless they all lie where that machine has nothing of its own. */
void guest_tree_place(struct description *description);

/* Adds a node for each component. `tree` is open for writing, and has the machine's CPUs. */
bool guest_tree_add(const struct description *description, void *tree, unsigned trbe_interrupt,
                    GError **error);

/* Whether the platform asks for an idle state in which its CPUs lose power. */
bool guest_tree_has_idle_state(const struct description *description);

#endif
