/*
 * Writes perf.data for one process, with a queue for each buffer, which perf decodes in order. With
 * frames alone it is what `perf record --per-thread` writes. Raw trace needs a queue for each CPU.
 * perf restarts its decoder at each AUX record, so each begins with a sync.
 */
#ifndef CSSIM_PERF_WRITER_H
#define CSSIM_PERF_WRITER_H

#include "formats/snapshot.h"

struct perf_writer;

/* `sources` holds a struct trace_source for each CPU that may run. */
struct perf_writer *perf_writer_new(const struct run_directory *run, const GArray *sources,
                                    uint32_t pid, const char *command, GError **error);

/* Adds to the first source's queue. May run on another thread than the three that follow it. */
bool perf_writer_trace(struct perf_writer *writer, const void *data, size_t size, GError **error);

void perf_writer_aux(struct perf_writer *writer, const struct trace_source *source, uint64_t offset,
                     uint64_t size, bool truncated);
void perf_writer_thread(struct perf_writer *writer, uint32_t tid);

/* `path` is NULL for memory that no file backs. `build_id` may be NULL. */
void perf_writer_mapping(struct perf_writer *writer, uint64_t address, uint64_t size,
                         uint64_t file_offset, const char *path, GBytes *build_id);

/* Copies a whole buffer into a queue of its own, once the first queue is complete. */
bool perf_writer_add_queue(struct perf_writer *writer, const struct trace_source *source,
                           FILE *buffer, uint64_t size, GError **error);
bool perf_writer_finish(struct perf_writer *writer, GError **error);
void perf_writer_free(struct perf_writer *writer);

#endif
