/* Makes a node of each component in the tree, with Linux's name for it, and reads its settings. */
#include "tree/loader.h"

#include "cssim/stm.h"
#include "tree/settings.h"

#include <inttypes.h>

const struct tree_binding tree_bindings[] = {
    {"cssim,bus", CSSIM_KIND_BUS},
    {"cssim,timestamp-generator", CSSIM_KIND_TIMESTAMP_GENERATOR},
    {"arm,coresight-etm4x", CSSIM_KIND_ETM4},
    {"arm,coresight-etm3x", CSSIM_KIND_PTM},
    {"arm,coresight-etm3x", CSSIM_KIND_ETM3},
    {"arm,embedded-trace-extension", CSSIM_KIND_ETE},
    {"arm,trace-buffer-extension", CSSIM_KIND_TRBE},
    {"arm,coresight-dynamic-funnel", CSSIM_KIND_FUNNEL},
    {"arm,coresight-static-funnel", CSSIM_KIND_STATIC_FUNNEL},
    {"arm,coresight-dynamic-replicator", CSSIM_KIND_REPLICATOR},
    {"arm,coresight-static-replicator", CSSIM_KIND_STATIC_REPLICATOR},
    {"arm,coresight-tmc", CSSIM_KIND_ETB},
    {"arm,coresight-tmc", CSSIM_KIND_ETF},
    {"arm,coresight-tmc", CSSIM_KIND_ETR},
    {"arm,coresight-stm", CSSIM_KIND_STM},
    {"arm,coresight-cti", CSSIM_KIND_CTI},
    {"arm,coresight-catu", CSSIM_KIND_CATU},
    {"arm,coresight-etb10", CSSIM_KIND_ETB10},
    {"arm,coresight-tpiu", CSSIM_KIND_TPIU},
    {"cssim,rom-table", CSSIM_KIND_ROM_TABLE},
    /* Older names, which Linux still takes. */
    {"arm,coresight-funnel", CSSIM_KIND_FUNNEL},
    {"arm,coresight-replicator", CSSIM_KIND_STATIC_REPLICATOR},
    {0},
};

static const char tmc_type_property[] = "cssim,tmc-type";
static const char trbe_cpus_property[] = "cssim,cpus";

const struct tree_binding *tree_find_binding(const void *tree, int offset)
{
    int size;
    const char *names = fdt_getprop(tree, offset, "compatible", &size);

    for (const struct tree_binding *binding = tree_bindings; names && binding->compatible;
         binding++) {
        if (fdt_stringlist_contains(names, size, binding->compatible)) {
            return binding;
        }
    }
    return NULL;
}

int tree_node_at(const struct tree_loader *loader, int offset)
{
    const GArray *offsets = loader->description->offsets;

    for (guint i = 0; offset >= 0 && i < offsets->len; i++) {
        if (g_array_index(offsets, int, i) == offset) {
            return (int)i;
        }
    }
    return -1;
}

/* Linux asks the hardware what a TMC is, so a tree says it only by the node's name. */
static bool read_tmc_kind(const void *tree, int offset, enum cssim_kind *kind, GError **error)
{
    const char *stated = tree_string(tree, offset, tmc_type_property);
    g_autofree char *hint = g_ascii_strdown(stated ? stated : fdt_get_name(tree, offset, NULL), -1);

    if (strstr(hint, "etr")) {
        *kind = CSSIM_KIND_ETR;
    } else if (strstr(hint, "etf") ||
               (!stated && fdt_subnode_offset(tree, offset, "out-ports") >= 0)) {
        *kind = CSSIM_KIND_ETF;
    } else if (!strstr(hint, "etb")) {
        return fail(error, "set %s to \"etb\", \"etf\" or \"etr\"", tmc_type_property);
    }
    return true;
}

/* The same goes for a PTM or an ETMv3, which is the one of its CPU unless the tree names a core. */
static struct cssim_node_config make_armv7_unit(const struct tree_index *index, int offset)
{
    const void *tree = index->tree;
    const char *stated = tree_string(tree, offset, "cssim,core");
    const char *cpu = tree_string(tree, tree_follow(index, offset, "cpu"), "compatible");
    const char *core = stated ? stated : cpu && strchr(cpu, ',') ? strchr(cpu, ',') + 1 : "";
    struct cssim_node_config unit = cssim_node_config_make(CSSIM_KIND_ETM3, "", 0);

    if (!settings_set_text(&unit, cssim_setting_find(unit.kind, "core"), core, NULL)) {
        unit = cssim_node_config_make(CSSIM_KIND_PTM, "", 0);
        settings_set_text(&unit, cssim_setting_find(unit.kind, "core"), core, NULL);
    }
    return unit;
}

/* A property's value as it would be given to --set. NULL if it has no such form. */
static char *property_text(const char *value, int size)
{
    bool is_text =
        size > 1 && g_ascii_isprint(value[0]) && strnlen(value, (size_t)size) == (size_t)size - 1;

    if (size == 0) {
        return g_strdup("on");
    }
    if (is_text && (size != 4 || g_ascii_isalnum(value[2]))) {
        return g_strdup(value);
    }
    return size == 4 || size == 8
               ? g_strdup_printf("%" PRIu64, tree_cells((const void *)value, size / 4))
               : NULL;
}

static bool read_settings(const void *tree, int offset, struct cssim_node_config *node,
                          GError **error)
{
    int property;

    fdt_for_each_property_offset(property, tree, offset)
    {
        const char *name;
        int size;
        const char *value = fdt_getprop_by_offset(tree, property, &name, &size);
        bool is_ours = g_str_has_prefix(name, "cssim,") && strcmp(name, tmc_type_property) != 0 &&
                       strcmp(name, trbe_cpus_property) != 0 && strcmp(name, TREE_ROM_ENTRIES) != 0;
        if (!is_ours && !(g_str_has_prefix(name, "arm,") && settings_find(node, name, NULL) >= 0)) {
            continue;
        }
        int index = settings_find(node, name, error);
        if (index < 0) {
            return false;
        }
        g_autofree char *text = property_text(value, size);
        if (!text) {
            return fail(error, "%s must be one number or one string", name);
        }
        if (!settings_set_text(node, index, text, error)) {
            return false;
        }
    }
    return true;
}

static bool read_addresses(const struct tree_index *index, int offset,
                           struct cssim_node_config *node, GError **error)
{
    struct tree_range range;

    if (!tree_read_range(index, offset, 0, &range)) {
        return fail(error, "it needs a reg property with the address of its registers");
    }
    node->base = range.base;
    if (node->kind != CSSIM_KIND_STM) {
        return true;
    }
    int entry = fdt_stringlist_search(index->tree, offset, "reg-names", TREE_STIMULUS_RANGE);
    uint64_t *channels = &node->settings[cssim_setting_find(node->kind, "channels")];
    if (!tree_read_range(index, offset, entry, &range) || range.size < CSSIM_STM_CHANNEL_BYTES) {
        return fail(error, "it needs a range for its channels in reg, named %s in reg-names",
                    TREE_STIMULUS_RANGE);
    }
    node->stimulus_base = range.base;
    *channels = MIN(*channels, range.size / CSSIM_STM_CHANNEL_BYTES);
    return true;
}

/* Linux's name for such a block, as far as its compatible tells: qcom,coresight-tpda is tpda. */
static void name_stand_in(const void *tree, int offset, struct cssim_node_config *node)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^[^,]*,(?:coresight-)?", tree_string(tree, offset, "compatible"), G_REGEX_RAW, 0);

    g_strlcpy(node->name, *parts ? parts[g_strv_length(parts) - 1] : "", sizeof(node->name) / 2);
    g_strcanon(node->name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

static bool add_node(struct tree_loader *loader, int offset, enum cssim_kind kind, int cpu,
                     GError **error)
{
    struct description *description = loader->description;
    const void *tree = loader->tree;

    if (description->nodes->len == CSSIM_MAX_NODES) {
        return fail(error, "a platform has at most %d nodes", CSSIM_MAX_NODES);
    }
    if (kind == CSSIM_KIND_ETB && !read_tmc_kind(tree, offset, &kind, error)) {
        return false;
    }
    struct cssim_node_config made = kind == CSSIM_KIND_PTM ? make_armv7_unit(loader->index, offset)
                                                           : cssim_node_config_make(kind, "", 0);
    made.is_near_cpu = kind == CSSIM_KIND_CTI && cpu >= 0;
    if (node_is_stand_in(&made)) {
        name_stand_in(tree, offset, &made);
    }
    if (node_has_cpu(&made)) {
        if (cpu < 0) {
            return fail(error, "it needs a cpu property that names a node under /cpus");
        }
        made.cpu = (size_t)cpu;
    }
    if (cssim_kind_describe(kind)->has_registers &&
        !read_addresses(loader->index, offset, &made, error)) {
        return false;
    }
    size_t index = description_add(description, made, offset);
    return offset < 0 || read_settings(tree, offset, description_node(description, index), error);
}

/* CPUs come first, so that a CPU's number is its node's index. */
static bool add_cpus(struct tree_loader *loader, GError **error)
{
    int cpus = fdt_path_offset(loader->tree, "/cpus");
    int offset;

    if (cpus < 0) {
        return fail(error, "the tree has no /cpus node");
    }
    fdt_for_each_subnode(offset, loader->tree, cpus)
    {
        const char *name = fdt_get_name(loader->tree, offset, NULL);
        bool is_cpu = g_strcmp0(tree_string(loader->tree, offset, "device_type"), "cpu") == 0 ||
                      g_str_has_prefix(name, "cpu@");
        if (is_cpu && !add_node(loader, offset, CSSIM_KIND_CPU, -1, error)) {
            return tree_blame(loader->tree, offset, error);
        }
    }
    return true;
}

/* A CTI may name its CPU in one of its connections. */
static int cpu_of(const struct tree_loader *loader, int offset)
{
    int cpu = tree_follow(loader->index, offset, "cpu");
    int child;

    fdt_for_each_subnode(child, loader->tree, offset)
    {
        cpu = cpu < 0 ? tree_follow(loader->index, child, "cpu") : cpu;
    }
    cpu = tree_node_at(loader, cpu);
    return cpu >= 0 && description_node(loader->description, (size_t)cpu)->kind == CSSIM_KIND_CPU
               ? cpu
               : -1;
}

/* An unknown name from Arm is more likely misspelt. */
static bool is_vendors(const void *tree, int offset)
{
    const char *name = tree_string(tree, offset, "compatible");
    return name &&
           (!g_str_has_prefix(name, "arm,") || g_str_has_prefix(name, "arm,coresight-dummy-"));
}

static bool add_component(struct tree_loader *loader, int offset, GError **error)
{
    const void *tree = loader->tree;
    const struct tree_binding *binding = tree_find_binding(tree, offset);

    if (tree_is_disabled(tree, offset) || (!binding && !is_vendors(tree, offset))) {
        return true;
    }
    if (binding && binding->kind == CSSIM_KIND_TRBE) {
        g_array_append_val(loader->trbes, offset);
        return true;
    }
    if (binding) {
        return add_node(loader, offset, binding->kind, cpu_of(loader, offset), error);
    }
    if (fdt_subnode_offset(tree, offset, "in-ports") >= 0) {
        return add_node(loader, offset, CSSIM_KIND_PASS_THROUGH, -1, error);
    }
    return fdt_subnode_offset(tree, offset, "out-ports") < 0 ||
           add_node(loader, offset, CSSIM_KIND_IDLE_SOURCE, -1, error);
}

static bool add_components(struct tree_loader *loader, GError **error)
{
    const void *tree = loader->tree;
    int depth = 0;

    for (int offset = 0; offset >= 0 && depth >= 0; offset = fdt_next_node(tree, offset, &depth)) {
        if (!add_component(loader, offset, error)) {
            return tree_blame(tree, offset, error);
        }
    }
    return true;
}

/* A TRBE comes between its ETE and that unit's link. */
static bool add_trbe(struct tree_loader *loader, int offset, int cpu, GError **error)
{
    struct description *description = loader->description;
    int ete = cpu < 0 ? -1 : description_source_of(description, (size_t)cpu);

    if (ete < 0 || description_node(description, (size_t)ete)->kind != CSSIM_KIND_ETE) {
        return fail(error, "%s may name only CPUs that have an ETE", trbe_cpus_property);
    }
    struct cssim_link_config *onward = description_link_from(description, (size_t)ete);
    struct cssim_link_config link = {.from = (size_t)ete, .to = description->nodes->len};
    if (onward) {
        onward->from = link.to;
    }
    g_array_append_val(description->links, link);
    return add_node(loader, offset, CSSIM_KIND_TRBE, cpu, error);
}

/* One place in the tree stands for the TRBEs of the CPUs that it lists, or of all with an ETE. */
static bool add_trbes(struct tree_loader *loader, int offset, GError **error)
{
    const struct description *description = loader->description;
    int size;
    const fdt32_t *cpus = fdt_getprop(loader->tree, offset, trbe_cpus_property, &size);
    bool added = true;

    for (int i = 0; added && cpus && i < size / 4; i++) {
        int cpu = tree_find_phandle(loader->index, fdt32_ld(&cpus[i]));
        added = add_trbe(loader, offset, tree_node_at(loader, cpu), error);
    }
    for (guint i = 0; added && !cpus && i < description->nodes->len; i++) {
        const struct cssim_node_config *node = description_node(description, i);
        added = node->kind != CSSIM_KIND_ETE || add_trbe(loader, offset, (int)node->cpu, error);
    }
    return added || tree_blame(loader->tree, offset, error);
}

bool tree_load(struct description *description, GError **error)
{
    g_autoptr(GArray) trbes = g_array_new(false, false, sizeof(int));
    struct tree_loader loader = {description, g_bytes_get_data(description->tree, NULL),
                                 description->index, trbes};

    description->model = g_strdup(tree_string(loader.tree, 0, "model"));
    bool loaded = add_cpus(&loader, error) && add_components(&loader, error) &&
                  (description_count(description, CSSIM_KIND_BUS) > 0 ||
                   add_node(&loader, -1, CSSIM_KIND_BUS, -1, error)) &&
                  tree_load_links(&loader, error) && tree_load_references(&loader, error);
    for (guint i = 0; loaded && i < trbes->len; i++) {
        loaded = add_trbes(&loader, g_array_index(trbes, int, i), error);
    }
    return loaded;
}
