#include "sources/etm4_resources.h"

enum {
    EVENT_IS_PAIR = BIT(7),
    FIRST_STATE_BIT = 4,
};

struct step {
    uint64_t pulses;
    bool is_cycle;
    unsigned decremented; /* a bit for each counter */
};

static bool selects(const struct resource_config *config, unsigned selector, uint64_t active)
{
    return selector < ETM4_SELECTORS && ((config->selectors[selector].resources & active) != 0) !=
                                            config->selectors[selector].inverts;
}

static bool is_true(const struct resource_config *config, uint8_t event, uint64_t active)
{
    unsigned low = 2 * field(event, 3, 0);

    if (!(event & EVENT_IS_PAIR)) {
        return selects(config, field(event, 4, 0), active);
    }
    return low < ETM4_SELECTORS &&
           (selects(config, low, active) && selects(config, low + 1, active)) !=
               config->selectors[low].inverts_pair;
}

static uint64_t levels_of(const struct resource_config *config, const struct resources *resources)
{
    unsigned members = BIT(FIRST_STATE_BIT + resources->state);

    for (unsigned i = 0; i < ETM4_COUNTERS; i++) {
        members |= resources->counts[i] == 0 && !config->counters[i].reloads_itself ? BIT(i) : 0;
    }
    return resources->held | resources_in(GROUP_COUNTERS, members);
}

/* Whether a step is one to count for an event. */
static bool occurs(const struct resource_config *config, uint8_t event, uint64_t levels,
                   const struct step *step)
{
    return event != EVENT_NEVER && is_true(config, event, levels | step->pulses) &&
           (step->is_cycle || !is_true(config, event, levels));
}

static bool is_due(const struct resource_config *config, unsigned counter, uint64_t levels,
                   const struct step *step)
{
    return occurs(config, config->counters[counter].count_event, levels, step) ||
           (counter > 0 && config->counters[counter].is_chained &&
            ((members_of(step->pulses, GROUP_COUNTERS) & BIT(counter - 1)) ||
             occurs(config, config->counters[counter - 1].reload_event, levels, step)));
}

static void move_counters(const struct resource_config *config, struct resources *resources,
                          struct step *step)
{
    const uint64_t levels = levels_of(config, resources);

    /* Twice round, since either counter may count the other's pulse. */
    for (unsigned turn = 0; turn < 2 * ETM4_COUNTERS - 1; turn++) {
        unsigned i = turn % ETM4_COUNTERS;
        if (resources->counts[i] == 0 && config->counters[i].reloads_itself &&
            is_due(config, i, levels, step)) {
            step->pulses |= resources_in(GROUP_COUNTERS, BIT(i));
        }
    }
    for (unsigned i = 0; i < ETM4_COUNTERS; i++) {
        if ((members_of(step->pulses, GROUP_COUNTERS) & BIT(i)) ||
            is_true(config, config->counters[i].reload_event, levels | step->pulses)) {
            resources->counts[i] = config->counters[i].reload;
        } else if (resources->counts[i] > 0 && is_due(config, i, levels, step)) {
            resources->counts[i]--;
            step->decremented |= BIT(i);
        }
    }
}

/* It can pass through several states at once. Reset wins over forward, and that over backward. */
static uint8_t next_state(const struct resource_config *config, uint8_t state, uint64_t active)
{
    uint8_t next = state;

    if (is_true(config, config->reset_event, active)) {
        return 0;
    }
    while (next < ETM4_SEQUENCER_STATES - 1 &&
           is_true(config, config->forward_events[next], active)) {
        next++;
    }
    while (next > 0 && next <= state &&
           is_true(config, config->backward_events[next - 1], active) &&
           !is_true(config, config->forward_events[next - 1], active)) {
        next--;
    }
    return next;
}

static unsigned outcomes_of(const struct resource_config *config, uint64_t active)
{
    unsigned outcomes = 0;

    for (unsigned i = 0; i < OUTCOMES; i++) {
        outcomes |= is_true(config, config->outcome_events[i], active) ? BIT(i) : 0;
    }
    return outcomes;
}

static unsigned take_step(const struct resource_config *config, struct resources *resources,
                          struct step *step)
{
    move_counters(config, resources, step);
    resources->state =
        next_state(config, resources->state, levels_of(config, resources) | step->pulses);
    return outcomes_of(config, levels_of(config, resources) | step->pulses);
}

unsigned cssim_resources_instruction(const struct resource_config *config,
                                     struct resources *resources, uint64_t points, uint64_t held)
{
    struct step step = {points};

    resources->held = held;
    if (((points | held) & config->shot_comparators) &&
        (!resources->has_shot || config->shoots_again)) {
        resources->has_shot = true;
        step.pulses |= resources_in(GROUP_SINGLE_SHOTS, 1);
    }
    return take_step(config, resources, &step);
}

unsigned cssim_resources_inputs(const struct resource_config *config, struct resources *resources,
                                unsigned inputs)
{
    return take_step(config, resources, &(struct step){resources_in(GROUP_INPUTS, inputs)});
}

unsigned cssim_resources_outcomes(const struct resource_config *config,
                                  const struct resources *resources)
{
    return outcomes_of(config, levels_of(config, resources));
}

/* The cycles, from the one just stepped, that change no level and so are all alike. */
static uint64_t like_cycles(const struct resources *before, const struct resources *after,
                            const struct step *step)
{
    uint64_t cycles = after->state == before->state ? NEVER : 0;

    for (unsigned i = 0; i < ETM4_COUNTERS; i++) {
        if (step->decremented & BIT(i)) {
            cycles = min_u64(cycles, after->counts[i]);
        } else if (after->counts[i] != before->counts[i]) {
            cycles = 0;
        }
    }
    return cycles;
}

unsigned cssim_resources_cycles(const struct resource_config *config, struct resources *resources,
                                uint64_t cycles)
{
    unsigned outcomes = 0;

    while (cycles > 0) {
        const struct resources before = *resources;
        struct step step = {.is_cycle = true};

        outcomes |= take_step(config, resources, &step);
        uint64_t more = max_u64(min_u64(like_cycles(&before, resources, &step), cycles), 1) - 1;
        for (unsigned i = 0; i < ETM4_COUNTERS; i++) {
            resources->counts[i] =
                (uint16_t)(resources->counts[i] - (step.decremented & BIT(i) ? more : 0));
        }
        cycles -= 1 + more;
    }
    return outcomes;
}

uint64_t cssim_resources_quiet_cycles(const struct resource_config *config,
                                      const struct resources *resources)
{
    struct resources after = *resources;
    struct step step = {.is_cycle = true};
    unsigned outcomes = take_step(config, &after, &step);

    return outcomes & ~(unsigned)OUTCOME_VIEW ? 0 : like_cycles(resources, &after, &step);
}

static bool is_free(const struct counter_config *counter)
{
    return counter->count_event <= EVENT_ALWAYS && counter->reload_event == EVENT_NEVER &&
           !counter->is_chained;
}

bool cssim_resources_are_passive(const struct resource_config *config)
{
    unsigned events = config->reset_event;

    for (unsigned i = 0; i < ETM4_SEQUENCER_STATES - 1; i++) {
        events |= config->forward_events[i] | config->backward_events[i];
    }
    for (unsigned i = 0; i < OUTCOME_VIEW_BIT; i++) {
        events |= config->outcome_events[i];
    }
    return events == EVENT_NEVER && config->outcome_events[OUTCOME_VIEW_BIT] <= EVENT_ALWAYS &&
           !config->shot_comparators && is_free(&config->counters[0]) &&
           is_free(&config->counters[1]);
}

void cssim_resources_coast(const struct resource_config *config, struct resources *resources,
                           uint64_t cycles)
{
    for (unsigned i = 0; i < ETM4_COUNTERS; i++) {
        const struct counter_config *counter = &config->counters[i];
        uint16_t *count = &resources->counts[i];
        if (counter->count_event == EVENT_NEVER) {
            continue;
        }
        *count = (uint16_t)(cycles <= *count ? *count - cycles
                            : counter->reloads_itself
                                ? counter->reload - (cycles - *count - 1) % (counter->reload + 1U)
                                : 0);
    }
}

uint64_t cssim_resources_period(const struct resource_config *config, uint8_t event)
{
    for (unsigned i = 0; event < ETM4_SELECTORS && i < ETM4_COUNTERS; i++) {
        const struct counter_config *counter = &config->counters[i];
        if (config->selectors[event].resources == resources_in(GROUP_COUNTERS, BIT(i)) &&
            !config->selectors[event].inverts && is_free(counter) &&
            counter->count_event == EVENT_ALWAYS && counter->reloads_itself) {
            return counter->reload + 1U;
        }
    }
    return event == EVENT_ALWAYS;
}
