/* When faults begin and end. */
#include "core/faults.h"

#include "core/custom.h"
#include "core/fault_kinds.h"
#include "sinks/tmc.h"
#include "sinks/trbe.h"

bool cssim_fault_is_for(const struct injected_fault *fault, const struct node *node)
{
    return fault->plan.node == CSSIM_EVERY_NODE
               ? cssim_fault_kinds[fault->plan.kind].suits(node->config.kind)
               : fault->plan.node == node->index;
}

struct injected_fault *cssim_fault_strike(const struct node *node, enum cssim_fault_kind kind)
{
    struct bus *bus = node->platform->bus;

    for (size_t i = 0; has_fault(node, kind) && i < bus->fault_count; i++) {
        struct injected_fault *fault = &bus->faults[i];
        if (fault->phase == FAULT_ACTIVE && fault->plan.kind == kind &&
            cssim_fault_is_for(fault, node)) {
            fault->status.had_effect = true;
            return fault;
        }
    }
    return NULL;
}

/* The cue that would end its phase, or NULL. */
static const struct cssim_cue *awaited_cue(const struct injected_fault *fault)
{
    const struct cssim_cue *cue = fault->phase == FAULT_ARMED    ? &fault->plan.on
                                  : fault->phase == FAULT_ACTIVE ? &fault->plan.until
                                                                 : NULL;
    return cue && cue->type != CSSIM_CUE_NONE ? cue : NULL;
}

static bool asks_for_flush(const struct atb_wire *wire)
{
    return wire->inlet ? wire->inlet->flush == INLET_FLUSH_UPSTREAM : wire->signals.afvalid;
}

static bool sees_flush(const struct node *node)
{
    bool is_asked = false;

    for (unsigned port = 0; port < node->type->info.outputs; port++) {
        is_asked |= asks_for_flush(node->outputs[port]);
    }
    return is_asked || (node->type->tick == cssim_tmc_tick && asks_for_flush(node->inputs[0]));
}

/* Each rise of this by one is a cue. */
static uint64_t cue_level(const struct cssim_platform *platform, const struct cssim_cue *cue)
{
    const struct node *node = platform->nodes[cue->node];

    switch (cue->type) {
    case CSSIM_CUE_FLUSH:
        return sees_flush(node);
    case CSSIM_CUE_FULL:
        return node->config.kind == CSSIM_KIND_TRBE ? ((const struct trbe *)node)->wraps
                                                    : cssim_tmc_is_full((const struct tmc *)node);
    case CSSIM_CUE_COUNT:
        return node->type->counter(node, cue->index);
    default:
        return 0;
    }
}

static void mark_nodes(struct cssim_platform *platform)
{
    const struct bus *bus = platform->bus;

    for (size_t n = 0; n < platform->node_count; n++) {
        struct node *node = platform->nodes[n];
        node->faults &= FAULT_NOTES;
        for (const struct injected_fault *fault = bus->faults;
             fault < bus->faults + bus->fault_count; fault++) {
            const struct cssim_cue *cue = awaited_cue(fault);
            if (fault->phase == FAULT_ACTIVE && cssim_fault_is_for(fault, node)) {
                node->faults |= BIT(fault->plan.kind);
            }
            if (cue && cue->node == n &&
                (cue->type == CSSIM_CUE_FULL || cue->type == CSSIM_CUE_COUNT)) {
                node->faults |= FAULT_IS_WATCHED;
            }
        }
    }
}

static uint64_t deadline_of(const struct injected_fault *fault, uint64_t now)
{
    const struct cssim_fault *plan = &fault->plan;

    switch (fault->phase) {
    case FAULT_ARMED:
        return plan->on.type == CSSIM_CUE_NONE ? now : NEVER;
    case FAULT_DUE:
        return now + min_u64(plan->after, NEVER - now);
    case FAULT_ACTIVE:
        if (cssim_fault_kinds[plan->kind].is_instant) {
            return now;
        }
        return plan->duration ? now + min_u64(plan->duration, NEVER - now) : NEVER;
    default:
        return NEVER;
    }
}

static void enter_next_phase(struct cssim_platform *platform, struct injected_fault *fault)
{
    fault->phase++;
    fault->deadline = deadline_of(fault, platform->now);
    fault->cues = 0;
    fault->last_level = awaited_cue(fault) ? cue_level(platform, awaited_cue(fault)) : 0;
    mark_nodes(platform);
    if (fault->phase >= FAULT_ACTIVE) {
        *(fault->phase == FAULT_ACTIVE ? &fault->status.began : &fault->status.ended) =
            platform->now;
    }
    for (size_t n = 0; fault->phase >= FAULT_ACTIVE && n < platform->node_count; n++) {
        if (cssim_fault_is_for(fault, platform->nodes[n]) && fault->phase == FAULT_ACTIVE) {
            cssim_fault_begin(fault, platform->nodes[n]);
        } else if (cssim_fault_is_for(fault, platform->nodes[n])) {
            cssim_fault_end(fault, platform->nodes[n]);
        }
    }
    cssim_engine_refresh(&platform->bus->node);
}

static bool has_ended_phase(const struct cssim_platform *platform, struct injected_fault *fault)
{
    const struct cssim_cue *cue = awaited_cue(fault);

    if (cue) {
        uint64_t level = cue_level(platform, cue);
        fault->cues += level - min_u64(level, fault->last_level);
        fault->last_level = level;
    }
    return fault->deadline <= platform->now || (cue && fault->cues >= cue->nth);
}

static void sustain(struct cssim_platform *platform, struct injected_fault *fault)
{
    bool is_for_one = fault->plan.node != CSSIM_EVERY_NODE;
    size_t end = is_for_one ? fault->plan.node + 1 : platform->node_count;

    for (size_t n = is_for_one ? fault->plan.node : 0; n < end; n++) {
        if (cssim_fault_is_for(fault, platform->nodes[n])) {
            cssim_fault_sustain(fault, platform->nodes[n]);
        }
    }
}

/* One fault's beginning can be another's cue, and the next cycle may not be stepped. */
static void change_phases(struct cssim_platform *platform)
{
    struct bus *bus = platform->bus;

    for (size_t i = 0; i < bus->fault_count;) {
        if (has_ended_phase(platform, &bus->faults[i])) {
            enter_next_phase(platform, &bus->faults[i]);
            i = 0;
        } else {
            i++;
        }
    }
}

void cssim_faults_attend(struct cssim_platform *platform)
{
    struct bus *bus = platform->bus;

    change_phases(platform);
    for (size_t i = 0; i < bus->fault_count; i++) {
        if (bus->faults[i].phase == FAULT_ACTIVE) {
            sustain(platform, &bus->faults[i]);
        }
    }
}

void cssim_faults_follow_access(struct node *node, unsigned offset, bool is_write, uint32_t value)
{
    struct bus *bus = node->platform->bus;

    cssim_faults_note_access(node, offset, is_write);
    for (size_t i = 0; i < bus->fault_count; i++) {
        const struct cssim_cue *cue = awaited_cue(&bus->faults[i]);
        bus->faults[i].cues += cue && cue->type == (is_write ? CSSIM_CUE_WRITE : CSSIM_CUE_READ) &&
                               cue->node == node->index && cue->index == offset &&
                               (value & cue->mask) == cue->value;
    }
    cssim_faults_attend(node->platform);
}

/* The cycle before a deadline is stepped, so that the faults are attended to at its end. */
uint64_t cssim_faults_drive(struct node *node, uint64_t now)
{
    const struct bus *bus = (const struct bus *)node;
    uint64_t first = NEVER;

    for (size_t i = 0; i < bus->fault_count; i++) {
        first = min_u64(first, bus->faults[i].deadline);
    }
    return first == NEVER ? NEVER : max_u64(first, now + 1) - 1;
}

bool cssim_faults_allow_bursts(const struct node *source)
{
    const struct bus *bus = source->platform->bus;

    /* A burst that is taken back would seem to have read the count. */
    for (const struct injected_fault *fault = bus->faults; fault < bus->faults + bus->fault_count;
         fault++) {
        if (fault->plan.kind == CSSIM_FAULT_STUCK_TIMESTAMPS && fault->phase == FAULT_ACTIVE &&
            !fault->status.had_effect) {
            return false;
        }
    }
    for (size_t i = 0; i < source->reach_count; i++) {
        if (cssim_faults_need_steps(source->reach[i])) {
            return false;
        }
    }
    return true;
}

static const struct cssim_node_config *config_at(const void *nodes, size_t index)
{
    return &((const struct node *const *)nodes)[index]->config;
}

static bool is_flush_fault(enum cssim_fault_kind kind)
{
    return kind == CSSIM_FAULT_WITHHELD_FLUSH || kind == CSSIM_FAULT_EARLY_FLUSH ||
           kind == CSSIM_FAULT_HELD_ATOMS;
}

static bool needs_model(const struct injected_fault *fault, const struct node *node)
{
    const struct cssim_fault *plan = &fault->plan;
    bool is_needed = cssim_fault_is_for(fault, node) ||
                     (plan->on.type != CSSIM_CUE_NONE && plan->on.node == node->index) ||
                     (plan->until.type != CSSIM_CUE_NONE && plan->until.node == node->index);

    for (unsigned port = 0; is_flush_fault(plan->kind) && port < node->type->info.inputs; port++) {
        const struct node *from = node->inputs[port]->from;
        is_needed |= from && cssim_fault_is_for(fault, from);
    }
    return is_needed;
}

bool cssim_platform_inject(struct cssim_platform *platform, const struct cssim_fault *fault,
                           struct cssim_error *error)
{
    struct bus *bus = platform->bus;
    const struct injected_fault injected = {
        .plan = *fault, .status = {NULL, NEVER, NEVER}, .deadline = fault->at};

    if (!cssim_fault_check((struct node_list){platform->nodes, platform->node_count, config_at},
                           fault, error)) {
        return false;
    }
    for (size_t n = 0; n < platform->node_count; n++) {
        if (cssim_custom_component(platform->nodes[n]) &&
            needs_model(&injected, platform->nodes[n])) {
            return cssim_fail(error, "this fault needs cssim's own model of %s",
                              platform->nodes[n]->config.name);
        }
    }
    if (bus->fault_count == CSSIM_MAX_FAULTS) {
        return cssim_fail(error, "a platform can have at most %d faults", CSSIM_MAX_FAULTS);
    }
    bus->faults[bus->fault_count++] = injected;
    cssim_faults_attend(platform);
    cssim_engine_refresh(&bus->node);
    return true;
}

size_t cssim_platform_fault_count(const struct cssim_platform *platform)
{
    return platform->bus->fault_count;
}

struct cssim_fault_status cssim_platform_fault_status(const struct cssim_platform *platform,
                                                      size_t fault)
{
    struct cssim_fault_status status = {NULL, NEVER, NEVER};

    if (fault < platform->bus->fault_count) {
        status = platform->bus->faults[fault].status;
        status.fault = &platform->bus->faults[fault].plan;
    }
    return status;
}
