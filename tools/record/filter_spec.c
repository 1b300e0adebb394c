#include "record/filter_spec.h"

#include "formats/elf_file.h"
#include "tree/settings.h"

#include <string.h>

static const char pattern[] =
    "\\G[\\s,]*(?<type>filter|start|stop)\\s+(?<from>[^\\s,/@]+)"
    "(?:\\s*/\\s*(?<size>[^\\s,@]+))?"
    "(?:\\s*@\\s*(?<file>[^,]+?)(?=,|\\s+(?:filter|start|stop)\\s|\\s*$))?"
    "[\\s,]*";

static void clear_filter(void *filter)
{
    g_free(((struct filter_spec *)filter)->path);
}

static bool find_function(const struct elf_file *file, const char *path, const char *name,
                          struct elf_symbol *found, GError **error)
{
    g_autoptr(GArray) functions = elf_file_functions(file);

    found->name = NULL;
    for (guint i = 0; i < functions->len; i++) {
        const struct elf_symbol *function = &g_array_index(functions, struct elf_symbol, i);
        if (strcmp(function->name, name) != 0) {
            continue;
        }
        if (found->name && found->file_offset != function->file_offset) {
            return fail(error,
                        "%s has several functions named %s, at file offsets 0x%" G_GINT64_MODIFIER
                        "x and 0x%" G_GINT64_MODIFIER "x; give an offset and a size",
                        path, name, found->file_offset, function->file_offset);
        }
        *found = *function;
    }
    return found->name ||
           fail(error, "%s has no function named %s; for one in a library add '@ LIBRARY'", path,
                name);
}

static bool find_place(struct filter_spec *filter, const char *from, const char *size,
                       GError **error)
{
    AUTO(elf_file) file = elf_file_open(filter->path, error);
    struct elf_symbol symbol;

    if (!file) {
        return false;
    }
    if (strcmp(from, "*") == 0) {
        filter->size = g_mapped_file_get_length(file->mapped);
    } else if (!settings_parse(CSSIM_UNIT_NUMBER, from, &filter->file_offset)) {
        if (!find_function(file, filter->path, from, &symbol, error)) {
            return false;
        }
        filter->file_offset = symbol.file_offset;
        filter->size = symbol.size;
    }
    if (size && *size && !settings_parse(CSSIM_UNIT_NUMBER, size, &filter->size)) {
        if (!find_function(file, filter->path, size, &symbol, error)) {
            return false;
        }
        filter->size =
            MAX(symbol.file_offset + symbol.size, filter->file_offset) - filter->file_offset;
    }
    if (filter->file_offset >= g_mapped_file_get_length(file->mapped)) {
        return fail(error, "%s is past the end of %s; a number is an offset into the file", from,
                    filter->path);
    }
    return filter->type != CSSIM_FW_FILTER_RANGE || filter->size > 0 ||
           fail(error, "the range is empty; write it as 'filter START / SIZE'");
}

static bool add_filter(GArray *filters, const GMatchInfo *match, const char *program,
                       GError **error)
{
    g_autofree char *type = g_match_info_fetch_named(match, "type");
    g_autofree char *from = g_match_info_fetch_named(match, "from");
    g_autofree char *size = g_match_info_fetch_named(match, "size");
    g_autofree char *file = g_match_info_fetch_named(match, "file");
    const char *path = file && *file ? file : program;

    if (filters->len == CSSIM_FW_MAX_FILTERS) {
        return fail(error, "the trace unit has comparators for %d filters", CSSIM_FW_MAX_FILTERS);
    }
    struct filter_spec filter = {CSSIM_FW_FILTER_RANGE, realpath(path, NULL)};
    if (!filter.path) {
        return fail(error, "cannot find %s; give the file's path on this machine", path);
    }
    if (strcmp(type, "filter") != 0) {
        filter.type = strcmp(type, "start") == 0 ? CSSIM_FW_FILTER_START : CSSIM_FW_FILTER_STOP;
    }
    bool found = find_place(&filter, from, size, error);
    g_array_append_val(filters, filter);
    return found;
}

static bool parse_filters(GArray *filters, const char *text, const char *program, GError **error)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    int done = 0;

    do {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match_full(regex, text, -1, done, 0, &match, NULL)) {
            return fail(error, "write each as 'filter|start|stop SYMBOL|OFFSET [/ SIZE] [@ FILE]'");
        }
        if (!add_filter(filters, match, program, error)) {
            return false;
        }
        g_match_info_fetch_pos(match, 0, NULL, &done);
    } while (text[done]);
    return true;
}

GArray *filter_spec_parse(char *const *texts, const char *program, GError **error)
{
    g_autoptr(GArray) filters = g_array_new(false, false, sizeof(struct filter_spec));

    g_array_set_clear_func(filters, clear_filter);
    for (; texts && *texts; texts++) {
        if (!parse_filters(filters, *texts, program, error)) {
            g_prefix_error(error, "--filter '%s': ", *texts);
            return NULL;
        }
    }
    return g_steal_pointer(&filters);
}
