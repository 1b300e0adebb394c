#include "tree/description.h"

#include "tree/loader.h"
#include "tree/settings.h"
#include "tree/source.h"

#include <string.h>

static bool can_be_built(const struct description *description, GError **error)
{
    struct cssim_platform_config config = description_config(description);
    struct cssim_error reason;

    return cssim_platform_check(&config, &reason) || fail(error, "%s", reason.message);
}

struct description *description_load(const char *name, char *const *settings, GError **error)
{
    AUTO(description) description = g_new0(struct description, 1);

    description->name = g_strdup(name);
    description->nodes = g_array_new(false, false, sizeof(struct cssim_node_config));
    description->links = g_array_new(false, false, sizeof(struct cssim_link_config));
    description->tree = tree_source_read(name, error);
    if (!description->tree) {
        return NULL;
    }
    if (!tree_load(description, error) || !can_be_built(description, error)) {
        g_prefix_error(error, "%s: ", name);
        return NULL;
    }
    for (; settings && *settings; settings++) {
        if (!settings_apply(description, *settings, error)) {
            g_prefix_error(error, "--set %s: ", *settings);
            return NULL;
        }
    }
    return g_steal_pointer(&description);
}

void description_free(struct description *description)
{
    g_free(description->name);
    g_free(description->model);
    g_bytes_unref(description->tree);
    g_array_unref(description->nodes);
    g_array_unref(description->links);
    g_free(description);
}

struct cssim_platform_config description_config(const struct description *description)
{
    return (struct cssim_platform_config){
        .nodes = (const void *)description->nodes->data,
        .node_count = description->nodes->len,
        .links = (const void *)description->links->data,
        .link_count = description->links->len,
    };
}

int description_find(const struct description *description, const char *name)
{
    for (guint i = 0; i < description->nodes->len; i++) {
        if (strcmp(description_node(description, i)->name, name) == 0) {
            return (int)i;
        }
    }
    return -1;
}

char *description_names(const struct description *description,
                        bool (*wanted)(const struct cssim_node_config *node))
{
    GString *names = g_string_new(NULL);

    for (guint i = 0; i < description->nodes->len; i++) {
        const struct cssim_node_config *node = description_node(description, i);
        if (!wanted || wanted(node)) {
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", node->name);
        }
    }
    return g_string_free(names, false);
}

bool node_is_source(const struct cssim_node_config *node)
{
    return node->kind == CSSIM_KIND_ETM4;
}

bool node_is_sink(const struct cssim_node_config *node)
{
    return node->kind == CSSIM_KIND_ETB || node->kind == CSSIM_KIND_ETF ||
           node->kind == CSSIM_KIND_ETR;
}
