/* A user's component as a node. */
#ifndef CSSIM_CUSTOM_H
#define CSSIM_CUSTOM_H

#include "core/node.h"
#include "cssim/component.h"

/* Its `size` is what to allocate. cssim_custom_adopt then gives the node a type of its own. */
extern const struct node_type cssim_custom_type;

bool cssim_custom_check(const struct cssim_platform_config *config, struct cssim_error *error);

/* The component for a node of the configuration, or NULL. */
const struct cssim_component *cssim_custom_find(const struct cssim_platform_config *config,
                                                size_t node);
void cssim_custom_adopt(struct node *node, const struct cssim_component *component);

/* NULL for one of our own models. */
const struct cssim_component *cssim_custom_component(const struct node *node);

/* Drives combinational components again, until their wires are at rest. */
void cssim_custom_settle(struct cssim_platform *platform, uint64_t now);

#endif
