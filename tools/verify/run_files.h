/* What a run directory holds about its trace and its flow. */
#ifndef CSSIM_VERIFY_RUN_FILES_H
#define CSSIM_VERIFY_RUN_FILES_H

#include "formats/snapshot.h"
#include "formats/stats.h"

struct run_files {
    json_object *stats;
    struct snapshot *snapshot;
    GBytes *events;
    GBytes *marks;
    GBytes *symbols;
};

struct run_files *run_files_read(const char *path, GError **error);
void run_files_free(struct run_files *run);
DEFINE_AUTO(run_files)

static inline const struct trace_source *run_source(const struct run_files *run, size_t index)
{
    return &g_array_index(run->snapshot->sources, struct trace_source, index);
}

/* A source's counters. Fails if it has none. */
json_object *run_counters(const struct run_files *run, size_t index, GError **error);
bool run_has_wrapped(const struct run_files *run, size_t index);

/* The bytes that a source has in part of its buffer, which starts at a frame. */
uint64_t source_bytes_in(const struct trace_source *source, const uint8_t *buffer, size_t size);

#endif
