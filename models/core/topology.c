/* Checks a configuration before anything is built from it. */
#include "core/platform.h"
#include "cssim/stm.h"

#include <inttypes.h>

static bool check_settings(const struct cssim_node_config *node, struct cssim_error *error)
{
    const struct cssim_kind_info *info = cssim_kind_describe(node->kind);

    for (size_t i = 0; i < info->setting_count; i++) {
        if (!cssim_setting_allows(&info->settings[i], node->settings[i])) {
            return cssim_fail(error, "%s.%s cannot be %" PRIu64, node->name, info->settings[i].name,
                              node->settings[i]);
        }
    }
    return true;
}

static bool is_of_kind(const struct cssim_platform_config *config, size_t index,
                       enum cssim_kind kind)
{
    return index < config->node_count && config->nodes[index].kind == kind;
}

static bool check_node(const struct cssim_platform_config *config, size_t index,
                       struct cssim_error *error)
{
    const struct cssim_node_config *node = &config->nodes[index];

    if ((unsigned)node->kind >= CSSIM_KIND_COUNT) {
        return cssim_fail(error, "%s is of no known kind", node->name);
    }
    const struct node_type *type = cssim_node_type(node->kind);
    if (type->info.belongs_to_cpu && !is_of_kind(config, node->cpu, CSSIM_KIND_CPU)) {
        return cssim_fail(error, "%s belongs to no CPU", node->name);
    }
    if (node->stimulus_base % CSSIM_STM_CHANNEL_BYTES != 0) {
        return cssim_fail(error, "the channels of %s must start on a 256-byte boundary",
                          node->name);
    }
    if (type->info.has_registers && node->base % CSSIM_REGISTER_BYTES != 0) {
        return cssim_fail(error, "%s is at 0x%" PRIx64 "; move it to a 4 KiB boundary", node->name,
                          node->base);
    }
    for (const struct cssim_node_config *other = config->nodes; other < node; other++) {
        const struct node_type *other_type = cssim_node_type(other->kind);
        if (type->info.has_registers && other_type->info.has_registers &&
            other->base == node->base) {
            return cssim_fail(error, "%s and %s are both at 0x%" PRIx64 "; move one", other->name,
                              node->name, node->base);
        }
        if (type->info.belongs_to_cpu && other_type->info.belongs_to_cpu &&
            !type->source == !other_type->source && other->cpu == node->cpu) {
            return cssim_fail(error, "%s and %s both trace %s; give each its own CPU", other->name,
                              node->name, config->nodes[node->cpu].name);
        }
    }
    return check_settings(node, error);
}

static bool overlap(uint64_t start, uint64_t size, uint64_t other_start, uint64_t other_size)
{
    return size && other_size && (start - other_start < other_size || other_start - start < size);
}

static bool check_channels(const struct cssim_platform_config *config,
                           const struct cssim_node_config *stm, struct cssim_error *error)
{
    uint64_t size = cssim_stm_stimulus_bytes(stm);

    for (size_t i = 0; i < config->node_count; i++) {
        const struct cssim_node_config *other = &config->nodes[i];
        bool has_registers = cssim_kind_describe(other->kind)->has_registers;
        if (overlap(stm->stimulus_base, size, other->base,
                    has_registers ? CSSIM_REGISTER_BYTES : 0) ||
            (other != stm && overlap(stm->stimulus_base, size, other->stimulus_base,
                                     cssim_stm_stimulus_bytes(other)))) {
            return cssim_fail(error, "the channels of %s at 0x%" PRIx64 " overlap %s; move one",
                              stm->name, stm->stimulus_base, other->name);
        }
    }
    return true;
}

static bool check_catu(const struct cssim_platform_config *config,
                       const struct cssim_node_config *catu, struct cssim_error *error)
{
    if (!is_of_kind(config, catu->etr, CSSIM_KIND_ETR)) {
        return cssim_fail(error, "%s serves no ETR; link one to it", catu->name);
    }
    for (const struct cssim_node_config *other = config->nodes; other < catu; other++) {
        if (other->kind == CSSIM_KIND_CATU && other->etr == catu->etr) {
            return cssim_fail(error, "%s and %s both serve %s; keep one", other->name, catu->name,
                              config->nodes[catu->etr].name);
        }
    }
    return true;
}

static bool check_triggers(const struct cssim_platform_config *config,
                           const struct cssim_node_config *cti, struct cssim_error *error)
{
    uint64_t count = cssim_node_config_get(cti, "triggers");

    for (unsigned n = 0; n < CSSIM_MAX_TRIGGERS; n++) {
        const struct cssim_trigger_wire *in = &cti->trigger_inputs[n];
        const struct cssim_trigger_wire *out = &cti->trigger_outputs[n];
        if ((in->is_connected || out->is_connected) && n >= count) {
            return cssim_fail(error, "%s has no trigger %u; it has %" PRIu64 ", numbered from 0",
                              cti->name, n, count);
        }
        if ((in->is_connected &&
             (in->node >= config->node_count || in->signal >= CSSIM_MAX_TRIGGERS)) ||
            (out->is_connected && out->node >= config->node_count)) {
            return cssim_fail(error, "trigger %u of %s names a signal that does not exist", n,
                              cti->name);
        }
    }
    return true;
}

static bool check_rom_table(const struct cssim_platform_config *config, size_t table, bool is_first,
                            struct cssim_error *error)
{
    const struct cssim_node_config *nodes = config->nodes;
    size_t entries = 0;

    for (size_t i = 0; i < config->node_count; i++) {
        if (!cssim_rom_table_lists(table, is_first, &nodes[i], i)) {
            continue;
        }
        if (nodes[i].base - nodes[table].base + INT32_MAX >= UINT32_MAX) {
            return cssim_fail(error, "%s is 2 GiB or more from %s, which lists it; move one",
                              nodes[i].name, nodes[table].name);
        }
        entries++;
    }
    return entries <= CSSIM_MAX_ROM_ENTRIES ||
           cssim_fail(error, "%s can list at most %d components", nodes[table].name,
                      CSSIM_MAX_ROM_ENTRIES);
}

/* What nodes say of others, once each is known to be sound in itself. */
static bool check_references(const struct cssim_platform_config *config, struct cssim_error *error)
{
    bool is_sound = true;
    size_t tables = 0;

    for (size_t i = 0; is_sound && i < config->node_count; i++) {
        const struct cssim_node_config *node = &config->nodes[i];
        if (node->rom_table && !is_of_kind(config, node->rom_table, CSSIM_KIND_ROM_TABLE)) {
            return cssim_fail(error, "%s is listed by no ROM table", node->name);
        }
        is_sound = (node->kind != CSSIM_KIND_STM || check_channels(config, node, error)) &&
                   (node->kind != CSSIM_KIND_CATU || check_catu(config, node, error)) &&
                   (node->kind != CSSIM_KIND_CTI || check_triggers(config, node, error)) &&
                   (node->kind != CSSIM_KIND_ROM_TABLE ||
                    check_rom_table(config, i, tables++ == 0, error));
    }
    return is_sound;
}

static bool check_link(const struct cssim_platform_config *config, size_t index,
                       struct cssim_error *error)
{
    const struct cssim_link_config *link = &config->links[index];

    if (link->from >= config->node_count || link->to >= config->node_count) {
        return cssim_fail(error, "link %zu names a node that does not exist", index);
    }
    const struct cssim_node_config *from = &config->nodes[link->from];
    const struct cssim_node_config *to = &config->nodes[link->to];
    if (link->from_port >= cssim_kind_describe(from->kind)->outputs) {
        return cssim_fail(error, "%s has no output port %u; it has %u, numbered from 0", from->name,
                          link->from_port, cssim_kind_describe(from->kind)->outputs);
    }
    if (link->to_port >= cssim_kind_describe(to->kind)->inputs) {
        return cssim_fail(error, "%s has no input port %u; it has %u, numbered from 0", to->name,
                          link->to_port, cssim_kind_describe(to->kind)->inputs);
    }
    for (const struct cssim_link_config *other = config->links; other < link; other++) {
        if (other->from == link->from && other->from_port == link->from_port) {
            return cssim_fail(error, "output port %u of %s has two links; put a replicator there",
                              link->from_port, from->name);
        }
        if (other->to == link->to && other->to_port == link->to_port) {
            return cssim_fail(error,
                              "input port %u of %s has two links; give each a port of a funnel",
                              link->to_port, to->name);
        }
    }
    return true;
}

/* Peels off nodes that have no input left. Whatever stays is on a loop or behind one. */
static bool check_for_loops(const struct cssim_platform_config *config, struct cssim_error *error)
{
    uint16_t inputs_left[CSSIM_MAX_NODES] = {0};
    uint16_t peeled[CSSIM_MAX_NODES];
    size_t peeled_count = 0;

    for (size_t i = 0; i < config->link_count; i++) {
        inputs_left[config->links[i].to]++;
    }
    for (size_t node = 0; node < config->node_count; node++) {
        if (inputs_left[node] == 0) {
            peeled[peeled_count++] = (uint16_t)node;
        }
    }
    for (size_t next = 0; next < peeled_count; next++) {
        for (size_t i = 0; i < config->link_count; i++) {
            const struct cssim_link_config *link = &config->links[i];
            if (link->from == peeled[next] && --inputs_left[link->to] == 0) {
                peeled[peeled_count++] = (uint16_t)link->to;
            }
        }
    }
    if (peeled_count == config->node_count) {
        return true;
    }

    /* Going upstream among those for long enough ends on the loop itself. */
    const struct cssim_link_config *last = NULL;
    for (size_t steps = 0; steps < config->node_count; steps++) {
        const struct cssim_link_config *link = config->links;
        while (inputs_left[link->from] == 0 || (last && link->to != last->from)) {
            link++;
        }
        last = link;
    }
    return cssim_fail(error, "the link from %s to %s is part of a loop; trace must flow one way",
                      config->nodes[last->from].name, config->nodes[last->to].name);
}

bool cssim_platform_check(const struct cssim_platform_config *config, struct cssim_error *error)
{
    size_t of_kind[CSSIM_KIND_COUNT] = {0};

    if (config->node_count > CSSIM_MAX_NODES) {
        return cssim_fail(error, "a platform has at most %d nodes", CSSIM_MAX_NODES);
    }
    for (size_t i = 0; i < config->node_count; i++) {
        if (!check_node(config, i, error)) {
            return false;
        }
        of_kind[config->nodes[i].kind]++;
    }
    if (of_kind[CSSIM_KIND_BUS] != 1 || of_kind[CSSIM_KIND_TIMESTAMP_GENERATOR] > 1) {
        return cssim_fail(error, "a platform has one bus node and at most one timestamp generator");
    }
    for (size_t i = 0; i < config->link_count; i++) {
        if (!check_link(config, i, error)) {
            return false;
        }
    }
    return check_references(config, error) && check_for_loops(config, error);
}
