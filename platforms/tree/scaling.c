#include "tree/scaling.h"

#include "cssim/stm.h"

static int offset_of(const GArray *offsets, size_t node)
{
    return g_array_index(offsets, int, node);
}

/* `moved_to` has each node's new index, or 0 if it has gone. */
static void follow_moves(struct cssim_node_config *node, const size_t *moved_to)
{
    node->etr = moved_to[node->etr];
    node->rom_table = moved_to[node->rom_table];
    for (unsigned n = 0; n < 2 * CSSIM_MAX_TRIGGERS; n++) {
        struct cssim_trigger_wire *wire =
            &(n % 2 ? node->trigger_outputs : node->trigger_inputs)[n / 2];
        wire->node = (uint16_t)moved_to[wire->node];
        wire->is_connected = wire->node != 0;
    }
}

/* Makes the CPUs, and keeps the other nodes and their links, unless their CPU has gone. */
static void replace_cpus(struct description *description, size_t had, size_t count)
{
    g_autoptr(GArray) nodes = g_array_copy(description->nodes);
    g_autoptr(GArray) offsets = g_array_copy(description->offsets);
    /* Node 0 is a CPU, which has no links, so 0 can stand for one that has gone. */
    size_t moved_to[CSSIM_MAX_NODES] = {0};

    g_array_set_size(description->nodes, 0);
    g_array_set_size(description->offsets, 0);
    for (size_t cpu = 0; cpu < count; cpu++) {
        description_add(description, g_array_index(nodes, struct cssim_node_config, cpu % had),
                        offset_of(offsets, cpu % had));
    }
    for (size_t i = had; i < nodes->len; i++) {
        struct cssim_node_config node = g_array_index(nodes, struct cssim_node_config, i);
        if (!node_has_cpu(&node) || node.cpu < count) {
            moved_to[i] = description_add(description, node, offset_of(offsets, i));
        }
    }
    for (guint i = 0; i < description->nodes->len; i++) {
        follow_moves(description_node(description, i), moved_to);
    }
    for (guint i = description->links->len; i-- > 0;) {
        struct cssim_link_config *link = description_link(description, i);
        link->from = moved_to[link->from];
        link->to = moved_to[link->to];
        if (link->from == 0 || link->to == 0) {
            g_array_remove_index(description->links, i);
        }
    }
}

static size_t add_after_the_rest(struct description *description, struct cssim_node_config node,
                                 int offset)
{
    for (guint i = 0; cssim_kind_describe(node.kind)->has_registers && i < description->nodes->len;
         i++) {
        node.base = MAX(node.base, description_node(description, i)->base + CSSIM_REGISTER_BYTES);
    }
    for (guint i = 0; i < description->nodes->len; i++) {
        const struct cssim_node_config *stm = description_node(description, i);
        if (node.base - stm->stimulus_base < cssim_stm_stimulus_bytes(stm)) {
            node.base = stm->stimulus_base + cssim_stm_stimulus_bytes(stm);
            node.base += -node.base % CSSIM_REGISTER_BYTES;
        }
    }
    return description_add(description, node, offset);
}

static size_t copy_part(struct description *description, size_t model, size_t cpu)
{
    struct cssim_node_config node = *description_node(description, model);

    node.cpu = cpu;
    return add_after_the_rest(description, node, offset_of(description->offsets, model));
}

static void add_link(struct description *description, size_t from, size_t to, unsigned to_port)
{
    g_array_append_vals(description->links, &(struct cssim_link_config){from, 0, to, to_port}, 1);
}

static void join(struct description *description, size_t model, size_t copy)
{
    struct cssim_link_config *link = description_link_from(description, model);

    if (!link) {
        return;
    }
    struct cssim_link_config old = *link;
    size_t to = old.to;
    if (description_free_input(description, to) >=
        cssim_kind_describe(description_node(description, to)->kind)->inputs) {
        to = add_after_the_rest(description, cssim_node_config_make(CSSIM_KIND_FUNNEL, "", 0), -1);
        *link = (struct cssim_link_config){.from = model, .to = to};
        add_link(description, to, old.to, old.to_port);
    }
    add_link(description, copy, to, description_free_input(description, to));
}

static void copy_ctis(struct description *description, size_t model_cpu, size_t cpu)
{
    int model_unit = description_source_of(description, model_cpu);
    size_t moved_to[CSSIM_MAX_NODES];

    for (size_t i = 0; i < CSSIM_MAX_NODES; i++) {
        moved_to[i] = (int)i == model_unit ? (size_t)description_source_of(description, cpu) : i;
    }
    for (guint i = 0; i < description->nodes->len && description->nodes->len <= CSSIM_MAX_NODES;
         i++) {
        const struct cssim_node_config *node = description_node(description, i);
        if (node->is_near_cpu && node->cpu == model_cpu) {
            size_t copy = copy_part(description, i, cpu);
            follow_moves(description_node(description, copy), moved_to);
        }
    }
}

bool scaling_set_cpus(struct description *description, size_t count, GError **error)
{
    size_t had = description_count(description, CSSIM_KIND_CPU);

    if (had == 0) {
        return fail(error, "it has no CPU that --cpus could copy");
    }
    replace_cpus(description, had, count);
    for (size_t cpu = had; cpu < count; cpu++) {
        int source = description_source_of(description, cpu % had);
        int trbe = description_trbe_of(description, cpu % had);
        if (source < 0) {
            continue;
        }
        size_t last = copy_part(description, (size_t)source, cpu);
        if (trbe >= 0) {
            size_t own_trbe = copy_part(description, (size_t)trbe, cpu);
            add_link(description, last, own_trbe, 0);
            last = own_trbe;
        }
        join(description, (size_t)(trbe >= 0 ? trbe : source), last);
    }
    for (size_t cpu = had; cpu < count; cpu++) {
        copy_ctis(description, cpu % had, cpu);
    }
    return true;
}
