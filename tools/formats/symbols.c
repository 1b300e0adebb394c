#include "formats/symbols.h"

#include <inttypes.h>

void symbols_append(GString *text, uint64_t address, uint64_t size, const char *name)
{
    g_autofree char *escaped = g_strescape(name, NULL);
    g_string_append_printf(text, "%" PRIx64 " %" PRIx64 " %s\n", address, size, escaped);
}

char *symbols_describe(GBytes *text, uint64_t address)
{
    g_autofree char *copy = g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
    g_auto(GStrv) lines = g_strsplit(copy ? copy : "", "\n", -1);
    const char *best_name = NULL;
    uint64_t best_size = UINT64_MAX;
    uint64_t best_offset = 0;

    for (char **line = lines; *line; line++) {
        char *rest = *line;
        uint64_t offset = address - g_ascii_strtoull(rest, &rest, 16);
        uint64_t size = g_ascii_strtoull(rest, &rest, 16);
        if (offset < size && size <= best_size && *rest == ' ') {
            best_name = rest + 1;
            best_size = size;
            best_offset = offset;
        }
    }
    return best_name ? g_strdup_printf("0x%" PRIx64 " (%s+0x%" PRIx64 ")", address, best_name,
                                       best_offset)
                     : g_strdup_printf("0x%" PRIx64 " (no symbol)", address);
}
