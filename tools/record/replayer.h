/* Sends the flow of an earlier recording through a platform again. */
#ifndef CSSIM_REPLAYER_H
#define CSSIM_REPLAYER_H

#include "record/recording.h"

struct replayer;

/* What `changes` leaves NULL, its platform too, is as in the earlier run. */
struct replayer *replayer_new(const char *path, const struct trace_request *changes,
                              GError **error);
void replayer_free(struct replayer *replayer);
DEFINE_AUTO(replayer)

const struct description *replayer_description(const struct replayer *replayer);
bool replayer_run(struct replayer *replayer, GError **error);

/* All of the above. */
bool replay_run(const char *path, const struct trace_request *changes, GError **error);

#endif
