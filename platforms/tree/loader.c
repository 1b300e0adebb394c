/* Makes a node of each component in the tree, with Linux's name for it, and reads its settings. */
#include "tree/loader.h"

#include "tree/settings.h"

#include <inttypes.h>
#include <libfdt.h>

enum {
    DEEPEST_NESTING = 64,
    PATH_BYTES = 1024,
};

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
    {0},
};

static const char tmc_type_property[] = "cssim,tmc-type";
static const char trbe_cpus_property[] = "cssim,cpus";

bool tree_blame(const void *tree, int offset, GError **error)
{
    char path[PATH_BYTES];

    g_prefix_error(error, "%s: ",
                   fdt_get_path(tree, offset, path, sizeof(path)) == 0
                       ? path
                       : fdt_get_name(tree, offset, NULL));
    return false;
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

int tree_follow(const void *tree, int offset, const char *property)
{
    int size;
    const fdt32_t *phandle = fdt_getprop(tree, offset, property, &size);

    return phandle && size == sizeof(*phandle) ? fdt_node_offset_by_phandle(tree, fdt32_ld(phandle))
                                               : -1;
}

static const char *read_string(const void *tree, int offset, const char *property)
{
    return fdt_stringlist_get(tree, offset, property, 0, NULL);
}

bool tree_is_disabled(const void *tree, int offset)
{
    const char *status = read_string(tree, offset, "status");
    return status && !g_str_has_prefix(status, "ok");
}

static uint64_t read_cells(const fdt32_t *cells, int count)
{
    uint64_t value = 0;

    for (int i = 0; i < count; i++) {
        value = value << 32 | fdt32_ld(&cells[i]);
    }
    return value;
}

/* From the addresses of a bus's children to those of the bus's parent. */
static uint64_t translate(const void *tree, int bus, int parent, uint64_t address)
{
    int child_cells = fdt_address_cells(tree, bus);
    int parent_cells = fdt_address_cells(tree, parent);
    int size_cells = fdt_size_cells(tree, bus);
    int stride = child_cells + parent_cells + size_cells;
    int size;
    const fdt32_t *range = fdt_getprop(tree, bus, "ranges", &size);

    if (!range || child_cells < 0 || parent_cells < 0 || size_cells < 0) {
        return address;
    }
    for (int left = size / 4; left >= stride; left -= stride, range += stride) {
        uint64_t inside = address - read_cells(range, child_cells);
        if (inside < read_cells(range + child_cells + parent_cells, size_cells)) {
            return read_cells(range + child_cells, parent_cells) + inside;
        }
    }
    return address;
}

static bool read_base(const void *tree, int offset, uint64_t *base, GError **error)
{
    int bus = fdt_parent_offset(tree, offset);
    int cells = bus < 0 ? -1 : fdt_address_cells(tree, bus);
    int size;
    const fdt32_t *reg = fdt_getprop(tree, offset, "reg", &size);

    if (!reg || cells < 0 || size < 4 * cells) {
        return fail(error, "it needs a reg property with the address of its registers");
    }
    *base = read_cells(reg, cells);
    for (int parent; (parent = fdt_parent_offset(tree, bus)) >= 0; bus = parent) {
        *base = translate(tree, bus, parent, *base);
    }
    return true;
}

/* Linux asks the hardware what a TMC is, so a tree says it only by the node's name. */
static bool read_tmc_kind(const void *tree, int offset, enum cssim_kind *kind, GError **error)
{
    const char *stated = read_string(tree, offset, tmc_type_property);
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
static struct cssim_node_config make_armv7_unit(const void *tree, int offset)
{
    const char *stated = read_string(tree, offset, "cssim,core");
    const char *cpu = read_string(tree, tree_follow(tree, offset, "cpu"), "compatible");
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
               ? g_strdup_printf("%" PRIu64, read_cells((const void *)value, size / 4))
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
                       strcmp(name, trbe_cpus_property) != 0;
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
    struct cssim_node_config made = kind == CSSIM_KIND_PTM ? make_armv7_unit(tree, offset)
                                                           : cssim_node_config_make(kind, "", 0);
    if (cssim_kind_describe(kind)->belongs_to_cpu) {
        if (cpu < 0) {
            return fail(error, "it needs a cpu property that names a node under /cpus");
        }
        made.cpu = (size_t)cpu;
    }
    if (cssim_kind_describe(kind)->has_registers && !read_base(tree, offset, &made.base, error)) {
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
        bool is_cpu = g_strcmp0(read_string(loader->tree, offset, "device_type"), "cpu") == 0 ||
                      g_str_has_prefix(name, "cpu@");
        if (is_cpu && !add_node(loader, offset, CSSIM_KIND_CPU, -1, error)) {
            return tree_blame(loader->tree, offset, error);
        }
    }
    return true;
}

static const struct tree_binding *find_binding(const void *tree, int offset)
{
    const struct tree_binding *binding = tree_bindings;

    while (binding->compatible &&
           fdt_node_check_compatible(tree, offset, binding->compatible) != 0) {
        binding++;
    }
    return binding->compatible && !tree_is_disabled(tree, offset) ? binding : NULL;
}

static bool add_components(struct tree_loader *loader, GError **error)
{
    const void *tree = loader->tree;
    int depth = 0;

    for (int offset = 0; offset >= 0 && depth >= 0; offset = fdt_next_node(tree, offset, &depth)) {
        const struct tree_binding *binding = find_binding(tree, offset);
        if (depth > DEEPEST_NESTING) {
            return fail(error, "nodes nest at most %d deep", DEEPEST_NESTING);
        }
        if (binding && binding->kind == CSSIM_KIND_TRBE) {
            g_array_append_val(loader->trbes, offset);
        } else if (binding &&
                   !add_node(loader, offset, binding->kind,
                             tree_node_at(loader, tree_follow(tree, offset, "cpu")), error)) {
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
        int cpu = fdt_node_offset_by_phandle(loader->tree, fdt32_ld(&cpus[i]));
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
    struct tree_loader loader = {description, g_bytes_get_data(description->tree, NULL), trbes};

    description->model = g_strdup(read_string(loader.tree, 0, "model"));
    bool loaded = add_cpus(&loader, error) && add_components(&loader, error) &&
                  (description_count(description, CSSIM_KIND_BUS) > 0 ||
                   add_node(&loader, -1, CSSIM_KIND_BUS, -1, error)) &&
                  tree_load_links(&loader, error);
    for (guint i = 0; loaded && i < trbes->len; i++) {
        loaded = add_trbes(&loader, g_array_index(trbes, int, i), error);
    }
    return loaded;
}
