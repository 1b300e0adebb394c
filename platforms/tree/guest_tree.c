/* libfdt puts a new node in front of its siblings, so everything is added from last to first. */
#include "tree/guest_tree.h"

#include "tree/loader.h"
#include "tree/settings.h"

#include <inttypes.h>
#include <libfdt.h>

enum {
    FREE_START = 0x0C000000,
    FREE_END = 0x0E000000,
    /* Above QEMU's own. The clock has this one, and each link the next two. */
    FIRST_PHANDLE = 0x10000,
    APB_HERTZ = 100000000,
    GIC_PPI = 1,
    LEVEL_HIGH = 4,
    SEED_WORDS = 16,
};

/* Properties that describe the board's surroundings, or that are made afresh here. */
static const char left_out[] =
    "^(#|cssim,|(compatible|reg|cpu|status|name|(linux,)?phandle|iommus|interconnects|resets|"
    "interrupts.*|interrupt-parent|clocks|clock-names|assigned-clock.*|power-domain.*)$)";

struct builder {
    const struct description *description;
    void *tree;
    int failure;
};

static int check(struct builder *builder, int result)
{
    builder->failure = MIN(builder->failure, result);
    return result;
}

static void set_cells(struct builder *builder, int node, const char *name, const uint32_t *cells,
                      size_t count)
{
    check(builder, fdt_setprop_empty(builder->tree, node, name));
    for (size_t i = 0; i < count; i++) {
        check(builder, fdt_appendprop_u32(builder->tree, node, name, cells[i]));
    }
}

static void set_cell(struct builder *builder, int node, const char *name, uint32_t value)
{
    set_cells(builder, node, name, &value, 1);
}

static void add_text(struct builder *builder, int node, const char *name, const char *text)
{
    check(builder, fdt_appendprop(builder->tree, node, name, text, (int)strlen(text) + 1));
}

void guest_tree_place(struct description *description)
{
    bool fits = true;
    uint64_t next = FREE_START;

    for (guint i = 0; i < description->nodes->len; i++) {
        const struct cssim_node_config *node = description_node(description, i);
        fits &= !cssim_kind_describe(node->kind)->has_registers ||
                (node->base >= FREE_START && node->base < FREE_END);
    }
    for (guint i = 0; !fits && i < description->nodes->len; i++) {
        struct cssim_node_config *node = description_node(description, i);
        if (cssim_kind_describe(node->kind)->has_registers) {
            node->base = next;
            next += CSSIM_REGISTER_BYTES;
        }
    }
}

static uint32_t endpoint_phandle(guint link, bool is_output)
{
    return FIRST_PHANDLE + 1 + 2 * link + is_output;
}

static void add_port(struct builder *builder, int ports, unsigned number, guint link,
                     bool is_output)
{
    g_autofree char *name = g_strdup_printf("port@%u", number);
    int port = check(builder, fdt_add_subnode(builder->tree, ports, name));

    set_cell(builder, port, "reg", number);
    int endpoint = check(builder, fdt_add_subnode(builder->tree, port, "endpoint"));
    set_cell(builder, endpoint, "phandle", endpoint_phandle(link, is_output));
    set_cell(builder, endpoint, "remote-endpoint", endpoint_phandle(link, !is_output));
}

static void add_ports(struct builder *builder, int parent, size_t node, bool is_output)
{
    const struct description *description = builder->description;
    int ports = -1;

    for (guint i = description->links->len; i-- > 0;) {
        const struct cssim_link_config *link = description_link(description, i);
        if ((is_output ? link->from : link->to) != node) {
            continue;
        }
        if (ports < 0) {
            ports = check(builder, fdt_add_subnode(builder->tree, parent,
                                                   is_output ? "out-ports" : "in-ports"));
            set_cell(builder, ports, "#address-cells", 1);
            set_cell(builder, ports, "#size-cells", 0);
        }
        add_port(builder, ports, is_output ? link->from_port : link->to_port, i, is_output);
    }
}

/* What cssim does not know, such as a vendor's flag, is the driver's business. */
static void copy_properties(struct builder *builder, int node, size_t index)
{
    const void *source = g_bytes_get_data(builder->description->tree, NULL);
    int offset = g_array_index(builder->description->offsets, int, index);
    int property;

    fdt_for_each_property_offset(property, source, offset)
    {
        const char *name;
        int size;
        const void *value = fdt_getprop_by_offset(source, property, &name, &size);
        if (!g_regex_match_simple(left_out, name, G_REGEX_RAW, 0) &&
            settings_find(description_node(builder->description, index), name, NULL) < 0) {
            check(builder, fdt_setprop(builder->tree, node, name, value, size));
        }
    }
}

static void add_etr_settings(struct builder *builder, int node, const struct cssim_node_config *etr)
{
    set_cell(builder, node, "arm,buffer-size", (uint32_t)cssim_node_config_get(etr, "buffer-size"));
    set_cell(builder, node, "arm,max-burst-size",
             (uint32_t)cssim_node_config_get(etr, "max-burst-size"));
    if (cssim_node_config_get(etr, "scatter-gather")) {
        set_cells(builder, node, "arm,scatter-gather", NULL, 0);
    }
}

static int begin_component(struct builder *builder, size_t index, const char *name)
{
    enum cssim_kind kind = description_node(builder->description, index)->kind;
    const struct tree_binding *binding = tree_bindings;
    int node = check(builder, fdt_add_subnode(builder->tree, 0, name));

    while (binding->kind != kind) {
        binding++;
    }
    copy_properties(builder, node, index);
    add_text(builder, node, "compatible", binding->compatible);
    return node;
}

static uint32_t cpu_phandle(const struct builder *builder, size_t cpu)
{
    g_autofree char *path = g_strdup_printf("/cpus/cpu@%zu", cpu);
    return fdt_get_phandle(builder->tree, fdt_path_offset(builder->tree, path));
}

static void add_component(struct builder *builder, size_t index)
{
    const struct cssim_node_config *config = description_node(builder->description, index);
    const struct cssim_kind_info *info = cssim_kind_describe(config->kind);
    g_autofree char *name = info->has_registers
                                ? g_strdup_printf("%s@%" PRIx64, config->name, config->base)
                                : g_strdup(config->name);
    int node = begin_component(builder, index, name);
    int trbe = info->belongs_to_cpu ? description_trbe_of(builder->description, config->cpu) : -1;

    if (info->has_registers) {
        add_text(builder, node, "compatible", "arm,primecell");
        set_cells(builder, node, "reg",
                  (uint32_t[]){0, (uint32_t)config->base, 0, CSSIM_REGISTER_BYTES}, 4);
        set_cell(builder, node, "clocks", FIRST_PHANDLE);
        add_text(builder, node, "clock-names", "apb_pclk");
    }
    if (info->belongs_to_cpu) {
        set_cell(builder, node, "cpu", cpu_phandle(builder, config->cpu));
    }
    if (config->kind == CSSIM_KIND_ETR) {
        add_etr_settings(builder, node, config);
    }
    /* To Linux a TRBE is on no link. */
    add_ports(builder, node, trbe >= 0 ? (size_t)trbe : index, true);
    add_ports(builder, node, index, false);
}

static void add_surroundings(struct builder *builder)
{
    int clock = check(builder, fdt_add_subnode(builder->tree, 0, "trace-apb-clock"));

    add_text(builder, clock, "compatible", "fixed-clock");
    set_cell(builder, clock, "#clock-cells", 0);
    set_cell(builder, clock, "clock-frequency", APB_HERTZ);
    set_cell(builder, clock, "phandle", FIRST_PHANDLE);
    /* Without a seed, programs spin while the kernel gathers entropy. A fixed one repeats. */
    set_cells(builder, fdt_path_offset(builder->tree, "/chosen"), "rng-seed",
              (uint32_t[SEED_WORDS]){1}, SEED_WORDS);
}

bool guest_tree_add(const struct description *description, void *tree, unsigned trbe_interrupt,
                    GError **error)
{
    struct builder builder = {description, tree};
    bool has_trbe = false;

    for (size_t i = description->nodes->len; i-- > 0;) {
        enum cssim_kind kind = description_node(description, i)->kind;
        if (kind == CSSIM_KIND_TRBE && !has_trbe) {
            set_cells(&builder, begin_component(&builder, i, "trbe"), "interrupts",
                      (uint32_t[]){GIC_PPI, trbe_interrupt, LEVEL_HIGH}, 3);
            has_trbe = true;
        } else if (kind != CSSIM_KIND_TRBE &&
                   cssim_kind_describe(kind)->inputs + cssim_kind_describe(kind)->outputs > 0) {
            add_component(&builder, i);
        }
    }
    add_surroundings(&builder);
    return builder.failure == 0 || fail(error, "%s does not fit in the guest's device tree (%s)",
                                        description->name, fdt_strerror(builder.failure));
}
