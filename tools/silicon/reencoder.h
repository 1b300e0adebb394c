/* Decodes a snapshot from hardware to elements, and encodes those again as our trace units would.
 */
#ifndef CSSIM_REENCODER_H
#define CSSIM_REENCODER_H

#include "record/recording.h"

/*
 * Writes a run directory, and prints the share of each source's packets that came out the same.
 * With no platform in the request, each source keeps its own registers.
 */
bool reencode_snapshot(const char *path, const struct trace_request *request,
                       bool *has_same_elements, GError **error);

#endif
