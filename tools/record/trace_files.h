/* Writes the captured bytes to the snapshot and to perf.data, off the models' thread. */
#ifndef CSSIM_TRACE_FILES_H
#define CSSIM_TRACE_FILES_H

#include "formats/perf_writer.h"
#include "support/background_writer.h"

struct trace_files {
    const struct run_directory *run;
    struct perf_writer *perf;
    FILE *snapshot_trace;
    struct background_writer *background;
    uint64_t size;
    uint64_t fragment_start;
};

/* Takes over `perf`. */
struct trace_files *trace_files_new(const struct run_directory *run, struct perf_writer *perf,
                                    GError **error);
void trace_files_append(struct trace_files *files, const void *data, size_t size);

/* Makes an AUX record of the bytes since the last one. */
void trace_files_end_fragment(struct trace_files *files, bool truncated);
bool trace_files_finish(struct trace_files *files, GError **error);
void trace_files_free(struct trace_files *files);

#endif
