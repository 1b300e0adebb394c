/* libfdt puts a new node in front of its siblings, so everything is added from last to first. */
#include "tree/guest_tree.h"

#include "cssim/stm.h"
#include "tree/loader.h"
#include "tree/settings.h"

#include <inttypes.h>

enum {
    FREE_START = 0x0C000000,
    FREE_END = 0x0E000000,
    CHANNELS_START = FREE_START + CSSIM_MAX_NODES * CSSIM_REGISTER_BYTES,
    /* Above QEMU's own. The clock has this one, and each link the next two. */
    FIRST_PHANDLE = 0x10000,
    FIRST_NODE_PHANDLE = 0x20000,
    IDLE_STATE_PHANDLE = FIRST_NODE_PHANDLE + CSSIM_MAX_NODES,
    PSCI_POWER_DOWN = 0x10000,
    IDLE_MICROSECONDS = 100,
    APB_HERTZ = 100000000,
    GIC_PPI = 1,
    LEVEL_HIGH = 4,
    SEED_WORDS = 16,
};

/* Properties that describe the board's surroundings, or that are made afresh here. */
static const char left_out[] =
    "^(#|cssim,|(compatible|reg|reg-names|cpu|" TREE_ASSOCIATED_DEVICE "|arm,primecell-periphid|"
    "status|name|(linux,)?phandle|iommus|interconnects|resets|"
    "interrupts.*|interrupt-parent|clocks|clock-names|assigned-clock.*|power-domain.*)$)";

struct builder {
    const struct description *description;
    void *tree;
    const GArray *links; /* struct cssim_link_config */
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

static bool is_free(uint64_t base, uint64_t size)
{
    return size == 0 || (base >= FREE_START && base <= FREE_END - size);
}

void guest_tree_place(struct description *description)
{
    size_t stms = description_count(description, CSSIM_KIND_STM);
    uint64_t share =
        (FREE_END - CHANNELS_START) / MAX(stms, 1) / CSSIM_REGISTER_BYTES * CSSIM_REGISTER_BYTES;
    uint64_t next = FREE_START;
    uint64_t next_channels = CHANNELS_START;
    bool fits = true;

    for (guint i = 0; i < description->nodes->len; i++) {
        const struct cssim_node_config *node = description_node(description, i);
        fits &= is_free(node->base, cssim_kind_describe(node->kind)->has_registers) &&
                is_free(node->stimulus_base, cssim_stm_stimulus_bytes(node));
    }
    for (guint i = 0; !fits && i < description->nodes->len; i++) {
        struct cssim_node_config *node = description_node(description, i);
        if (cssim_kind_describe(node->kind)->has_registers) {
            node->base = next;
            next += CSSIM_REGISTER_BYTES;
        }
        if (node->kind == CSSIM_KIND_STM) {
            uint64_t *channels = &node->settings[cssim_setting_find(node->kind, "channels")];
            *channels = MIN(*channels, share / CSSIM_STM_CHANNEL_BYTES);
            node->stimulus_base = next_channels;
            next_channels += share;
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

/* The platform's links as Linux sees them: with one from each ETR to its CATU. */
static GArray *guest_links(const struct description *description)
{
    GArray *links = g_array_new(false, false, sizeof(struct cssim_link_config));

    for (guint i = 0; i < description->links->len; i++) {
        const struct cssim_link_config *link = description_link(description, i);
        if (node_has_driver(description_node(description, link->from))) {
            g_array_append_vals(links, link, 1);
        }
    }
    for (guint i = 0; i < description->nodes->len; i++) {
        const struct cssim_node_config *node = description_node(description, i);
        if (node->kind == CSSIM_KIND_CATU) {
            g_array_append_vals(links, &(struct cssim_link_config){.from = node->etr, .to = i}, 1);
        }
    }
    return links;
}

static void add_ports(struct builder *builder, int parent, size_t node, bool is_output)
{
    int ports = -1;

    for (guint i = builder->links->len; i-- > 0;) {
        const struct cssim_link_config *link =
            &g_array_index(builder->links, struct cssim_link_config, i);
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
static void copy_properties(struct builder *builder, int node, size_t index, int offset)
{
    const void *source = g_bytes_get_data(builder->description->tree, NULL);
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
    const struct cssim_node_config *config = description_node(builder->description, index);
    enum cssim_kind kind = node_is_stand_in(config) ? CSSIM_KIND_STATIC_FUNNEL : config->kind;
    int offset = description_offset(builder->description, index);
    const struct tree_binding *binding = tree_bindings;
    int node = check(builder, fdt_add_subnode(builder->tree, 0, name));

    while (binding->kind != kind) {
        binding++;
    }
    if (!node_is_stand_in(config)) {
        copy_properties(builder, node, index, offset);
    }
    if (kind == CSSIM_KIND_CTI &&
        fdt_node_check_compatible(g_bytes_get_data(builder->description->tree, NULL), offset,
                                  TREE_V8_CTI) == 0) {
        add_text(builder, node, "compatible", TREE_V8_CTI);
    }
    add_text(builder, node, "compatible", binding->compatible);
    return node;
}

static uint32_t cpu_phandle(const struct builder *builder, size_t cpu)
{
    g_autofree char *path = g_strdup_printf("/cpus/cpu@%zu", cpu);
    return fdt_get_phandle(builder->tree, fdt_path_offset(builder->tree, path));
}

/* Points a CTI, or one of its connections, at the same device as the place in the board's tree. */
static void copy_association(struct builder *builder, int node, size_t cti, int offset)
{
    const struct description *description = builder->description;
    const struct cssim_node_config *config = description_node(description, cti);
    int device = tree_follow(description->index, offset, TREE_ASSOCIATED_DEVICE);

    if (config->is_near_cpu && tree_follow(description->index, offset, "cpu") >= 0) {
        set_cell(builder, node, "cpu", cpu_phandle(builder, config->cpu));
    }
    /* Of the copies that --cpus has made of a device, the one of its own CPU, or else the first. */
    int found = -1;
    for (guint i = 0; device >= 0 && i < description->nodes->len; i++) {
        const struct cssim_node_config *other = description_node(description, i);
        if (description_offset(description, i) == device && node_has_driver(other) &&
            (found < 0 || (config->is_near_cpu && other->cpu == config->cpu))) {
            found = (int)i;
        }
    }
    if (found >= 0) {
        set_cell(builder, node, TREE_ASSOCIATED_DEVICE, FIRST_NODE_PHANDLE + (uint32_t)found);
    }
}

static void add_connections(struct builder *builder, int node, size_t cti)
{
    const struct description *description = builder->description;
    const void *source = g_bytes_get_data(description->tree, NULL);
    g_autoptr(GArray) connections = g_array_new(false, false, sizeof(int));
    int offset;

    set_cell(builder, node, "arm,cti-ctm-id",
             (uint32_t)cssim_node_config_get(description_node(description, cti), "cti-ctm-id"));
    copy_association(builder, node, cti, description_offset(description, cti));
    fdt_for_each_subnode(offset, source, description_offset(description, cti))
    {
        g_array_prepend_val(connections, offset);
    }
    for (guint i = 0; i < connections->len; i++) {
        offset = g_array_index(connections, int, i);
        int connection = check(
            builder, fdt_add_subnode(builder->tree, node, fdt_get_name(source, offset, NULL)));
        copy_properties(builder, connection, cti, offset);
        copy_association(builder, connection, cti, offset);
    }
}

static void add_registers(struct builder *builder, int node, const struct cssim_node_config *config)
{
    const uint32_t ranges[] = {
        0, (uint32_t)config->base,          0, CSSIM_REGISTER_BYTES,
        0, (uint32_t)config->stimulus_base, 0, (uint32_t)cssim_stm_stimulus_bytes(config)};

    add_text(builder, node, "compatible", "arm,primecell");
    set_cells(builder, node, "reg", ranges, config->kind == CSSIM_KIND_STM ? 8 : 4);
    if (config->kind == CSSIM_KIND_STM) {
        add_text(builder, node, "reg-names", "stm-base");
        add_text(builder, node, "reg-names", TREE_STIMULUS_RANGE);
    }
    set_cell(builder, node, "clocks", FIRST_PHANDLE);
    add_text(builder, node, "clock-names", "apb_pclk");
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

    set_cell(builder, node, "phandle", FIRST_NODE_PHANDLE + (uint32_t)index);
    if (info->has_registers) {
        add_registers(builder, node, config);
    }
    if (info->belongs_to_cpu) {
        set_cell(builder, node, "cpu", cpu_phandle(builder, config->cpu));
    }
    if (config->kind == CSSIM_KIND_ETR) {
        add_etr_settings(builder, node, config);
    } else if (config->kind == CSSIM_KIND_CTI) {
        add_connections(builder, node, index);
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

bool guest_tree_has_idle_state(const struct description *description)
{
    const void *source = g_bytes_get_data(description->tree, NULL);
    return fdt_getprop(source, fdt_path_offset(source, "/cpus"), "cssim,power-down-idle", NULL);
}

/* QEMU only waits in it, but Linux saves and restores what it would lose. */
static void add_idle_state(struct builder *builder)
{
    static const char *const times[] = {"entry-latency-us", "exit-latency-us", "min-residency-us"};

    if (!guest_tree_has_idle_state(builder->description)) {
        return;
    }
    for (size_t cpu = 0; cpu < description_count(builder->description, CSSIM_KIND_CPU); cpu++) {
        set_cell(builder, fdt_node_offset_by_phandle(builder->tree, cpu_phandle(builder, cpu)),
                 "cpu-idle-states", IDLE_STATE_PHANDLE);
    }
    int states =
        check(builder, fdt_add_subnode(builder->tree, fdt_path_offset(builder->tree, "/cpus"),
                                       "idle-states"));
    add_text(builder, states, "entry-method", "psci");
    int state = check(builder, fdt_add_subnode(builder->tree, states, "cpu-off"));
    add_text(builder, state, "compatible", "arm,idle-state");
    set_cell(builder, state, "arm,psci-suspend-param", PSCI_POWER_DOWN);
    set_cell(builder, state, "phandle", IDLE_STATE_PHANDLE);
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        set_cell(builder, state, times[i], IDLE_MICROSECONDS);
    }
}

bool guest_tree_add(const struct description *description, void *tree, unsigned trbe_interrupt,
                    GError **error)
{
    g_autoptr(GArray) links = guest_links(description);
    struct builder builder = {description, tree, links};
    bool has_trbe = false;

    for (size_t i = description->nodes->len; i-- > 0;) {
        enum cssim_kind kind = description_node(description, i)->kind;
        if (kind == CSSIM_KIND_TRBE && !has_trbe) {
            set_cells(&builder, begin_component(&builder, i, "trbe"), "interrupts",
                      (uint32_t[]){GIC_PPI, trbe_interrupt, LEVEL_HIGH}, 3);
            has_trbe = true;
        } else if (kind != CSSIM_KIND_TRBE && node_has_driver(description_node(description, i))) {
            add_component(&builder, i);
        }
    }
    add_surroundings(&builder);
    add_idle_state(&builder);
    return builder.failure == 0 || fail(error, "%s does not fit in the guest's device tree (%s)",
                                        description->name, fdt_strerror(builder.failure));
}
