/* Where the pulses on trigger outputs go. */
#include "core/platform.h"

void cssim_trigger_pulse(struct node *node, unsigned output)
{
    const struct cssim_observer *observer = &node->platform->observer;

    if (observer->trigger) {
        observer->trigger(observer->context, node->index, output, node->platform->now);
    }
}

void cssim_triggers_deliver(struct cssim_platform *platform)
{
    platform->has_new_triggers = false;
}
