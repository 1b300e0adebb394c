/* Sends the flow of an earlier recording through a platform again. */
#ifndef CSSIM_REPLAYER_H
#define CSSIM_REPLAYER_H

#include "record/recording.h"

/* What `changes` leaves NULL, its platform too, is as in the earlier run. */
bool replay_run(const char *path, const struct trace_request *changes, GError **error);

#endif
