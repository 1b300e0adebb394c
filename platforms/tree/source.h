/* Where a platform's tree comes from: a built-in preset, a .dtb, or a .dts through dtc. */
#ifndef CSSIM_TREE_SOURCE_H
#define CSSIM_TREE_SOURCE_H

#include "support/error.h"

struct preset {
    const char *name;
    const unsigned char *tree;
    size_t size;
};

/* Ends with one that has no name. The build generates it from platforms/presets. */
extern const struct preset presets[];

/* NULL if there is none of that name. */
const struct preset *preset_find(const char *name);

/* A flattened tree whose structure has been checked. */
GBytes *tree_source_read(const char *name, GError **error);

/* Another reference to a tree that is compiled already, if its structure is sound. */
GBytes *tree_source_check(const char *name, GBytes *tree, GError **error);

#endif
