/* Trigger outputs that are levels, and what the matrix needs of a CTI. */
#ifndef CSSIM_CORE_TRIGGERS_H
#define CSSIM_CORE_TRIGGERS_H

#include "core/platform.h"
#include "cssim/triggers.h"

enum {
    CTI_MATRICES = 16
};

/* A bit for each trigger or channel. */
struct activity {
    uint32_t levels;
    uint32_t pulses;
};

/* Whether a change on an output matters. A burst must stop short of one that does. */
static inline bool trigger_is_heard(const struct node *node, unsigned output)
{
    return (node->routed_triggers & BIT(output)) || node->platform->observer.trigger;
}

/* triggers.c */
void cssim_trigger_set_levels(struct node *node, uint32_t levels);
/* Call when a CTI's registers have changed. */
void cssim_triggers_reroute(struct cssim_platform *platform);

/* cti.c. Marks the outputs that it maps to a channel. */
void cssim_cti_route(const struct node *node);
/* From its inputs to its matrix, and then from the matrix to its outputs. */
void cssim_cti_gather(struct node *node, struct activity *matrices);
void cssim_cti_scatter(struct node *node, const struct activity *matrices);

#endif
