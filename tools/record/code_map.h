/* The files that the program's code came from. */
#ifndef CSSIM_CODE_MAP_H
#define CSSIM_CODE_MAP_H

#include "formats/perf_writer.h"
#include "formats/stats.h"
#include "machine/machine.h"

struct code_map {
    const struct machine *machine;
    GHashTable *mappings; /* by address, size, offset and path */
    uint64_t mappings_seen;
    json_object *earlier_stats; /* NULL unless it is a replay's */
    GHashTable *earlier_ids;    /* from perf_read_build_ids, or NULL */
};

struct code_map *code_map_new(const struct machine *machine);
void code_map_free(struct code_map *map);

/*
 * For a replay. A run may come from anyone, so the files that it names are not opened: what it has
 * said about them is repeated. `stats` is borrowed.
 */
void code_map_follow_run(struct code_map *map, const char *path, json_object *stats);

/* `path` is empty for memory that no file backs. */
void code_map_add_mapping(struct code_map *map, uint64_t address, uint64_t size,
                          uint64_t file_offset, const char *path);

/*
 * Gives perf the mappings, and returns the text of flow/symbols, or NULL for a replay. Adds to
 * `notes` (of strings) where perf or the snapshot cannot give the code as it ran.
 */
char *code_map_finish(const struct code_map *map, struct perf_writer *perf, GPtrArray *notes);

#endif
