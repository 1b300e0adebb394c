/*
 * Writes the captured bytes to the snapshot and to perf.data. The first buffer, which is all that a
 * single thread uses, is written off the models' thread.
 */
#ifndef CSSIM_TRACE_FILES_H
#define CSSIM_TRACE_FILES_H

#include "formats/perf_writer.h"
#include "support/background_writer.h"

struct trace_files;

struct trace_file {
    struct trace_files *files;
    struct trace_source first_source;
    FILE *file;
    uint64_t size;
    uint64_t fragment_start;
    struct perf_queue *queue; /* NULL without a perf.data */
    /* For whichever thread writes: the ends of the fragments that it has yet to pad. */
    GAsyncQueue *ends;
    uint64_t written;
};

struct trace_files {
    const struct run_directory *run;
    struct perf_writer *perf;
    GPtrArray *buffers; /* struct trace_file */
    struct background_writer *background;
    GError *failure;
};

/* Takes over `perf`, which is NULL to write only the snapshot. */
struct trace_files *trace_files_new(const struct run_directory *run, struct perf_writer *perf);

/* Begins the buffer that a source writes to. */
struct trace_file *trace_files_add(struct trace_files *files, const struct trace_source *source,
                                   GError **error);
void trace_file_append(struct trace_file *file, const void *data, size_t size);

/* Makes an AUX record of the bytes since the last one. */
void trace_file_end_fragment(struct trace_file *file, bool truncated);

/* False once a write has failed. */
bool trace_files_check(struct trace_files *files, GError **error);
bool trace_files_finish(struct trace_files *files, GError **error);
void trace_files_free(struct trace_files *files);

#endif
