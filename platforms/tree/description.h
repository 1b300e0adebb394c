/* A platform as its device tree and the user's settings describe it. */
#ifndef CSSIM_DESCRIPTION_H
#define CSSIM_DESCRIPTION_H

#include "cssim/platform.h"
#include "support/cleanup.h"
#include "support/error.h"

struct description {
    char *name; /* the preset or file, as the user named it */
    char *model;
    GBytes *tree;
    GArray *nodes; /* struct cssim_node_config */
    GArray *links; /* struct cssim_link_config */
};

/* Loads a preset, a .dts or a .dtb, applies NODE.PROPERTY=VALUE settings, and checks the result. */
struct description *description_load(const char *name, char *const *settings, GError **error);
void description_free(struct description *description);
DEFINE_AUTO(description)

/* The nodes and links, borrowed. */
struct cssim_platform_config description_config(const struct description *description);

static inline struct cssim_node_config *description_node(const struct description *description,
                                                         size_t index)
{
    return &g_array_index(description->nodes, struct cssim_node_config, index);
}

static inline struct cssim_link_config *description_link(const struct description *description,
                                                         size_t index)
{
    return &g_array_index(description->links, struct cssim_link_config, index);
}

/* The index of the node with this name, or -1. */
int description_find(const struct description *description, const char *name);

/* The names of the nodes that `wanted` accepts, or of all if it is NULL, with commas between. */
char *description_names(const struct description *description,
                        bool (*wanted)(const struct cssim_node_config *node));

bool node_is_source(const struct cssim_node_config *node);
bool node_is_sink(const struct cssim_node_config *node);

#endif
