#include "checker/register_text.h"

#include <inttypes.h>
#include <string.h>

bool register_next_field(const char **fields, struct register_field *field)
{
    if (!*fields || !**fields) {
        return false;
    }
    char *end = strchr(*fields, ':');
    int name_length = (int)(end - *fields);
    uint64_t high = g_ascii_strtoull(end + 1, &end, 10);
    uint64_t low = *end == '-' ? g_ascii_strtoull(end + 1, &end, 10) : high;

    *field = (struct register_field){*fields, name_length, (unsigned)low,
                                     UINT64_MAX >> (63 - (high - low)) << low};
    *fields = *end ? end + 1 : end;
    return true;
}

void register_append_name(GString *text, enum cssim_kind kind, unsigned offset)
{
    struct cssim_register_name name;

    if (!cssim_register_describe(kind, offset, &name)) {
        g_string_append_printf(text, "reserved[0x%03x]", offset);
        return;
    }
    g_string_append(text, name.name);
    if (name.index >= 0) {
        g_string_append_printf(text, "%d", name.index);
    }
    g_string_append(text, name.is_upper_half ? "[63:32]" : "");
}

void register_append_value(GString *text, enum cssim_kind kind, unsigned offset, uint64_t value)
{
    struct cssim_register_name name = {0};

    cssim_register_describe(kind, offset, &name);
    register_append_name(text, kind, offset);
    g_string_append_printf(text, " 0x%" PRIx64, value);
    for (struct register_field field; register_next_field(&name.fields, &field);) {
        uint64_t part = ((name.is_upper_half ? value << 32 : value) & field.mask) >> field.low;
        if (part != 0) {
            g_string_append_printf(text, part < 10 ? " %.*s=%" PRIu64 : " %.*s=0x%" PRIx64,
                                   field.name_length, field.name, part);
        }
    }
}
