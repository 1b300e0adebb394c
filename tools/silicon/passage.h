/* Sends the packets of a snapshot through a platform, from its trace units to its sinks. */
#ifndef CSSIM_PASSAGE_H
#define CSSIM_PASSAGE_H

#include "record/recording.h"

/* Builds the platform of a request, and writes to `run` from then on. */
struct recording *passage_begin(const struct trace_request *request, GError **error);

/* Gives a source the platform's unit `index`: its name, IDs and sink. The options stay. */
bool passage_adopt(struct recording *passage, size_t index, struct trace_source *source,
                   GError **error);

/*
 * Writes the sinks' buffers and perf.data in place of the snapshot's own traces, and returns the
 * stats of the run.
 */
json_object *passage_send(struct recording *passage, struct snapshot *snapshot, GError **error);

#endif
