#include "formats/stm_stats.h"

#include "cssim/stm.h"

#include <inttypes.h>

static const struct {
    const char *counter;
    const char *what;
} oddities[] = {
    {"writes_dropped", "invariant writes were dropped, because its FIFO was full"},
    {"events_dropped", "hardware events were dropped, because its FIFO was full"},
    {"writes_split",
     "64-bit writes arrived as two halves, in an order that hardware does not promise"},
    {"writes_unaligned", "writes were unaligned, and were traced as if they were not"},
};

GPtrArray *stm_stats_warnings(const struct description *description,
                              const struct cssim_platform *platform)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);

    for (guint node = 0; node < description->nodes->len; node++) {
        const struct cssim_node_config *stm = description_node(description, node);
        for (size_t i = 0; stm->kind == CSSIM_KIND_STM && i < G_N_ELEMENTS(oddities); i++) {
            uint64_t count = cssim_platform_counter(platform, node, oddities[i].counter);
            if (count > 0) {
                g_ptr_array_add(warnings, g_strdup_printf("warning: %s: %" PRIu64 " %s", stm->name,
                                                          count, oddities[i].what));
            }
        }
    }
    return warnings;
}

static json_object *list_masters(const struct description *description,
                                 const struct cssim_node_config *stm)
{
    json_object *masters = json_object_new_object();

    for (unsigned cpu = 0; cpu < description_count(description, CSSIM_KIND_CPU); cpu++) {
        json_object *states = json_object_new_object();
        stats_set_number(states, "secure", cssim_stm_master(stm, cpu, true));
        stats_set_number(states, "non_secure", cssim_stm_master(stm, cpu, false));
        json_object_object_add(masters, description_node(description, cpu)->name, states);
    }
    stats_set_number(masters, "hardware_events", CSSIM_STM_EVENT_MASTER);
    return masters;
}

void stm_stats_add(json_object *stats, const struct description *description,
                   const struct cssim_platform *platform)
{
    g_autoptr(GPtrArray) warnings = stm_stats_warnings(description, platform);

    for (guint i = 0; i < warnings->len; i++) {
        stats_add_note(stats, warnings->pdata[i]);
    }
    for (guint node = 0; node < description->nodes->len; node++) {
        const struct cssim_node_config *stm = description_node(description, node);
        if (stm->kind == CSSIM_KIND_STM) {
            json_object_object_add(stats_component(stats, stm->name), "masters",
                                   list_masters(description, stm));
        }
    }
}

bool stm_stats_has_drops(json_object *stats)
{
    json_object_object_foreach(json_object_object_get(stats, "components"), name, counters)
    {
        (void)name;
        if (stats_number(counters, "writes_dropped") || stats_number(counters, "events_dropped")) {
            return true;
        }
    }
    return false;
}
