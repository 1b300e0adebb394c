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
    struct tree_index *index;
    GArray *nodes;    /* struct cssim_node_config */
    GArray *links;    /* struct cssim_link_config */
    GArray *offsets;  /* int: the place in the tree that each node was made from, or -1 */
    GPtrArray *notes; /* text: what loading left out */
};

enum {
    DESCRIPTION_MOST_CPUS = 64
};

/*
 * Loads a preset, a .dts or a .dtb, gives it `cpus` CPUs unless that is NULL, applies
 * NODE.PROPERTY=VALUE settings, and checks the result.
 */
struct description *description_load(const char *name, const char *cpus, char *const *settings,
                                     GError **error);

/* The same from a compiled tree, unless that is NULL. `name` is then only for messages. */
struct description *description_load_tree(const char *name, GBytes *tree, const char *cpus,
                                          char *const *settings, GError **error);

/* To hand a description to another process. */
#define DESCRIPTION_VARIANT_TYPE "(ayayayayay)"
GVariant *description_pack(const struct description *description);
struct description *description_unpack(GVariant *packed);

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

static inline int description_offset(const struct description *description, size_t node)
{
    return g_array_index(description->offsets, int, node);
}

/* The index of the node with this name, or -1. */
int description_find(const struct description *description, const char *name);

/* The names of the nodes that `wanted` accepts, or of all if it is NULL, with commas between. */
char *description_names(const struct description *description,
                        bool (*wanted)(const struct cssim_node_config *node));

/* Adds a node, under the name that Linux would give it next. Returns its index. */
size_t description_add(struct description *description, struct cssim_node_config node, int offset);

/* CPUs are the first nodes, so a CPU's number is its node's index. */
size_t description_count(const struct description *description, enum cssim_kind kind);

/* A setting of the first node of a kind, or 0 if there is none. */
uint64_t description_setting(const struct description *description, enum cssim_kind kind,
                             const char *name);

/* Without a generator, timestamps count bus cycles. */
uint64_t description_timestamp_hertz(const struct description *description);

/* The index of a CPU's trace unit, or of its TRBE. -1 if it has none. */
int description_source_of(const struct description *description, size_t cpu);
int description_trbe_of(const struct description *description, size_t cpu);

/* The index of the CATU behind an ETR, or -1. */
int description_catu_of(const struct description *description, size_t etr);

/* The link on a node's first output, or NULL. */
struct cssim_link_config *description_link_from(const struct description *description, size_t node);

/* The link into one of a node's ports, or NULL; and its first input that has none. */
struct cssim_link_config *description_link_to(const struct description *description, size_t node,
                                              unsigned port);
unsigned description_free_input(const struct description *description, size_t node);

/* A CPU's trace unit. */
bool node_is_source(const struct cssim_node_config *node);
/* A PTM or an ETMv3, which traces only AArch32. */
bool node_is_armv7(const struct cssim_node_config *node);
bool node_is_sink(const struct cssim_node_config *node);
/* For a vendor's block that is not modelled. */
bool node_is_stand_in(const struct cssim_node_config *node);
bool node_has_cpu(const struct cssim_node_config *node);
/* Whether Linux has a driver for it. */
bool node_has_driver(const struct cssim_node_config *node);

#endif
