/*
 * Writes perf.data for one process, with a queue for each buffer, which perf decodes in order. With
 * frames alone it is what `perf record --per-thread` writes. Raw trace needs a queue for each CPU.
 * perf restarts its decoder at each AUX record, so each begins with a sync.
 */
#ifndef CSSIM_PERF_WRITER_H
#define CSSIM_PERF_WRITER_H

#include "formats/snapshot.h"

struct perf_writer;
struct perf_queue;

/* `sources` holds a struct trace_source for each CPU that may run. */
struct perf_writer *perf_writer_new(const struct run_directory *run, const GArray *sources,
                                    uint32_t pid, const char *command, GError **error);

/* The queue of a source's buffer, which the writer owns. The first must be the first source's. */
struct perf_queue *perf_writer_add_queue(struct perf_writer *writer,
                                         const struct trace_source *source, GError **error);

/* These two may run on another thread than all the rest, until perf_writer_finish. */
bool perf_queue_write(struct perf_queue *queue, const void *data, size_t size, GError **error);
bool perf_queue_pad(struct perf_queue *queue, GError **error);

/* Makes an AUX record of the queue's next `size` bytes of trace, and of the padding after them. */
void perf_queue_record(struct perf_queue *queue, uint64_t size, bool truncated);

void perf_writer_thread(struct perf_writer *writer, uint32_t tid);

/* `path` is NULL for memory that no file backs. `build_id` may be NULL. */
void perf_writer_mapping(struct perf_writer *writer, uint64_t address, uint64_t size,
                         uint64_t file_offset, const char *path, GBytes *build_id);

bool perf_writer_finish(struct perf_writer *writer, GError **error);
void perf_writer_free(struct perf_writer *writer);

#endif
