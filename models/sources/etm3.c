/* The PTM and the ETMv3 as kinds of node. */
#include "sources/trace_unit.h"

const struct node_type cssim_ptm_type = {.info = {.name = "PTM"}, .size = sizeof(struct node)};
const struct node_type cssim_etm3_type = {.info = {.name = "ETMv3"}, .size = sizeof(struct node)};
