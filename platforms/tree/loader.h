/* Reads nodes and links from a device tree that follows Linux's CoreSight bindings. */
#ifndef CSSIM_TREE_LOADER_H
#define CSSIM_TREE_LOADER_H

#include "tree/description.h"
#include "tree/reading.h"

#define TREE_REMOTE "remote-endpoint"
#define TREE_STIMULUS_RANGE "stm-stimulus-base"
#define TREE_V8_CTI "arm,coresight-cti-v8-arch"
#define TREE_ASSOCIATED_DEVICE "arm,cs-dev-assoc"
#define TREE_ROM_ENTRIES "cssim,components"

bool tree_load(struct description *description, GError **error);

struct tree_binding {
    const char *compatible;
    enum cssim_kind kind;
};

/* Ends with one that has no compatible. */
extern const struct tree_binding tree_bindings[];

/* That of a place in the tree, disabled or not; or NULL. */
const struct tree_binding *tree_find_binding(const void *tree, int offset);

/* What loader.c shares with graph.c and references.c. */
struct tree_loader {
    struct description *description;
    const void *tree;
    const struct tree_index *index;
    GArray *trbes; /* int: places in the tree, which become nodes once the links are known */
};

/* The node that was made from this place in the tree, or -1. */
int tree_node_at(const struct tree_loader *loader, int offset);

bool tree_load_links(struct tree_loader *loader, GError **error);
bool tree_load_references(struct tree_loader *loader, GError **error);

#endif
