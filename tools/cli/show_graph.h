#ifndef CSSIM_SHOW_GRAPH_H
#define CSSIM_SHOW_GRAPH_H

#include "tree/description.h"

/* Prints a platform in Graphviz's language. */
void show_graph(const struct description *description);

/* What a node is, such as "ETMv4 of cpu0 at 0xc100000". */
char *show_caption(const struct description *description, size_t index);

/* The triggers on one side of a CTI that lead to a node, such as "4 5". Empty if none does. */
char *show_triggers(const struct cssim_node_config *cti, bool is_output, size_t node);

#endif
