#include "tree/findings.h"

#include "tree/loader.h"

static const void *tree_of(const struct description *description)
{
    return g_bytes_get_data(description->tree, NULL);
}

char *findings_with_paths(const struct description *description, const char *message)
{
    g_auto(GStrv) words = g_regex_split_simple("\\W+", message, G_REGEX_RAW, 0);
    GString *text = g_string_new(message);
    bool has_path = false;

    for (guint i = 0; i < description->nodes->len; i++) {
        const char *name = description_node(description, i)->name;
        if (description_offset(description, i) >= 0 &&
            g_strv_contains((const char *const *)words, name)) {
            g_autofree char *path =
                tree_path(tree_of(description), description_offset(description, i));
            g_string_append_printf(text, "%s%s is %s", has_path ? ", " : " (", name, path);
            has_path = true;
        }
    }
    return g_string_free(g_string_append(text, has_path ? ")" : ""), false);
}

/* Copies that --cpus has made share the place of their model. */
static bool is_from_tree(const struct description *description, size_t node)
{
    int offset = description_offset(description, node);

    for (size_t i = 0; i < node; i++) {
        if (description_offset(description, i) == offset) {
            return false;
        }
    }
    return offset >= 0;
}

static bool has_bus_clock(const void *tree, int offset)
{
    int size = 0;

    fdt_getprop(tree, offset, "clocks", &size);
    return size > 0 && fdt_stringlist_search(tree, offset, "clock-names", "apb_pclk") >= 0;
}

static bool read_registers(const struct description *description, size_t node,
                           struct tree_range *range)
{
    return cssim_kind_describe(description_node(description, node)->kind)->has_registers &&
           is_from_tree(description, node) &&
           tree_read_range(description->index, description_offset(description, node), 0, range);
}

GPtrArray *findings_mistakes(const struct description *description)
{
    GPtrArray *mistakes = g_ptr_array_new_with_free_func(g_free);
    const void *tree = tree_of(description);
    struct tree_range range;

    for (guint i = 0; i < description->nodes->len; i++) {
        if (!read_registers(description, i, &range)) {
            continue;
        }
        int offset = description_offset(description, i);
        g_autofree char *path = tree_path(tree, offset);
        if (node_has_driver(description_node(description, i)) && !has_bus_clock(tree, offset)) {
            g_ptr_array_add(mistakes,
                            g_strdup_printf("%s: it has no clock named apb_pclk, so Linux would "
                                            "never probe it on a board; add clocks and clock-names",
                                            path));
        }
        for (guint other = 0; range.size > CSSIM_REGISTER_BYTES && other < description->nodes->len;
             other++) {
            struct tree_range inside;
            if (other != i && read_registers(description, other, &inside) &&
                inside.base - range.base < range.size) {
                g_autofree char *other_path =
                    tree_path(tree, description_offset(description, other));
                g_ptr_array_add(mistakes, g_strdup_printf("%s: its reg overlaps that of %s; give "
                                                          "it the size 0x1000",
                                                          path, other_path));
                break;
            }
        }
    }
    return mistakes;
}

GPtrArray *findings_departures(const struct description *description)
{
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    const void *tree = tree_of(description);
    unsigned disabled = 0;

    for (guint i = 0; i < description->notes->len; i++) {
        g_ptr_array_add(notes, g_strdup(description->notes->pdata[i]));
    }
    for (guint i = 0; i < description->nodes->len; i++) {
        const struct cssim_node_config *node = description_node(description, i);
        if (node_is_stand_in(node) && is_from_tree(description, i)) {
            int offset = description_offset(description, i);
            g_autofree char *path = tree_path(tree, offset);
            g_ptr_array_add(notes,
                            g_strdup_printf("%s: %s is not modelled; the %s %s stands in", path,
                                            tree_string(tree, offset, "compatible"),
                                            cssim_kind_describe(node->kind)->name, node->name));
        }
    }
    for (int offset = 0; offset >= 0; offset = fdt_next_node(tree, offset, NULL)) {
        disabled += tree_find_binding(tree, offset) && tree_is_disabled(tree, offset);
    }
    if (disabled) {
        g_ptr_array_add(notes, g_strdup_printf("the tree disables %u component%s, left out here",
                                               disabled, disabled == 1 ? "" : "s"));
    }
    return notes;
}

static int first_trace_unit(const struct description *description)
{
    const void *tree = tree_of(description);

    for (guint i = 0; i < description->nodes->len; i++) {
        if (node_is_source(description_node(description, i))) {
            return description_offset(description, i);
        }
    }
    for (int offset = 0; offset >= 0; offset = fdt_next_node(tree, offset, NULL)) {
        const struct tree_binding *binding = tree_find_binding(tree, offset);
        if (binding && node_is_source(&(struct cssim_node_config){.kind = binding->kind})) {
            return offset;
        }
    }
    return -1;
}

static int next_device(const struct tree_index *index, int device)
{
    g_autoptr(GArray) endpoints = tree_endpoints(index->tree, device, true);

    for (guint i = 0; i < endpoints->len; i++) {
        int remote = tree_follow(index, g_array_index(endpoints, int, i), TREE_REMOTE);
        if (remote >= 0) {
            return tree_device_of(index, remote);
        }
    }
    return -1;
}

static bool is_sink(const void *tree, int offset)
{
    const struct tree_binding *binding = tree_find_binding(tree, offset);
    return binding && node_is_sink(&(struct cssim_node_config){.kind = binding->kind});
}

char *findings_missing_link(const struct description *description)
{
    const void *tree = tree_of(description);
    g_autoptr(GString) disabled = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    int last = first_trace_unit(description);

    if (last < 0) {
        return g_strdup("the tree has no trace unit");
    }
    for (int device = last; device >= 0 && g_hash_table_add(seen, GSIZE_TO_POINTER(device));) {
        if (tree_is_disabled(tree, device)) {
            g_autofree char *path = tree_path(tree, device);
            g_string_append_printf(disabled, "%s%s", disabled->len ? ", " : "", path);
        }
        last = device;
        device = is_sink(tree, device) ? -1 : next_device(description->index, device);
    }
    g_autofree char *end = tree_path(tree, last);
    return disabled->len
               ? g_strdup_printf("the tree disables %s; set status = \"okay\" there", disabled->str)
               : g_strdup_printf("the way ends at %s; link its output to a sink", end);
}
