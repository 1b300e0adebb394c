/* The code that the program ran, and the files that it came from. */
#ifndef CSSIM_CODE_MAP_H
#define CSSIM_CODE_MAP_H

#include "cssim/flow.h"
#include "formats/code_image.h"
#include "formats/perf_writer.h"

struct code_map {
    GArray *blocks; /* struct cssim_block, by number */
    struct code_image *image;
    GHashTable *mappings; /* by address, size, offset and path */
    uint64_t mappings_seen;
    uint64_t changed_blocks;
    uint64_t first_changed_address;
};

struct code_map *code_map_new(void);
void code_map_free(struct code_map *map);

void code_map_add_block(struct code_map *map, uint64_t address, const void *code, size_t size);

/* `path` is empty for memory that no file backs. */
void code_map_add_mapping(struct code_map *map, uint64_t address, uint64_t size,
                          uint64_t file_offset, const char *path);

/*
 * Writes the symbols, and the mappings for perf. Adds to `notes` (of strings) where perf or the
 * snapshot cannot give the code as it ran.
 */
bool code_map_finish(const struct code_map *map, const struct run_directory *run,
                     struct perf_writer *perf, GPtrArray *notes, GError **error);

#endif
