/* What became of the injected faults. */
#ifndef CSSIM_FAULT_STATS_H
#define CSSIM_FAULT_STATS_H

#include "formats/stats.h"

/* A line for each fault. */
GPtrArray *fault_stats_lines(const struct cssim_platform *platform);
/* For a run that ends with no summary. */
void fault_stats_say(const struct cssim_platform *platform);
bool fault_stats_had_effect(const struct cssim_platform *platform);

/* Adds the list `faults`, if there are any, and their lines as notes. */
void fault_stats_add(json_object *stats, const struct cssim_platform *platform);
/* The texts of those in a run that had an effect, or NULL. `kind` is NULL for any. */
char *fault_stats_effective(json_object *stats, const char *kind);

#endif
