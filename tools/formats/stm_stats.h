/* What a run says about its STMs beyond their counters. */
#ifndef CSSIM_STM_STATS_H
#define CSSIM_STM_STATS_H

#include "formats/stats.h"

/* On writes that were dropped, split or unaligned: an array of text. */
GPtrArray *stm_stats_warnings(const struct description *description,
                              const struct cssim_platform *platform);

/* Adds those as notes, and to each STM its `masters`. */
void stm_stats_add(json_object *stats, const struct description *description,
                   const struct cssim_platform *platform);

bool stm_stats_has_drops(json_object *stats);

#endif
