/* Checks a configuration before anything is built from it. */
#include "core/platform.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 2, 3))) static bool fail(struct cssim_error *error,
                                                       const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
    return false;
}

static bool check_settings(const struct cssim_node_config *node, struct cssim_error *error)
{
    const struct cssim_kind_info *info = cssim_kind_describe(node->kind);

    for (size_t i = 0; i < info->setting_count; i++) {
        if (!cssim_setting_allows(&info->settings[i], node->settings[i])) {
            return fail(error, "%s.%s cannot be %" PRIu64, node->name, info->settings[i].name,
                        node->settings[i]);
        }
    }
    return true;
}

static bool check_node(const struct cssim_platform_config *config, size_t index,
                       struct cssim_error *error)
{
    const struct cssim_node_config *node = &config->nodes[index];

    if ((unsigned)node->kind >= CSSIM_KIND_COUNT) {
        return fail(error, "%s is of no known kind", node->name);
    }
    const struct node_type *type = cssim_node_type(node->kind);
    if (type->info.belongs_to_cpu &&
        (node->cpu >= config->node_count || config->nodes[node->cpu].kind != CSSIM_KIND_CPU)) {
        return fail(error, "%s belongs to no CPU", node->name);
    }
    if (type->info.has_registers && node->base % CSSIM_REGISTER_BYTES != 0) {
        return fail(error, "%s is at 0x%" PRIx64 "; move it to a 4 KiB boundary", node->name,
                    node->base);
    }
    for (const struct cssim_node_config *other = config->nodes; other < node; other++) {
        const struct node_type *other_type = cssim_node_type(other->kind);
        if (type->info.has_registers && other_type->info.has_registers &&
            other->base == node->base) {
            return fail(error, "%s and %s are both at 0x%" PRIx64 "; move one", other->name,
                        node->name, node->base);
        }
        if (type->info.belongs_to_cpu && other_type->info.belongs_to_cpu &&
            !type->source == !other_type->source && other->cpu == node->cpu) {
            return fail(error, "%s and %s both trace %s; give each its own CPU", other->name,
                        node->name, config->nodes[node->cpu].name);
        }
    }
    return check_settings(node, error);
}

static bool check_link(const struct cssim_platform_config *config, size_t index,
                       struct cssim_error *error)
{
    const struct cssim_link_config *link = &config->links[index];

    if (link->from >= config->node_count || link->to >= config->node_count) {
        return fail(error, "link %zu names a node that does not exist", index);
    }
    const struct cssim_node_config *from = &config->nodes[link->from];
    const struct cssim_node_config *to = &config->nodes[link->to];
    if (link->from_port >= cssim_kind_describe(from->kind)->outputs) {
        return fail(error, "%s has no output port %u; it has %u, numbered from 0", from->name,
                    link->from_port, cssim_kind_describe(from->kind)->outputs);
    }
    if (link->to_port >= cssim_kind_describe(to->kind)->inputs) {
        return fail(error, "%s has no input port %u; it has %u, numbered from 0", to->name,
                    link->to_port, cssim_kind_describe(to->kind)->inputs);
    }
    for (const struct cssim_link_config *other = config->links; other < link; other++) {
        if (other->from == link->from && other->from_port == link->from_port) {
            return fail(error, "output port %u of %s has two links; put a replicator there",
                        link->from_port, from->name);
        }
        if (other->to == link->to && other->to_port == link->to_port) {
            return fail(error, "input port %u of %s has two links; give each a port of a funnel",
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
    return fail(error, "the link from %s to %s is part of a loop; trace must flow one way",
                config->nodes[last->from].name, config->nodes[last->to].name);
}

bool cssim_platform_check(const struct cssim_platform_config *config, struct cssim_error *error)
{
    size_t of_kind[CSSIM_KIND_COUNT] = {0};

    if (config->node_count > CSSIM_MAX_NODES) {
        return fail(error, "a platform has at most %d nodes", CSSIM_MAX_NODES);
    }
    for (size_t i = 0; i < config->node_count; i++) {
        if (!check_node(config, i, error)) {
            return false;
        }
        of_kind[config->nodes[i].kind]++;
    }
    if (of_kind[CSSIM_KIND_BUS] != 1 || of_kind[CSSIM_KIND_TIMESTAMP_GENERATOR] > 1) {
        return fail(error, "a platform has one bus node and at most one timestamp generator");
    }
    for (size_t i = 0; i < config->link_count; i++) {
        if (!check_link(config, i, error)) {
            return false;
        }
    }
    return check_for_loops(config, error);
}
