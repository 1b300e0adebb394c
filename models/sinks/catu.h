#ifndef CSSIM_CATU_H
#define CSSIM_CATU_H

#include "core/node.h"

/* Memory as an ETR sees it: through its CATU, if it has one. */
struct cssim_memory cssim_catu_memory_for(const struct node *etr);

#endif
