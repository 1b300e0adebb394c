/* Chooses a sink, and opens the links on the way to it. */
#ifndef CSSIM_ROUTE_H
#define CSSIM_ROUTE_H

#include "record/machine.h"

struct route {
    size_t sink;
    /* For each node, the link on which its trace goes toward the sink, or -1. */
    int next_link[CSSIM_MAX_NODES];
    /* The trace units that have a way there, in the order of their CPUs. */
    size_t sources[CSSIM_MAX_NODES];
    size_t source_count;
};

/* With an empty `sink_name`: an ETR if there is one, and the sink that most CPUs reach. */
bool route_find(const struct description *description, const char *sink_name, struct route *route,
                GError **error);
bool route_open(const struct route *route, const struct machine *machine, GError **error);

#endif
