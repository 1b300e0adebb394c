#include "record/route.h"

#include "driver/system.h"
#include "tree/findings.h"

enum {
    HOLD_TIME = 7 /* as Linux sets it */
};

static void add_source(struct route *route, size_t source, size_t sink)
{
    route->sources[route->source_count] = source;
    route->sinks[route->source_count++] = sink;
}

/*
 * Searches upstream from a shared sink, breadth first, so that each way is a shortest one. Returns
 * the number of CPUs that use it. `sink` may be -1 for none.
 */
static size_t find_ways(const struct description *description, int sink, bool prefers_trbe,
                        struct route *route)
{
    size_t queue[CSSIM_MAX_NODES] = {(size_t)sink};
    size_t count = sink >= 0;
    size_t users = 0;

    *route = (struct route){0};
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
    for (size_t cpu = 0; cpu < description_count(description, CSSIM_KIND_CPU); cpu++) {
        int source = description_source_of(description, cpu);
        int trbe = description_trbe_of(description, cpu);
        if (prefers_trbe && trbe >= 0) {
            route->next_link[source] = -1;
            add_source(route, (size_t)source, (size_t)trbe);
        } else if (source >= 0 && route->next_link[source] >= 0) {
            add_source(route, (size_t)source, (size_t)sink);
            users++;
        }
    }
    return users;
}

/* An ETR if there is one; or else as many CPUs as can be, into a TMC before any other sink. */
static size_t merit_of(enum cssim_kind kind, size_t users)
{
    size_t rank = kind == CSSIM_KIND_ETB10 ? 0 : kind == CSSIM_KIND_TPIU ? 1 : 2;
    return users ? 3 * (users + (kind == CSSIM_KIND_ETR ? CSSIM_MAX_NODES : 0)) + rank : 0;
}

static bool find_default(const struct description *description, struct route *route, GError **error)
{
    size_t best_merit = 0;
    int best = -1;

    for (int node = 0; node < (int)description->nodes->len; node++) {
        const struct cssim_node_config *config = description_node(description, (size_t)node);
        size_t users = node_is_sink(config) ? find_ways(description, node, true, route) : 0;
        size_t merit = merit_of(config->kind, users);
        if (merit > best_merit) {
            best_merit = merit;
            best = node;
        }
    }
    find_ways(description, best, true, route);
    if (route->source_count > 0) {
        return true;
    }
    g_autofree char *reason = findings_missing_link(description);
    return fail(error, "%s: no trace unit has a path to a sink: %s", description->name, reason);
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
    return find_ways(description, sink, false, route) > 0 ||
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

/* A TPIU runs from reset, and would hold back the replicator in front of it. */
static bool stop_ports(const struct machine *machine, GError **error)
{
    for (size_t node = 0; node < machine->description->nodes->len; node++) {
        if (description_node(machine->description, node)->kind != CSSIM_KIND_TPIU) {
            continue;
        }
        struct cssim_fw_device tpiu = machine_device(machine, node);
        if (!machine_check(machine, node, cssim_fw_claim(tpiu), error) ||
            !machine_check(machine, node, cssim_fw_tpiu_stop(tpiu), error)) {
            return false;
        }
        cssim_fw_release(tpiu);
    }
    return true;
}

bool route_open(const struct route *route, const struct machine *machine, GError **error)
{
    const struct description *description = machine->description;
    uint8_t used_inputs[CSSIM_MAX_NODES] = {0};

    for (size_t i = 0; i < route->source_count; i++) {
        for (size_t node = route->sources[i]; route->next_link[node] >= 0;) {
            const struct cssim_link_config *link =
                description_link(description, (size_t)route->next_link[node]);
            used_inputs[link->to] |= (uint8_t)(1U << link->to_port);
            node = link->to;
        }
    }
    for (size_t node = 0; node < description->nodes->len; node++) {
        if (route->next_link[node] >= 0 && used_inputs[node] &&
            !machine_check(machine, node, open_link(route, machine, node, used_inputs[node]),
                           error)) {
            return false;
        }
    }
    return stop_ports(machine, error);
}
