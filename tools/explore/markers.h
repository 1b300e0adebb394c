/* Finds the markers of --markers START,END: in a trial if they are addresses, or in a boot's flow.
 */
#ifndef CSSIM_EXPLORE_MARKERS_H
#define CSSIM_EXPLORE_MARKERS_H

#include "explore/pairs.h"
#include "explore/trial.h"

struct markers;

struct markers *markers_new(const struct study *study, const char *text, GError **error);
void markers_free(struct markers *markers);
DEFINE_AUTO(markers)

bool markers_are_channels(const struct markers *markers);

/* These give what pairs_describe does. The first runs the trial. */
json_object *markers_measure(const struct markers *markers, struct trial *trial, GError **error);
json_object *markers_measure_channels(const struct markers *markers);

#endif
