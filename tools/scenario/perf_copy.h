/* A perf.data with the trace of a finished snapshot. */
#ifndef CSSIM_SCENARIO_PERF_COPY_H
#define CSSIM_SCENARIO_PERF_COPY_H

#include "formats/stats.h"

/*
 * Its mappings name the snapshot's code as /snapshot/codeN.bin, for perf's --symfs. It writes
 * nothing if no CPU has trace.
 */
bool perf_copy_snapshot(const struct run_directory *run, json_object *stats, GTree *thread_ids,
                        GError **error);

#endif
