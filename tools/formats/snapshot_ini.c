#include "formats/snapshot_ini.h"

#include <stdbool.h>
#include <string.h>

static char *cut_at(char *text, const char *ends)
{
    text[strcspn(text, ends)] = '\0';
    return g_strstrip(text);
}

struct ini *ini_parse(GBytes *text)
{
    struct ini *ini = g_new(struct ini, 1);
    const char *section = "";

    ini->text = g_strndup(g_bytes_get_size(text) ? g_bytes_get_data(text, NULL) : "",
                          g_bytes_get_size(text));
    ini->entries = g_array_new(false, false, sizeof(struct ini_entry));
    char *rest = ini->text + (g_str_has_prefix(ini->text, "\xEF\xBB\xBF") ? 3 : 0);
    for (char *line; (line = strsep(&rest, "\r\n"));) {
        char *value = cut_at(line, ";#");
        char *key = strsep(&value, "=");
        if (*key == '[') {
            section = cut_at(key + 1, "]");
        } else if (value) {
            g_array_append_vals(
                ini->entries, &(struct ini_entry){section, cut_at(key, "("), g_strstrip(value)}, 1);
        }
    }
    return ini;
}

void ini_free(struct ini *ini)
{
    g_free(ini->text);
    g_array_unref(ini->entries);
    g_free(ini);
}

static bool matches(const char *text, const char *wanted)
{
    return !wanted || g_ascii_strcasecmp(text, wanted) == 0;
}

const struct ini_entry *ini_find(const struct ini *ini, const struct ini_entry *previous,
                                 const char *section, const char *key, const char *value)
{
    const struct ini_entry *entries = (const struct ini_entry *)ini->entries->data;

    for (size_t i = previous ? (size_t)(previous - entries) + 1 : 0; i < ini->entries->len; i++) {
        if (matches(entries[i].section, section) && matches(entries[i].key, key) &&
            matches(entries[i].value, value)) {
            return &entries[i];
        }
    }
    return NULL;
}

const char *ini_get(const struct ini *ini, const char *section, const char *key)
{
    const struct ini_entry *entry = ini_find(ini, NULL, section, key, NULL);
    return entry ? entry->value : NULL;
}
