/* Says where trace was lost and why, from the counters of a run or a trial. */
#ifndef CSSIM_EXPLORE_DIAGNOSIS_H
#define CSSIM_EXPLORE_DIAGNOSIS_H

#include "explore/json.h"
#include "explore/trial.h"

/* The node that held back the source that suffered most; NULL if none lost trace or stalled. */
const char *diagnosis_bottleneck(json_object *stats);

/* Why one of the stats' `losses` happened. */
char *diagnosis_cause(json_object *stats, json_object *loss);

/* How the hardware was programmed, as "no stalling, and a buffer of 1M in tmc_etr0 that wraps". */
char *diagnosis_programming(const struct design *design);

/* Adds a line to a JSON list. Control characters become question marks. */
void lines_add(json_object *lines, const char *format, ...) G_GNUC_PRINTF(2, 3);
void lines_add_losses(json_object *lines, json_object *stats);
void lines_add_pairs(json_object *lines, json_object *pairs);
void lines_print(json_object *lines);

/*
 * Gives each of the first `count` gaps to `take`, with the function that ran last before it.
 * `gaps` is an array of struct gap.
 */
void gaps_locate(struct lane lane, const GArray *gaps, size_t count,
                 void (*take)(void *context, const struct gap *gap, const char *function),
                 void *context);

#endif
