/* What came of a trial. */
#include "explore/trial.h"

uint64_t trial_overwritten(const struct trial *trial, size_t sink)
{
    uint64_t stored = trial_counter(trial, sink, "bytes_stored");

    for (guint i = 0; i < trial->outlets->len; i++) {
        const struct sink_plan *plan = &TRIAL_OUTLET(trial, i)->sink.plan;
        if (plan->node == sink && plan->wraps) {
            return stored - MIN(stored, plan->buffer_size);
        }
    }
    return 0;
}

json_object *trial_stats(const struct trial *trial)
{
    const struct design *design = trial->design;
    json_object *stats = stats_new("sweep", design->description, trial->machine->platform);
    uint64_t history = trial->ended_at - trial->began_at;

    stats_set_number(stats, "bus_cycles", history);
    for (guint i = 0; i < design->synthetics->len; i++) {
        const struct synthetic *source = TRIAL_SYNTHETIC(trial, i);
        const char *name = design_name(design, source->node);
        stats_set_text(stats_component(stats, name), "kind", "synthetic source");
        for (size_t k = 0; k < SYNTHETIC_COUNTERS; k++) {
            stats_set_number(stats_component(stats, name), synthetic_counters[k],
                             trial_counter(trial, source->node, synthetic_counters[k]));
        }
        stats_add_loss(stats, name, "overflow", source->bytes_lost);
    }
    for (guint i = 0; i < design->bridges->len; i++) {
        const char *name =
            design_name(design, g_array_index(design->bridges, struct bridge, i).node);
        stats_set_text(stats_component(stats, name), "kind", "link");
    }
    for (guint i = 0; i < trial->outlets->len; i++) {
        const struct sink_plan *plan = &TRIAL_OUTLET(trial, i)->sink.plan;
        const char *name = design_name(design, plan->node);
        uint64_t lost = trial_overwritten(trial, plan->node);
        uint64_t kept = trial_counter(trial, plan->node, "bytes_stored") - lost;
        stats_set_number(stats_add_buffer(stats, name,
                                          TRIAL_OUTLET(trial, i)->sink.kind == CSSIM_KIND_TRBE,
                                          kept),
                         "capacity", plan->buffer_size);
        stats_add_loss(stats, name, "wrap", lost);
        history = MIN(history, TRIAL_OUTLET(trial, i)->history.shortest);
    }
    for (guint i = 0; i < design->description->links->len; i++) {
        stats_set_number(json_object_array_get_idx(json_object_object_get(stats, "links"), i),
                         "capacity", design_link_capacity(design, i));
    }
    stats_set_number(stats, "history_cycles", history);
    return stats;
}
