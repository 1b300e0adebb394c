/* Chooses a sink for each trace unit, and opens the links on the way to it. */
#ifndef CSSIM_ROUTE_H
#define CSSIM_ROUTE_H

#include "machine/machine.h"

struct route {
    /* For each node, the link on which its trace goes toward its sink, or -1. */
    int next_link[CSSIM_MAX_NODES];
    /* The trace units that have a way to a sink, in the order of their CPUs, and those sinks. */
    size_t sources[CSSIM_MAX_NODES];
    size_t sinks[CSSIM_MAX_NODES];
    size_t source_count;
};

/*
 * With an empty `sink_name` a CPU uses its TRBE, as under Linux. The rest share an ETR if there is
 * one, and the sink that most of them reach.
 */
bool route_find(const struct description *description, const char *sink_name, struct route *route,
                GError **error);
bool route_open(const struct route *route, const struct machine *machine, GError **error);

#endif
