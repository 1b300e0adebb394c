/*
 * An ETMv4's single-shot, counters, sequencer, resource selectors and events.
 *
 * They move in steps: one for each cycle, and one, which takes no time, for each instruction and
 * each pulse on the external inputs. Within a step, a change goes from the comparators to the
 * single-shot, the counters, the sequencer and the events. Going back takes another step.
 *
 * A pulse lasts one step: an input, a single comparator, the single-shot, or a counter that reloads
 * itself. All else is a level. A counter counts the pulses of its event, or the cycles of a level.
 */
#ifndef CSSIM_ETM4_RESOURCES_H
#define CSSIM_ETM4_RESOURCES_H

#include "core/util.h"

#include <stdbool.h>

enum {
    ETM4_COUNTERS = 2,
    ETM4_SELECTORS = 16,
    ETM4_EVENTS = 4,
    ETM4_SEQUENCER_STATES = 4,
    EVENT_NEVER = 0,
    EVENT_ALWAYS = 1,
};

/* A set of resources has a byte for each group of TRCRSCTLR. */
enum resource_group {
    GROUP_INPUTS = 0,
    GROUP_COUNTERS = 2, /* and, from bit 4, the sequencer's states */
    GROUP_SINGLE_SHOTS = 3,
    GROUP_POINTS = 4,
    GROUP_RANGES = 5,
    GROUP_CONTEXT_IDS = 6,
    GROUP_VMIDS = 7,
    RESOURCE_GROUPS = 8,
};

static inline uint64_t resources_in(unsigned group, unsigned members)
{
    return (uint64_t)(uint8_t)members << 8 * group;
}

static inline uint8_t members_of(uint64_t resources, unsigned group)
{
    return (uint8_t)(resources >> 8 * group);
}

/* What the events lead to. The first four are those of TRCEVENTCTL0R. */
enum {
    OUTCOME_TIMESTAMP_BIT = ETM4_EVENTS,
    OUTCOME_VIEW_BIT,
    OUTCOMES,
    OUTCOME_EVENTS = BIT(ETM4_EVENTS) - 1,
    OUTCOME_TIMESTAMP = BIT(OUTCOME_TIMESTAMP_BIT),
    OUTCOME_VIEW = BIT(OUTCOME_VIEW_BIT),
};

/* An event is a byte, as in the registers: a selector, or with bit 7 a pair of them. */
struct resource_config {
    struct {
        uint64_t resources;
        bool inverts;
        bool inverts_pair;
    } selectors[ETM4_SELECTORS];
    struct counter_config {
        uint16_t reload;
        uint8_t count_event;
        uint8_t reload_event;
        bool reloads_itself;
        bool is_chained;
    } counters[ETM4_COUNTERS];
    uint8_t forward_events[ETM4_SEQUENCER_STATES - 1];
    uint8_t backward_events[ETM4_SEQUENCER_STATES - 1];
    uint8_t reset_event;
    uint64_t shot_comparators;
    bool shoots_again;
    uint8_t outcome_events[OUTCOMES];
};

struct resources {
    uint64_t held; /* the ranges and IDs that the last instruction matched */
    uint16_t counts[ETM4_COUNTERS];
    uint8_t state;
    bool has_shot;
};

/* Each of these steps returns its outcomes. */
unsigned cssim_resources_instruction(const struct resource_config *config,
                                     struct resources *resources, uint64_t points, uint64_t held);
unsigned cssim_resources_inputs(const struct resource_config *config, struct resources *resources,
                                unsigned inputs);
unsigned cssim_resources_cycles(const struct resource_config *config, struct resources *resources,
                                uint64_t cycles);

/* The outcomes of the levels alone. */
unsigned cssim_resources_outcomes(const struct resource_config *config,
                                  const struct resources *resources);

/* The cycles from now that change no level, and raise no event. */
uint64_t cssim_resources_quiet_cycles(const struct resource_config *config,
                                      const struct resources *resources);

/* Whether nothing but counters moves, and those in every cycle or in none, and to no effect. */
bool cssim_resources_are_passive(const struct resource_config *config);

/* What cssim_resources_cycles does to passive resources, at once. */
void cssim_resources_coast(const struct resource_config *config, struct resources *resources,
                           uint64_t cycles);

/* The cycles between firings of an event that is always true or has a free counter, or else 0. */
uint64_t cssim_resources_period(const struct resource_config *config, uint8_t event);

static inline bool resources_are_equal(const struct resources *a, const struct resources *b)
{
    return a->held == b->held && a->counts[0] == b->counts[0] && a->counts[1] == b->counts[1] &&
           a->state == b->state && a->has_shot == b->has_shot;
}

#endif
