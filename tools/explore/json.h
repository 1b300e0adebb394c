/* Short ways to build JSON, beside those of formats/stats.h. */
#ifndef CSSIM_EXPLORE_JSON_H
#define CSSIM_EXPLORE_JSON_H

#include "formats/stats.h"

static inline json_object *json_put(json_object *object, const char *key, json_object *member)
{
    json_object_object_add(object, key, member);
    return member;
}

static inline json_object *json_put_list(json_object *object, const char *key)
{
    return json_put(object, key, json_object_new_array());
}

static inline json_object *json_append(json_object *list, json_object *element)
{
    json_object_array_add(list, element);
    return element;
}

static inline json_object *json_append_object(json_object *list)
{
    return json_append(list, json_object_new_object());
}

/* With up to three decimals. */
static inline json_object *json_real(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return json_object_new_double_s(value, g_ascii_formatd(text, sizeof(text), "%.3f", value));
}

static inline double json_get_real(json_object *object, const char *key)
{
    return json_object_get_double(json_object_object_get(object, key));
}

/* An empty string for what is missing. */
static inline const char *json_text(json_object *object, const char *key)
{
    const char *text = stats_string(object, key);
    return text ? text : "";
}

static inline size_t json_count(json_object *object, const char *key)
{
    return stats_length(json_object_object_get(object, key));
}

static inline json_object *json_at(json_object *object, const char *key, size_t index)
{
    return index < json_count(object, key)
               ? json_object_array_get_idx(json_object_object_get(object, key), index)
               : NULL;
}

#endif
