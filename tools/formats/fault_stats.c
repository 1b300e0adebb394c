#include "formats/fault_stats.h"

#include "cssim/faults.h"

#include <inttypes.h>

static char *describe(struct cssim_fault_status status)
{
    GString *line = g_string_new(NULL);

    g_string_printf(line, "the fault '%s' ", status.fault->text);
    if (status.began == CSSIM_NEVER) {
        return g_string_free(g_string_append(line, "never fired"), false);
    }
    g_string_append_printf(line, "fired in cycle %" PRIu64, status.began);
    if (status.ended != CSSIM_NEVER && status.ended > status.began) {
        g_string_append_printf(line, " and ended in cycle %" PRIu64, status.ended);
    }
    return g_string_free(g_string_append(line, status.had_effect ? "" : ", but had no effect"),
                         false);
}

GPtrArray *fault_stats_lines(const struct cssim_platform *platform)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < cssim_platform_fault_count(platform); i++) {
        g_ptr_array_add(lines, describe(cssim_platform_fault_status(platform, i)));
    }
    return lines;
}

void fault_stats_say(const struct cssim_platform *platform)
{
    g_autoptr(GPtrArray) lines = fault_stats_lines(platform);

    for (guint i = 0; i < lines->len; i++) {
        say("%s", (char *)lines->pdata[i]);
    }
}

bool fault_stats_had_effect(const struct cssim_platform *platform)
{
    bool had_effect = false;

    for (size_t i = 0; i < cssim_platform_fault_count(platform); i++) {
        had_effect |= cssim_platform_fault_status(platform, i).had_effect;
    }
    return had_effect;
}

static void set_cycle(json_object *object, const char *key, uint64_t cycle)
{
    json_object_object_add(object, key,
                           cycle == CSSIM_NEVER ? NULL : json_object_new_uint64(cycle));
}

void fault_stats_add(json_object *stats, const struct cssim_platform *platform)
{
    size_t count = cssim_platform_fault_count(platform);

    if (count == 0) {
        return;
    }
    json_object *list = json_object_new_array();
    json_object_object_add(stats, "faults", list);
    for (size_t i = 0; i < count; i++) {
        struct cssim_fault_status status = cssim_platform_fault_status(platform, i);
        g_autofree char *line = describe(status);
        json_object *fault = json_object_new_object();
        stats_set_text(fault, "text", status.fault->text);
        stats_set_text(fault, "kind", cssim_fault_name(status.fault->kind));
        set_cycle(fault, "began", status.began);
        set_cycle(fault, "ended", status.ended);
        json_object_object_add(fault, "had_effect", json_object_new_boolean(status.had_effect));
        json_object_array_add(list, fault);
        stats_add_note(stats, line);
    }
}

char *fault_stats_effective(json_object *stats, const char *kind)
{
    json_object *list = json_object_object_get(stats, "faults");
    GString *texts = g_string_new(NULL);

    for (size_t i = 0; i < stats_length(list); i++) {
        json_object *fault = json_object_array_get_idx(list, i);
        if (stats_string(fault, "text") &&
            json_object_get_boolean(json_object_object_get(fault, "had_effect")) &&
            (!kind || g_strcmp0(stats_string(fault, "kind"), kind) == 0)) {
            g_string_append_printf(texts, "%s'%s'", texts->len ? ", " : "",
                                   stats_string(fault, "text"));
        }
    }
    return g_string_free(texts, texts->len == 0);
}
