/* Platforms from device trees. It is installed if the library was built with GLib and libfdt. */
#ifndef CSSIM_TREE_H
#define CSSIM_TREE_H

#include "cssim/cssim.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct cssim_tree;

struct cssim_tree_request {
    const char *name; /* a preset, a .dts or a .dtb */
    /* If not NULL, a compiled tree to use instead. `name` is then only for messages. */
    const void *blob;
    size_t blob_size;
    unsigned cpus;               /* 0 for as many as the tree has */
    const char *const *settings; /* NODE.PROPERTY=VALUE, up to a NULL; may be NULL */
};

/* Returns NULL, with the reason, if the tree or a setting is wrong. */
struct cssim_tree *cssim_tree_load(const struct cssim_tree_request *request,
                                   struct cssim_error *error);
void cssim_tree_free(struct cssim_tree *tree);

/* Its nodes, under Linux's names, and its links. They last as long as the tree. */
struct cssim_platform_config cssim_tree_config(const struct cssim_tree *tree);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
