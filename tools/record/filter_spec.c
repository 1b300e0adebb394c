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

static bool find_symbol(const struct elf_file *file, const char *path, bool is_variable,
                        const char *name, struct elf_symbol *found, GError **error)
{
    g_autoptr(GArray) symbols = is_variable ? elf_file_variables(file) : elf_file_functions(file);
    const char *kind = is_variable ? "variable" : "function";

    found->name = NULL;
    for (guint i = 0; i < symbols->len; i++) {
        const struct elf_symbol *symbol = &g_array_index(symbols, struct elf_symbol, i);
        if (strcmp(symbol->name, name) != 0) {
            continue;
        }
        if (found->name && found->file_offset != symbol->file_offset) {
            return is_variable
                       ? fail(error,
                              "%s has several variables named %s; give an address and a size", path,
                              name)
                       : fail(error,
                              "%s has several functions named %s, at file offsets "
                              "0x%" G_GINT64_MODIFIER "x and 0x%" G_GINT64_MODIFIER
                              "x; give an offset and a size",
                              path, name, found->file_offset, symbol->file_offset);
        }
        *found = *symbol;
    }
    return found->name || fail(error, "%s has no %s named %s; for one in a library add '@ LIBRARY'",
                               path, kind, name);
}

static bool resolve(const char *path, struct filter_spec *filter, GError **error)
{
    return (filter->path = realpath(path, NULL)) ||
           fail(error, "cannot find %s; give the file's path on this machine", path);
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
        if (!find_symbol(file, filter->path, false, from, &symbol, error)) {
            return false;
        }
        filter->file_offset = symbol.file_offset;
        filter->size = symbol.size;
    }
    if (size && *size && !settings_parse(CSSIM_UNIT_NUMBER, size, &filter->size)) {
        if (!find_symbol(file, filter->path, false, size, &symbol, error)) {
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
    struct filter_spec filter = {CSSIM_FW_FILTER_RANGE};
    if (!resolve(path, &filter, error)) {
        return false;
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

static bool find_variable(struct filter_spec *range, const char *name, const char *path,
                          GError **error)
{
    AUTO(elf_file) file = resolve(path, range, error) ? elf_file_open(range->path, error) : NULL;
    struct elf_symbol symbol;

    if (!file || !find_symbol(file, range->path, true, name, &symbol, error)) {
        return false;
    }
    range->file_offset = symbol.file_offset;
    range->size = symbol.size;
    return true;
}

static bool parse_data(struct filter_spec *range, const char *text, const char *program,
                       GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^\\s*([^\\s/@]+)\\s*(?:/\\s*)?([^\\s@]*)\\s*(?:@\\s*|$)(.*?)\\s*$", text, G_REGEX_RAW, 0);

    if (g_strv_length(parts) < 4) {
        return fail(error, "write it as 'SYMBOL [/ SIZE] [@ FILE]' or 'ADDRESS / SIZE'");
    }
    if (!settings_parse(CSSIM_UNIT_NUMBER, parts[1], &range->file_offset)) {
        if (!find_variable(range, parts[1], *parts[3] ? parts[3] : program, error)) {
            return false;
        }
    } else if (*parts[3] || range->file_offset > UINT32_MAX) {
        return fail(error, "a number is a 32-bit address in the running program, in no file");
    } else {
        range->path = g_strdup("");
    }
    return ((!*parts[2] || settings_parse(CSSIM_UNIT_NUMBER, parts[2], &range->size)) &&
            range->size > 0 && range->size <= UINT32_MAX) ||
           fail(error, "add '/ SIZE', with a number of bytes from 1 to below 4G");
}

GArray *filter_spec_parse_data(const char *text, const char *program, GError **error)
{
    g_autoptr(GArray) ranges = filter_spec_parse(NULL, NULL, NULL);

    if (text) {
        g_array_append_vals(ranges, &(struct filter_spec){CSSIM_FW_FILTER_RANGE}, 1);
        if (!parse_data(&g_array_index(ranges, struct filter_spec, 0), text, program, error)) {
            g_prefix_error(error, "--data-range '%s': ", text);
            return NULL;
        }
    }
    return g_steal_pointer(&ranges);
}
