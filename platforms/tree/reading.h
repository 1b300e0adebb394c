/* Reads properties of a flattened tree. A place in it is libfdt's offset of a node. */
#ifndef CSSIM_TREE_READING_H
#define CSSIM_TREE_READING_H

#include "support/error.h"
#include "tree/index.h"

#include <libfdt.h>

char *tree_path(const void *tree, int offset);

/* Puts the path of a place in front of the error, and is false. */
bool tree_blame(const void *tree, int offset, GError **error);

/* The first string of a property, or NULL. */
const char *tree_string(const void *tree, int offset, const char *property);
uint64_t tree_cells(const fdt32_t *cells, int count);

/* The place that a property of one phandle names, or a negative number. */
int tree_follow(const struct tree_index *index, int offset, const char *property);

bool tree_is_disabled(const void *tree, int offset);

/* The device that an endpoint under in-ports or out-ports belongs to, or a negative number. */
int tree_device_of(const struct tree_index *index, int endpoint);

/* The places of the endpoints on one side of a device: an array of int. */
GArray *tree_endpoints(const void *tree, int device, bool is_output);

struct tree_range {
    uint64_t base; /* as the CPU sees it */
    uint64_t size;
};

/* An entry of a node's `reg`. False if it has none. */
bool tree_read_range(const struct tree_index *index, int offset, int entry,
                     struct tree_range *range);

#endif
