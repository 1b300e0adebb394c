/* Finds a place's parent, or a phandle's place. For each of these libfdt reads the whole tree. */
#ifndef CSSIM_TREE_INDEX_H
#define CSSIM_TREE_INDEX_H

#include <glib.h>
#include <stdint.h>

struct tree_index {
    const void *tree; /* borrowed; it must not change */
    GHashTable *parents;
    GHashTable *phandles;
};

struct tree_index *tree_index_new(const void *tree);
void tree_index_free(struct tree_index *index);

/* Each is -1 if there is none. */
int tree_parent(const struct tree_index *index, int offset);
int tree_find_phandle(const struct tree_index *index, uint32_t phandle);

#endif
