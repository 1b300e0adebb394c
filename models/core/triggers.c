/*
 * Trigger outputs, and the cross-trigger matrices that join CTIs. What a node does to an output in
 * one cycle reaches other nodes between that cycle and the next, while none of them is ticking, so
 * the order of nodes cannot matter.
 */
#include "core/triggers.h"

static bool is_cti(const struct node *node)
{
    return node->type == &cssim_cti_type;
}

/* A CTI that is awake keeps the engine from skipping this cycle. */
static void schedule(struct cssim_platform *platform)
{
    platform->has_new_triggers = true;
    for (size_t i = 0; i < platform->node_count; i++) {
        if (is_cti(platform->nodes[i])) {
            cssim_engine_wake(platform->nodes[i], platform->now);
        }
    }
}

static void tell_observer(const struct node *node, unsigned output)
{
    const struct cssim_observer *observer = &node->platform->observer;

    if (observer->trigger) {
        observer->trigger(observer->context, node->index, output, node->platform->now);
    }
}

void cssim_trigger_pulse(struct node *node, unsigned output)
{
    tell_observer(node, output);
    if (node->routed_triggers & BIT(output)) {
        node->trigger_pulses |= BIT(output);
        schedule(node->platform);
    }
}

void cssim_trigger_set_levels(struct node *node, uint32_t levels)
{
    uint32_t changed = levels ^ node->trigger_levels;

    node->trigger_levels = levels;
    if (changed & node->routed_triggers) {
        schedule(node->platform);
    }
    for (uint32_t risen = changed & levels; risen; risen &= risen - 1) {
        tell_observer(node, (unsigned)__builtin_ctz(risen));
    }
}

void cssim_triggers_reroute(struct cssim_platform *platform)
{
    for (size_t i = 0; i < platform->node_count; i++) {
        platform->nodes[i]->routed_triggers = 0;
    }
    for (size_t i = 0; i < platform->node_count; i++) {
        if (is_cti(platform->nodes[i])) {
            cssim_cti_route(platform->nodes[i]);
        }
    }
    schedule(platform);
}

void cssim_triggers_deliver(struct cssim_platform *platform)
{
    struct activity matrices[CTI_MATRICES] = {0};

    platform->has_new_triggers = false;
    for (size_t i = 0; i < platform->node_count; i++) {
        if (is_cti(platform->nodes[i])) {
            cssim_cti_gather(platform->nodes[i], matrices);
        }
    }
    for (size_t i = 0; i < platform->node_count; i++) {
        platform->nodes[i]->trigger_pulses = 0;
    }
    for (size_t i = 0; i < platform->node_count; i++) {
        if (is_cti(platform->nodes[i])) {
            cssim_cti_scatter(platform->nodes[i], matrices);
        }
    }
}
