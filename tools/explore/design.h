/* One point of a study: the platform, and how a driver is to program it. */
#ifndef CSSIM_EXPLORE_DESIGN_H
#define CSSIM_EXPLORE_DESIGN_H

#include "explore/bridge.h"
#include "explore/study.h"
#include "explore/synthetic.h"

struct design {
    const struct study *study;
    struct description *description;
    struct knobs knobs;
    uint64_t bus_hertz;
    struct event_spec event;
    char *terms; /* of the event, as text */
    /* With no -e, a boot has its own options, but for those that --set changes. */
    bool keeps_guest_options;
    uint8_t excluded_levels; /* for a boot, with -e */
    bool stalls;
    /* Its sources are those of the lanes, and then the synthetic ones. */
    struct route route;
    GArray *sinks;      /* struct sink_plan */
    GArray *synthetics; /* struct synthetic */
    GArray *bridges;    /* struct bridge */
};

struct design *design_new(const struct study *study, size_t point, GError **error);
void design_free(struct design *design);
DEFINE_AUTO(design)

struct cssim_fw_trace_options design_trace_options(const struct design *design, size_t lane);

/* The bytes a second that a link can carry. */
uint64_t design_link_capacity(const struct design *design, size_t link);

static inline const char *design_name(const struct design *design, size_t node)
{
    return description_node(design->description, node)->name;
}

#endif
