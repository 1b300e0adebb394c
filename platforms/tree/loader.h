/* Reads nodes and links from a device tree that follows Linux's CoreSight bindings. */
#ifndef CSSIM_TREE_LOADER_H
#define CSSIM_TREE_LOADER_H

#include "tree/description.h"

bool tree_load(struct description *description, GError **error);

struct tree_binding {
    const char *compatible;
    enum cssim_kind kind;
};

/* Ends with one that has no compatible. */
extern const struct tree_binding tree_bindings[];

/* What loader.c shares with graph.c. */
struct tree_loader {
    struct description *description;
    const void *tree;
    GArray *trbes; /* int: places in the tree, which become nodes once the links are known */
};

/* The node that was made from this place in the tree, or -1. */
int tree_node_at(const struct tree_loader *loader, int offset);

/* The place that a property of one phandle names, or a negative number. */
int tree_follow(const void *tree, int offset, const char *property);

bool tree_is_disabled(const void *tree, int offset);

/* Puts the path of a place in the tree in front of the error, and is false. */
bool tree_blame(const void *tree, int offset, GError **error);

bool tree_load_links(struct tree_loader *loader, GError **error);

#endif
