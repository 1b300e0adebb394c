#include "record/route.h"

enum {
    HOLD_TIME = 7 /* as Linux sets it */
};

/* Searches upstream from the sink, breadth first, so that each way is a shortest one. */
static void find_ways(const struct description *description, size_t sink, struct route *route)
{
    size_t queue[CSSIM_MAX_NODES] = {sink};
    size_t count = 1;

    *route = (struct route){.sink = sink};
    for (size_t node = 0; node < CSSIM_MAX_NODES; node++) {
        route->next_link[node] = -1;
    }
    for (size_t next = 0; next < count; next++) {
        for (guint i = 0; i < description->links->len; i++) {
            const struct cssim_link_config *link = description_link(description, i);
            if (link->to == queue[next] && route->next_link[link->from] < 0) {
                route->next_link[link->from] = (int)i;
                queue[count++] = link->from;
            }
        }
    }
    for (size_t cpu = 0; cpu < description->nodes->len; cpu++) {
        for (size_t i = 1; i < count; i++) {
            const struct cssim_node_config *node = description_node(description, queue[i]);
            if (node_is_source(node) && node->cpu == cpu) {
                route->sources[route->source_count++] = queue[i];
            }
        }
    }
}

static size_t merit(const struct description *description, const struct route *route)
{
    bool is_etr = description_node(description, route->sink)->kind == CSSIM_KIND_ETR;
    return route->source_count + (is_etr && route->source_count ? CSSIM_MAX_NODES : 0);
}

static bool find_default(const struct description *description, struct route *route, GError **error)
{
    g_autofree struct route *candidate = g_new(struct route, 1);

    *route = (struct route){0};
    for (size_t node = 0; node < description->nodes->len; node++) {
        if (!node_is_sink(description_node(description, node))) {
            continue;
        }
        find_ways(description, node, candidate);
        if (merit(description, candidate) > merit(description, route)) {
            *route = *candidate;
        }
    }
    return route->source_count > 0 ||
           fail(error, "%s: no trace unit has a path to a sink; 'cssim show %s' draws the links",
                description->name, description->name);
}

bool route_find(const struct description *description, const char *sink_name, struct route *route,
                GError **error)
{
    if (!*sink_name) {
        return find_default(description, route, error);
    }
    int sink = description_find(description, sink_name);
    if (sink < 0 || !node_is_sink(description_node(description, (size_t)sink))) {
        g_autofree char *sinks = description_names(description, node_is_sink);
        return fail(error, "%s has no sink named %s; it has %s", description->name, sink_name,
                    *sinks ? sinks : "none");
    }
    find_ways(description, (size_t)sink, route);
    return route->source_count > 0 ||
           fail(error, "%s: no trace unit has a path to %s; choose another sink", description->name,
                sink_name);
}

static enum cssim_fw_status open_link(const struct route *route, const struct machine *machine,
                                      size_t node, uint8_t inputs)
{
    const struct description *description = machine->description;
    enum cssim_kind kind = description_node(description, node)->kind;
    struct cssim_fw_device device = machine_device(machine, node);
    enum cssim_fw_status status =
        cssim_kind_describe(kind)->has_registers ? cssim_fw_claim(device) : CSSIM_FW_OK;

    if (status != CSSIM_FW_OK) {
        return status;
    }
    if (kind == CSSIM_KIND_FUNNEL) {
        cssim_fw_funnel_set(device, inputs, HOLD_TIME, 0);
    } else if (kind == CSSIM_KIND_REPLICATOR) {
        size_t link = (size_t)route->next_link[node];
        cssim_fw_replicator_set(device, 1U << description_link(description, link)->from_port);
    } else if (kind == CSSIM_KIND_ETF) {
        return cssim_fw_tmc_enable(device, CSSIM_FW_TMC_HARDWARE_FIFO, NULL);
    }
    return CSSIM_FW_OK;
}

bool route_open(const struct route *route, const struct machine *machine, GError **error)
{
    const struct description *description = machine->description;
    uint8_t used_inputs[CSSIM_MAX_NODES] = {0};

    for (size_t i = 0; i < route->source_count; i++) {
        for (size_t node = route->sources[i]; node != route->sink;) {
            const struct cssim_link_config *link =
                description_link(description, (size_t)route->next_link[node]);
            used_inputs[link->to] |= (uint8_t)(1U << link->to_port);
            node = link->to;
        }
    }
    for (size_t node = 0; node < description->nodes->len; node++) {
        if (node != route->sink && used_inputs[node] &&
            !machine_check(machine, node, open_link(route, machine, node, used_inputs[node]),
                           error)) {
            return false;
        }
    }
    return true;
}
