#include "record/code_map.h"

#include "formats/elf_file.h"
#include "formats/perf_reader.h"
#include "formats/symbols.h"

#include <inttypes.h>
#include <string.h>

/* How each note about the files begins. */
#define ABOUT_FILES "perf "

struct mapping {
    uint64_t address;
    uint64_t size;
    uint64_t file_offset;
    uint64_t order; /* of its last use */
    struct elf_file *file;
    char path[];
};

struct tally {
    uint64_t bytes;
    uint64_t first_address;
};

static void free_mapping(void *data)
{
    struct mapping *mapping = data;

    g_clear_pointer(&mapping->file, elf_file_free);
    g_free(mapping);
}

struct code_map *code_map_new(const struct machine *machine)
{
    struct code_map *map = g_new0(struct code_map, 1);

    map->machine = machine;
    map->mappings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_mapping);
    return map;
}

void code_map_free(struct code_map *map)
{
    g_hash_table_unref(map->mappings);
    g_clear_pointer(&map->earlier_ids, g_hash_table_unref);
    g_free(map);
}

void code_map_follow_run(struct code_map *map, const char *path, json_object *stats)
{
    g_autoptr(GBytes) perf_data = run_directory_read(path, RUN_PERF_DATA, NULL);

    map->earlier_stats = stats;
    map->earlier_ids = perf_data ? perf_read_build_ids(perf_data) : NULL;
}

void code_map_add_mapping(struct code_map *map, uint64_t address, uint64_t size,
                          uint64_t file_offset, const char *path)
{
    struct mapping *mapping = g_malloc(sizeof(*mapping) + strlen(path) + 1);

    *mapping = (struct mapping){address, size, file_offset, map->mappings_seen++};
    memcpy(mapping->path, path, strlen(path) + 1);
    g_hash_table_replace(
        map->mappings,
        g_strdup_printf("%" PRIx64 " %" PRIx64 " %" PRIx64 " %s", address, size, file_offset, path),
        mapping);
}

static int by_order(const void *a, const void *b)
{
    return ((const struct mapping *)a)->order > ((const struct mapping *)b)->order ? 1 : -1;
}

static void list_symbols(const struct code_map *map, const struct mapping *mapping, GString *text)
{
    g_autofree char *name = g_path_get_basename(mapping->path);
    g_autoptr(GArray) functions = elf_file_functions(mapping->file);

    symbols_append(text, mapping->address - mapping->file_offset,
                   mapping->size + mapping->file_offset, name);
    for (guint i = 0; i < functions->len; i++) {
        const struct elf_symbol *function = &g_array_index(functions, struct elf_symbol, i);
        uint64_t inside = function->file_offset - mapping->file_offset;
        if (inside < mapping->size &&
            code_image_has_code(map->machine->code, mapping->address + inside, function->size)) {
            symbols_append(text, mapping->address + inside, function->size, function->name);
        }
    }
}

/* The page as perf will find it: in the last file mapped there. NULL if there is none. */
static const uint8_t *page_in_file(const struct mapping *mapping, uint64_t address, size_t *size)
{
    uint64_t offset = address - mapping->address + mapping->file_offset;
    size_t length = mapping->file ? g_mapped_file_get_length(mapping->file->mapped) : 0;

    if (offset >= length) {
        return NULL;
    }
    *size = MIN(length - offset, CODE_PAGE_BYTES);
    return (const uint8_t *)g_mapped_file_get_contents(mapping->file->mapped) + offset;
}

static void compare_page(const struct code_page *page, const struct mapping *mapping,
                         struct tally *in_no_file, struct tally *different)
{
    size_t size = 0;
    const uint8_t *file = mapping ? page_in_file(mapping, page->address, &size) : NULL;

    for (size_t at = 0; at < CODE_PAGE_BYTES; at += sizeof(uint16_t)) {
        bool in_file = at + sizeof(uint16_t) <= size;
        struct tally *tally = in_file ? different : in_no_file;
        if (code_page_has_code(page, at) &&
            (!in_file || memcmp(page->bytes + at, file + at, sizeof(uint16_t)) != 0)) {
            tally->first_address = tally->bytes ? tally->first_address : page->address + at;
            tally->bytes += sizeof(uint16_t);
        }
    }
}

static void note_changes(const struct machine *machine, GPtrArray *notes)
{
    if (machine->changed_blocks) {
        g_ptr_array_add(notes,
                        g_strdup_printf("code changed at addresses already traced (%" PRIu64
                                        " blocks, the first at 0x%" PRIx64 "): verify follows each "
                                        "version, but the snapshot and perf know only one",
                                        machine->changed_blocks, machine->first_changed_address));
    }
}

static void note_differences(const struct code_map *map, GList *mappings, GPtrArray *notes)
{
    g_autoptr(GPtrArray) pages = code_image_pages(map->machine->code);
    GList *last = g_list_last(mappings);
    struct tally in_no_file = {0};
    struct tally different = {0};

    for (guint i = 0; i < pages->len; i++) {
        const struct code_page *page = pages->pdata[i];
        GList *link = last;
        while (link && page->address - ((struct mapping *)link->data)->address >=
                           ((struct mapping *)link->data)->size) {
            link = link->prev;
        }
        compare_page(page, link ? link->data : NULL, &in_no_file, &different);
    }
    if (in_no_file.bytes) {
        g_ptr_array_add(notes,
                        g_strdup_printf(ABOUT_FILES "cannot decode %" PRIu64 " bytes of code that "
                                                    "are in no file (the first at 0x%" PRIx64 ")",
                                        in_no_file.bytes, in_no_file.first_address));
    }
    if (different.bytes) {
        g_ptr_array_add(notes,
                        g_strdup_printf(ABOUT_FILES
                                        "will misread %" PRIu64 " bytes of code that "
                                        "differ from their file (the first at 0x%" PRIx64 ")",
                                        different.bytes, different.first_address));
    }
}

static void repeat_mappings(const struct code_map *map, GList *mappings, struct perf_writer *perf,
                            GPtrArray *notes)
{
    json_object *earlier_notes = json_object_object_get(map->earlier_stats, "notes");

    for (GList *link = mappings; link; link = link->next) {
        const struct mapping *mapping = link->data;
        GBytes *id = map->earlier_ids ? g_hash_table_lookup(map->earlier_ids, mapping->path) : NULL;
        bool is_file = *mapping->path && (id || !map->earlier_ids);
        perf_writer_mapping(perf, mapping->address, mapping->size, mapping->file_offset,
                            is_file ? mapping->path : NULL, id);
    }
    for (size_t i = 0; i < stats_length(earlier_notes); i++) {
        const char *note = json_object_get_string(json_object_array_get_idx(earlier_notes, i));
        if (note && g_str_has_prefix(note, ABOUT_FILES)) {
            g_ptr_array_add(notes, g_strdup(note));
        }
    }
}

char *code_map_finish(const struct code_map *map, struct perf_writer *perf, GPtrArray *notes)
{
    g_autoptr(GList) mappings = g_list_sort(g_hash_table_get_values(map->mappings), by_order);

    note_changes(map->machine, notes);
    if (map->earlier_stats) {
        repeat_mappings(map, mappings, perf, notes);
        return NULL;
    }
    GString *symbols = g_string_new(NULL);
    for (GList *link = mappings; link; link = link->next) {
        struct mapping *mapping = link->data;
        mapping->file = *mapping->path ? elf_file_open(mapping->path, NULL) : NULL;
        g_autoptr(GBytes) build_id = mapping->file ? elf_file_build_id(mapping->file) : NULL;
        perf_writer_mapping(perf, mapping->address, mapping->size, mapping->file_offset,
                            mapping->file ? mapping->path : NULL, build_id);
        if (mapping->file) {
            list_symbols(map, mapping, symbols);
        }
    }
    note_differences(map, mappings, notes);
    return g_string_free(symbols, false);
}
