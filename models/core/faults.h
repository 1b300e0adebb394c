/*
 * Injected faults from the inside. Their state is the bus node's, so it is saved and reset with
 * the rest, and that node wakes for their deadlines. They begin and end between two cycles. A
 * fault that acts cycle by cycle stops the bursts that would reach its node.
 */
#ifndef CSSIM_CORE_FAULTS_H
#define CSSIM_CORE_FAULTS_H

#include "core/platform.h"
#include "cssim/faults.h"

enum fault_phase {
    FAULT_EARLY, /* before `at` */
    FAULT_ARMED,
    FAULT_DUE, /* in the time `after` its cue */
    FAULT_ACTIVE,
    FAULT_OVER,
};

struct injected_fault {
    struct cssim_fault plan;
    struct cssim_fault_status status; /* with no `fault`, since a saved state holds no pointers */
    enum fault_phase phase;
    uint64_t deadline;   /* of the phase */
    uint64_t cues;       /* in this phase */
    uint64_t last_level; /* of what its cue follows */
    uint32_t frames;     /* that it has spoilt */
};

struct bus {
    struct node node;
    size_t fault_count;
    struct injected_fault faults[CSSIM_MAX_FAULTS];
};

/* In a node's `faults`, above the bit for each active kind. */
enum {
    FAULT_IS_WATCHED = BIT(CSSIM_FAULT_KINDS), /* for a cue that can come in any cycle */
    FAULT_KEPT_TSB = BIT(CSSIM_FAULT_KINDS + 1),
    FAULT_IS_UNDRAINED = BIT(CSSIM_FAULT_KINDS + 2),
    FAULT_IS_PUSHING = BIT(CSSIM_FAULT_KINDS + 3),
    FAULT_NOTES = FAULT_KEPT_TSB | FAULT_IS_UNDRAINED | FAULT_IS_PUSHING,
};

static inline bool has_faults(const struct cssim_platform *platform)
{
    return UNLIKELY(platform->bus->fault_count > 0);
}

static inline bool has_fault(const struct node *node, enum cssim_fault_kind kind)
{
    return UNLIKELY(node->faults & BIT(kind));
}

/* faults.c. The bus node's `drive`. */
uint64_t cssim_faults_drive(struct node *node, uint64_t now);
/* After each cycle that is stepped. */
void cssim_faults_attend(struct cssim_platform *platform);
/* After each register access. */
void cssim_faults_follow_access(struct node *node, unsigned offset, bool is_write, uint32_t value);
bool cssim_faults_allow_bursts(const struct node *source);
bool cssim_fault_is_for(const struct injected_fault *fault, const struct node *node);
/* The node's first active fault of a kind, which now has had an effect; or NULL. */
struct injected_fault *cssim_fault_strike(const struct node *node, enum cssim_fault_kind kind);

/* fault_effects.c. Each is for a node that the fault is for, and whose `faults` are up to date. */
void cssim_fault_begin(struct injected_fault *fault, struct node *node);
void cssim_fault_sustain(struct injected_fault *fault, struct node *node);
void cssim_fault_end(const struct injected_fault *fault, struct node *node);
bool cssim_faults_need_steps(const struct node *node);
/* After nodes have driven their wires. */
void cssim_faults_force_wires(struct cssim_platform *platform);
uint32_t cssim_faults_filter_read(const struct node *node, unsigned offset, uint32_t value);
bool cssim_faults_swallow_write(const struct node *node, unsigned offset);
/* Whether a TSB of the CPU that has this trace unit fails to flush it. */
bool cssim_faults_swallow_barrier(struct node *unit);
void cssim_faults_note_access(struct node *node, unsigned offset, bool is_write);
void cssim_faults_spoil_frames(const struct node *node, uint8_t *frames, size_t size);

#endif
