#include "boot/register_log.h"

#include <inttypes.h>
#include <string.h>

/* The fields that are not zero. */
static void add_fields(GString *line, const char *fields, uint64_t value)
{
    for (const char *next = fields; next && *next;) {
        char *end = strchr(next, ':');
        int name_length = (int)(end - next);
        uint64_t high = g_ascii_strtoull(end + 1, &end, 10);
        uint64_t low = *end == '-' ? g_ascii_strtoull(end + 1, &end, 10) : high;
        uint64_t field = value >> low & UINT64_MAX >> (63 - (high - low));

        if (field != 0) {
            g_string_append_printf(line, field < 10 ? " %.*s=%" PRIu64 : " %.*s=0x%" PRIx64,
                                   name_length, next, field);
        }
        next = *end ? end + 1 : end;
    }
}

static void add_register(GString *line, enum cssim_kind kind, const struct logged_access *access)
{
    struct cssim_register_name name = {.index = -1};

    if (cssim_register_describe(kind, access->offset, &name)) {
        g_string_append(line, name.name);
    } else {
        g_string_append_printf(line, "reserved[0x%03x]", access->offset);
    }
    if (name.index >= 0) {
        g_string_append_printf(line, "%d", name.index);
    }
    g_string_append_printf(line, "%s 0x%" PRIx64, name.is_upper_half ? "[63:32]" : "",
                           access->value);
    add_fields(line, name.fields, name.is_upper_half ? access->value << 32 : access->value);
}

bool register_log_write(FILE *file, GBytes *accesses, const struct description *description,
                        const struct report *report)
{
    const struct logged_access *first = g_bytes_get_data(accesses, NULL);
    g_autoptr(GString) line = g_string_new(NULL);

    for (size_t i = 0; i < g_bytes_get_size(accesses) / sizeof(*first); i++) {
        const struct logged_access *access = &first[i];
        const struct cssim_node_config *node = description_node(description, access->node);

        g_string_printf(line, "%12" PRIu64 " cpu%u %s %s.", access->cycle, access->cpu,
                        access->is_write ? "write" : "read ", node->name);
        add_register(line, node->kind, access);
        g_string_append(line, access->was_ignored ? " (ignored) by " : " by ");
        if (access->pc == 0) {
            g_string_append(line, "gdb");
        } else {
            report_name_address(report, access->pc, line);
        }
        if (fprintf(file, "%s\n", line->str) < 0) {
            return false;
        }
    }
    return fflush(file) == 0;
}
