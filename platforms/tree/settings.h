/* Settings as people write them. */
#ifndef CSSIM_TREE_SETTINGS_H
#define CSSIM_TREE_SETTINGS_H

#include "tree/description.h"

/* Reads a value such as 64, 0x40, 4K, 1.5GHz or on. False if it is none, or too large. */
bool settings_parse(enum cssim_unit unit, const char *text, uint64_t *value);
char *settings_format(const struct cssim_setting *setting, uint64_t value);

/* The index of a node's setting, whose name may have a `cssim,` or `arm,` in front. -1 if none. */
int settings_find(const struct cssim_node_config *node, const char *property, GError **error);
bool settings_set_text(struct cssim_node_config *node, int index, const char *text, GError **error);

/* Applies NODE.PROPERTY=VALUE. NODE may hold * and ?. */
bool settings_apply(struct description *description, const char *assignment, GError **error);

/* The same for each --set. `assignments` may be NULL. */
bool settings_apply_all(struct description *description, char *const *assignments, GError **error);

#endif
