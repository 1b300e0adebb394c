#include "tree/description.h"

#include "tree/findings.h"
#include "tree/loader.h"
#include "tree/scaling.h"
#include "tree/settings.h"
#include "tree/source.h"

#include <stdio.h>
#include <string.h>

/* Linux's names. Kinds with the same name share its numbers. */
static const char *const name_prefixes[CSSIM_KIND_COUNT] = {
    [CSSIM_KIND_BUS] = "bus",
    [CSSIM_KIND_CPU] = "cpu",
    [CSSIM_KIND_TIMESTAMP_GENERATOR] = "timestamp",
    [CSSIM_KIND_ETM4] = "etm",
    [CSSIM_KIND_ETE] = "ete",
    [CSSIM_KIND_PTM] = "etm",
    [CSSIM_KIND_ETM3] = "etm",
    [CSSIM_KIND_TRBE] = "trbe",
    [CSSIM_KIND_FUNNEL] = "funnel",
    [CSSIM_KIND_STATIC_FUNNEL] = "funnel",
    [CSSIM_KIND_REPLICATOR] = "replicator",
    [CSSIM_KIND_STATIC_REPLICATOR] = "replicator",
    [CSSIM_KIND_ETB] = "tmc_etb",
    [CSSIM_KIND_ETF] = "tmc_etf",
    [CSSIM_KIND_ETR] = "tmc_etr",
    [CSSIM_KIND_STM] = "stm",
    [CSSIM_KIND_CTI] = "cti_sys",
    [CSSIM_KIND_CATU] = "catu",
    [CSSIM_KIND_ETB10] = "etb",
    [CSSIM_KIND_TPIU] = "tpiu",
    [CSSIM_KIND_ROM_TABLE] = "rom",
};

static bool can_be_built(const struct description *description, GError **error)
{
    struct cssim_platform_config config = description_config(description);
    struct cssim_error reason;

    if (cssim_platform_check(&config, &reason)) {
        return true;
    }
    g_autofree char *message = findings_with_paths(description, reason.message);
    return fail(error, "%s", message);
}

static struct description *description_new(const char *name)
{
    struct description *description = g_new0(struct description, 1);

    description->name = g_strdup(name);
    description->nodes = g_array_new(false, false, sizeof(struct cssim_node_config));
    description->links = g_array_new(false, false, sizeof(struct cssim_link_config));
    description->offsets = g_array_new(false, false, sizeof(int));
    description->notes = g_ptr_array_new_with_free_func(g_free);
    return description;
}

struct description *description_load(const char *name, const char *cpus, char *const *settings,
                                     GError **error)
{
    return description_load_tree(name, NULL, cpus, settings, error);
}

struct description *description_load_tree(const char *name, GBytes *tree, const char *cpus,
                                          char *const *settings, GError **error)
{
    AUTO(description) description = description_new(name);
    uint64_t cpu_count = 0;

    if (cpus && (!settings_parse(CSSIM_UNIT_NUMBER, cpus, &cpu_count) || cpu_count == 0 ||
                 cpu_count > DESCRIPTION_MOST_CPUS)) {
        (void)fail(error, "--cpus %s: give a number from 1 to %d", cpus, DESCRIPTION_MOST_CPUS);
        return NULL;
    }
    description->tree = tree ? tree_source_check(name, tree, error) : tree_source_read(name, error);
    if (!description->tree) {
        return NULL;
    }
    description->index = tree_index_new(g_bytes_get_data(description->tree, NULL));
    if (!tree_load(description, error) || !can_be_built(description, error) ||
        (cpus &&
         (!scaling_set_cpus(description, cpu_count, error) || !can_be_built(description, error)))) {
        g_prefix_error(error, "%s: ", name);
        return NULL;
    }
    bool is_sound =
        settings_apply_all(description, settings, error) && can_be_built(description, error);
    return is_sound ? g_steal_pointer(&description) : NULL;
}

static GVariant *pack_array(GArray *array)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, array->data,
                                     (size_t)array->len * g_array_get_element_size(array), 1);
}

GVariant *description_pack(const struct description *description)
{
    return g_variant_new(
        "(^ay@ay@ay@ay@ay)", description->name,
        g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, description->tree, true),
        pack_array(description->nodes), pack_array(description->links),
        pack_array(description->offsets));
}

struct description *description_unpack(GVariant *packed)
{
    g_autoptr(GVariant) name = g_variant_get_child_value(packed, 0);
    g_autoptr(GVariant) tree = g_variant_get_child_value(packed, 1);
    struct description *description = description_new(g_variant_get_bytestring(name));
    GArray *arrays[] = {description->nodes, description->links, description->offsets};

    /* A copy, since libfdt needs it aligned. */
    description->tree = g_bytes_new(g_variant_get_data(tree), g_variant_get_size(tree));
    description->index = tree_index_new(g_bytes_get_data(description->tree, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) {
        g_autoptr(GVariant) bytes = g_variant_get_child_value(packed, 2 + i);
        g_array_append_vals(arrays[i], g_variant_get_data(bytes),
                            (guint)g_variant_get_size(bytes) / g_array_get_element_size(arrays[i]));
    }
    return description;
}

void description_free(struct description *description)
{
    g_free(description->name);
    g_free(description->model);
    g_clear_pointer(&description->index, tree_index_free);
    g_bytes_unref(description->tree);
    g_array_unref(description->nodes);
    g_array_unref(description->links);
    g_array_unref(description->offsets);
    g_ptr_array_unref(description->notes);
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

/* A stand-in comes with its name, which must not pass for one of ours. */
static char *name_prefix(const struct cssim_node_config *node)
{
    if (!node_is_stand_in(node)) {
        return g_strdup(node->is_near_cpu ? "cti_cpu" : name_prefixes[node->kind]);
    }
    size_t length = strlen(node->name);
    while (length > 0 && g_ascii_isdigit(node->name[length - 1])) {
        length--;
    }
    g_autofree char *own = g_strndup(node->name, length);
    bool is_ours = length == 0 || strcmp(own, "cti_cpu") == 0;
    for (size_t kind = 0; kind < CSSIM_KIND_COUNT; kind++) {
        is_ours |= g_strcmp0(own, name_prefixes[kind]) == 0;
    }
    return g_strconcat(is_ours ? "vendor_" : "", own, NULL);
}

size_t description_add(struct description *description, struct cssim_node_config node, int offset)
{
    g_autofree char *prefix = name_prefix(&node);
    size_t number = node_has_cpu(&node) ? node.cpu : 0;

    for (guint i = 0; !node_has_cpu(&node) && i < description->nodes->len; i++) {
        const char *name = description_node(description, i)->name;
        number += g_str_has_prefix(name, prefix) && g_ascii_isdigit(name[strlen(prefix)]);
    }
    (void)snprintf(node.name, sizeof(node.name), node.kind == CSSIM_KIND_BUS ? "%s" : "%s%zu",
                   prefix, number);
    g_array_append_val(description->nodes, node);
    g_array_append_val(description->offsets, offset);
    return description->nodes->len - 1;
}

size_t description_count(const struct description *description, enum cssim_kind kind)
{
    size_t count = 0;

    for (guint i = 0; i < description->nodes->len; i++) {
        count += description_node(description, i)->kind == kind;
    }
    return count;
}

uint64_t description_setting(const struct description *description, enum cssim_kind kind,
                             const char *name)
{
    for (guint i = 0; i < description->nodes->len; i++) {
        if (description_node(description, i)->kind == kind) {
            return cssim_node_config_get(description_node(description, i), name);
        }
    }
    return 0;
}

uint64_t description_timestamp_hertz(const struct description *description)
{
    uint64_t hertz = description_setting(description, CSSIM_KIND_TIMESTAMP_GENERATOR, "clock");
    return hertz ? hertz : description_setting(description, CSSIM_KIND_BUS, "clock");
}

static int part_of(const struct description *description, size_t cpu, bool is_source)
{
    for (guint i = 0; i < description->nodes->len; i++) {
        const struct cssim_node_config *node = description_node(description, i);
        if (cssim_kind_describe(node->kind)->belongs_to_cpu && node->cpu == cpu &&
            node_is_source(node) == is_source) {
            return (int)i;
        }
    }
    return -1;
}

int description_source_of(const struct description *description, size_t cpu)
{
    return part_of(description, cpu, true);
}

int description_trbe_of(const struct description *description, size_t cpu)
{
    return part_of(description, cpu, false);
}

int description_catu_of(const struct description *description, size_t etr)
{
    for (guint i = 0; i < description->nodes->len; i++) {
        const struct cssim_node_config *node = description_node(description, i);
        if (node->kind == CSSIM_KIND_CATU && node->etr == etr) {
            return (int)i;
        }
    }
    return -1;
}

struct cssim_link_config *description_link_from(const struct description *description, size_t node)
{
    for (guint i = 0; i < description->links->len; i++) {
        if (description_link(description, i)->from == node) {
            return description_link(description, i);
        }
    }
    return NULL;
}

struct cssim_link_config *description_link_to(const struct description *description, size_t node,
                                              unsigned port)
{
    for (guint i = 0; i < description->links->len; i++) {
        struct cssim_link_config *link = description_link(description, i);
        if (link->to == node && link->to_port == port) {
            return link;
        }
    }
    return NULL;
}

unsigned description_free_input(const struct description *description, size_t node)
{
    unsigned port = 0;

    while (description_link_to(description, node, port)) {
        port++;
    }
    return port;
}

bool node_is_source(const struct cssim_node_config *node)
{
    return node->kind == CSSIM_KIND_ETM4 || node->kind == CSSIM_KIND_ETE || node_is_armv7(node);
}

bool node_is_armv7(const struct cssim_node_config *node)
{
    return node->kind == CSSIM_KIND_PTM || node->kind == CSSIM_KIND_ETM3;
}

bool node_is_sink(const struct cssim_node_config *node)
{
    return node->kind == CSSIM_KIND_ETB || node->kind == CSSIM_KIND_ETF ||
           node->kind == CSSIM_KIND_ETR || node->kind == CSSIM_KIND_TRBE ||
           node->kind == CSSIM_KIND_ETB10 || node->kind == CSSIM_KIND_TPIU;
}

bool node_is_stand_in(const struct cssim_node_config *node)
{
    return node->kind == CSSIM_KIND_PASS_THROUGH || node->kind == CSSIM_KIND_IDLE_SOURCE;
}

bool node_has_cpu(const struct cssim_node_config *node)
{
    return cssim_kind_describe(node->kind)->belongs_to_cpu || node->is_near_cpu;
}

bool node_has_driver(const struct cssim_node_config *node)
{
    const struct cssim_kind_info *info = cssim_kind_describe(node->kind);

    return (info->inputs + info->outputs > 0 && node->kind != CSSIM_KIND_IDLE_SOURCE) ||
           node->kind == CSSIM_KIND_CTI || node->kind == CSSIM_KIND_CATU;
}
