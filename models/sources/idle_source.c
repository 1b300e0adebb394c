/* Stands in for a source that is not modelled. It sends nothing, and ends a flush at once. */
#include "core/node.h"

static void init(struct node *node)
{
    node->outputs[0]->signals.afready = true;
}

const struct node_type cssim_idle_source_type = {
    .info = {.name = "idle source", .outputs = 1},
    .size = sizeof(struct node),
    .init = init,
    .tick = cssim_node_rest,
    .drive = cssim_node_sleep,
};
