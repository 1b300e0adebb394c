#include "formats/snapshot_ini.h"

#include <stdbool.h>
#include <string.h>

enum {
    LONGEST_NAME = 255
};

static char *cut_at(char *text, const char *ends)
{
    text[strcspn(text, ends)] = '\0';
    return g_strstrip(text);
}

static bool matches(const char *text, const char *wanted)
{
    return !wanted || g_ascii_strcasecmp(text, wanted) == 0;
}

static guint hash_text(const char *text, guint hash)
{
    for (size_t i = 0; text[i]; i++) {
        hash = hash * 31 + (guchar)g_ascii_tolower(text[i]);
    }
    return hash;
}

static guint hash_entry(const void *key)
{
    const struct ini_entry *entry = key;
    return hash_text(entry->section, hash_text(entry->key, 0));
}

static gboolean is_same_place(const void *one, const void *other)
{
    const struct ini_entry *a = one;
    const struct ini_entry *b = other;

    return matches(a->section, b->section) && matches(a->key, b->key);
}

static const char *unquote(char *value)
{
    size_t length = strlen(g_strstrip(value));

    if (length < 2 || value[0] != '"' || value[length - 1] != '"') {
        return value;
    }
    value[length - 1] = '\0';
    return value + 1;
}

/* A name is hashed for each entry that it belongs to. */
static char *cut_name(char *text, const char *ends)
{
    char *name = cut_at(text, ends);

    name[strnlen(name, LONGEST_NAME)] = '\0';
    return name;
}

struct ini *ini_parse(GBytes *text, size_t most)
{
    AUTO(ini) ini = g_new(struct ini, 1);
    const char *section = "";

    ini->text = g_strndup(g_bytes_get_size(text) ? g_bytes_get_data(text, NULL) : "",
                          g_bytes_get_size(text));
    ini->entries = g_array_new(false, false, sizeof(struct ini_entry));
    ini->values = g_hash_table_new(hash_entry, is_same_place);
    char *rest = ini->text + (g_str_has_prefix(ini->text, "\xEF\xBB\xBF") ? 3 : 0);
    for (char *line; (line = strsep(&rest, "\r\n"));) {
        char *value = cut_at(line, ";#");
        char *key = strsep(&value, "=");
        if (*key == '[') {
            section = cut_name(key + 1, "]");
        } else if (value && ini->entries->len == most) {
            return NULL;
        } else if (value) {
            g_array_append_vals(
                ini->entries, &(struct ini_entry){section, cut_name(key, "("), unquote(value)}, 1);
        }
    }
    for (guint i = ini->entries->len; i-- > 0;) {
        struct ini_entry *entry = &g_array_index(ini->entries, struct ini_entry, i);
        g_hash_table_insert(ini->values, entry, (char *)entry->value);
    }
    return g_steal_pointer(&ini);
}

void ini_free(struct ini *ini)
{
    g_free(ini->text);
    g_array_unref(ini->entries);
    g_hash_table_unref(ini->values);
    g_free(ini);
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
    return g_hash_table_lookup(ini->values, &(struct ini_entry){section, key});
}
