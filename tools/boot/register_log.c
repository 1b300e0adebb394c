#include "boot/register_log.h"

#include "checker/register_text.h"

#include <inttypes.h>

void register_log_name_caller(const void *report, uint64_t pc, GString *text)
{
    if (pc == 0) {
        g_string_append(text, "gdb");
    } else {
        report_name_address(report, pc, text);
    }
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
        register_append_value(line, node->kind, access->offset, access->value);
        g_string_append(line, access->was_ignored ? " (ignored) by " : " by ");
        register_log_name_caller(report, access->pc, line);
        if (fprintf(file, "%s\n", line->str) < 0) {
            return false;
        }
    }
    return fflush(file) == 0;
}
