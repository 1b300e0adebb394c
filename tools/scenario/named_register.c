#include "scenario/named_register.h"

#include "checker/register_text.h"
#include "driver/access.h"

#include <string.h>

enum {
    /* Past the memory map lie the CPU's own registers. */
    OFFSETS = CSSIM_REGISTER_BYTES + 16,
    ENCODINGS = 1 << 16,
};

static bool has_name(const struct cssim_register_name *found, const char *name)
{
    size_t length = strlen(found->name);
    char index[16] = "";

    if (found->is_upper_half || g_ascii_strncasecmp(found->name, name, length) != 0) {
        return false;
    }
    if (found->index >= 0) {
        g_snprintf(index, sizeof(index), "%d", found->index);
    }
    return strcmp(name + length, index) == 0;
}

static unsigned find_offset(struct statement *s, const struct cssim_node_config *node,
                            const char *name)
{
    struct cssim_register_name found;
    g_autoptr(GString) known = NULL;

    if (g_ascii_isdigit(*name)) {
        uint64_t offset = statement_parse_number(s, name, 0, CSSIM_REGISTER_BYTES - 1);
        return offset % 4 == 0 || statement_fail(s, "an offset is a multiple of 4")
                   ? (unsigned)offset
                   : 0;
    }
    for (unsigned offset = 0; offset < OFFSETS; offset += 4) {
        if (cssim_register_describe(node->kind, offset, &found) && has_name(&found, name)) {
            return offset;
        }
    }
    known = g_string_new(NULL);
    const char *last = NULL;
    for (unsigned offset = 0; offset < OFFSETS; offset += 4) {
        if (cssim_register_describe(node->kind, offset, &found) && g_strcmp0(found.name, last)) {
            g_string_append_printf(known, " %s%s", last = found.name, found.index >= 0 ? "n" : "");
        }
    }
    g_autofree char *upper = g_ascii_strup(name, -1);
    return statement_fail(s, "%s has no register %s; it has%s", node->name, upper, known->str);
}

static void find_field(struct statement *s, const char *fields, const char *name,
                       struct named_register *named)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (struct register_field field; register_next_field(&fields, &field);) {
        g_autofree char *field_name = g_strndup(field.name, (gsize)field.name_length);
        if (g_ascii_strcasecmp(field_name, name) == 0) {
            named->shift = field.low;
            named->largest = field.mask >> field.low;
            named->is_field = true;
            return;
        }
        g_string_append_printf(known, "%s%s", known->len ? " " : "", field_name);
    }
    statement_fail(s, "that register has no field '%s'; it has %s", name,
                   known->len ? known->str : "none");
}

static bool leads_to(const struct machine *machine, unsigned encoding,
                     const struct named_register *named)
{
    struct cssim_register_place place;

    return cssim_platform_system_locate(machine->platform,
                                        description_node(machine->description, named->node)->cpu,
                                        encoding, &place) &&
           place.node == named->node && place.offset == named->offset;
}

static unsigned find_encoding(struct statement *s, const struct machine *machine,
                              const struct named_register *named)
{
    if (leads_to(machine, encoding_of(named->offset), named)) {
        return encoding_of(named->offset);
    }
    for (unsigned encoding = 1; encoding < ENCODINGS; encoding++) {
        if (leads_to(machine, encoding, named)) {
            return encoding;
        }
    }
    return statement_fail(s, "no system register reaches that");
}

struct named_register named_register_find(const struct scenario *scenario, struct statement *s)
{
    g_auto(GStrv) parts = g_strsplit(statement_next(s, "the register")->text, ".", 3);
    struct named_register named = {0};
    struct cssim_register_name found = {0};

    if (g_strv_length(parts) < 2) {
        statement_fail(s, "write a register as NODE.REGISTER or NODE.REGISTER.FIELD");
        return named;
    }
    int index = statement_node(scenario, s, parts[0]);
    if (index < 0) {
        return named;
    }
    const struct cssim_node_config *node = description_node(scenario->description, (size_t)index);
    const struct cssim_kind_info *kind = cssim_kind_describe(node->kind);
    if (!kind->has_registers && !kind->has_system_registers) {
        statement_fail(s, "%s has no registers", node->name);
        return named;
    }
    named.node = (size_t)index;
    named.offset = find_offset(s, node, parts[1]);
    named.is_wide =
        cssim_register_describe(node->kind, named.offset + 4, &found) && found.is_upper_half;
    named.largest = named.is_wide ? UINT64_MAX : UINT32_MAX;
    if (parts[2]) {
        find_field(s, cssim_register_describe(node->kind, named.offset, &found) ? found.fields : "",
                   parts[2], &named);
    }
    if (kind->has_system_registers || named.offset >= CSSIM_REGISTER_BYTES) {
        named.encoding = find_encoding(s, scenario->bench->machine, &named);
    }
    return named;
}

static bool read_whole(const struct machine *machine, const struct named_register *named,
                       uint64_t *value)
{
    const struct cssim_node_config *node = description_node(machine->description, named->node);
    uint32_t low = 0;
    uint32_t high = 0;

    if (named->encoding) {
        return cssim_platform_system_read(machine->platform, node->cpu, named->encoding, value);
    }
    bool was_read = cssim_platform_read(machine->platform, node->base + named->offset, &low) &&
                    (!named->is_wide ||
                     cssim_platform_read(machine->platform, node->base + named->offset + 4, &high));
    *value = (uint64_t)high << 32 | low;
    return was_read;
}

bool named_register_read(const struct machine *machine, const struct named_register *named,
                         uint64_t *value)
{
    bool was_read = read_whole(machine, named, value);

    *value = *value >> named->shift & named->largest;
    return was_read;
}

bool named_register_write(const struct machine *machine, const struct named_register *named,
                          uint64_t value)
{
    const struct cssim_node_config *node = description_node(machine->description, named->node);
    uint64_t whole = 0;

    if (named->is_field && !read_whole(machine, named, &whole)) {
        return false;
    }
    whole = (whole & ~(named->largest << named->shift)) | value << named->shift;
    if (named->encoding) {
        return cssim_platform_system_write(machine->platform, node->cpu, named->encoding, whole);
    }
    return cssim_platform_write(machine->platform, node->base + named->offset, (uint32_t)whole) &&
           (!named->is_wide ||
            cssim_platform_write(machine->platform, node->base + named->offset + 4,
                                 (uint32_t)(whole >> 32)));
}
