/* Bandwidth, loss and FIFO levels over a trial, in a number of steps that its length cannot raise.
 */
#ifndef CSSIM_EXPLORE_TIMELINE_H
#define CSSIM_EXPLORE_TIMELINE_H

#include "explore/json.h"
#include "explore/trial.h"

struct timeline;

struct timeline *timeline_new(const struct trial *trial);
void timeline_free(struct timeline *timeline);
DEFINE_AUTO(timeline)

/* Returns the cycle by which it wants the next call. */
uint64_t timeline_sample(struct timeline *timeline);

/* `step_us`, and the lists `bandwidth`, `lost` and `levels`, of series with `name` and `values`. */
json_object *timeline_finish(struct timeline *timeline);

#endif
