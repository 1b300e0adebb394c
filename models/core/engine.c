/*
 * The timing engine. A cycle has three phases: CPUs begin what is due, nodes tick on the signals
 * of that cycle, and nodes drive the signals of the next.
 *
 * Three shortcuts leave every byte and counter as stepping would. A node sleeps until its own next
 * deadline or a change on one of its wires. While one source is alone on its way to the sinks, it
 * hands them whole bursts, up to the first cycle in which anything would stall. And while several
 * are busy, each encodes ahead of time, and sleeps until its next beat.
 */
#include "core/cpu.h"
#include "core/custom.h"
#include "core/faults.h"

#include <string.h>

enum {
    /* How long to step after a burst is refused, doubling while they go on being refused. */
    SHORTEST_STREAM_PAUSE = 2,
    LONGEST_STREAM_PAUSE = 256,
};

void cssim_engine_wake(struct node *node, uint64_t cycle)
{
    if (!node || cycle >= node->wake) {
        return;
    }
    node->wake = cycle;
    if (!node->listed_awake) {
        node->listed_awake = true;
        node->platform->awake[node->platform->awake_count++] = node;
    }
}

static bool is_stalled(struct atb_signals signals)
{
    return signals.valid && !signals.ready;
}

/* Wakes both ends of a wire on which something has changed or is about to happen. */
static void settle_wire(struct atb_wire *wire, uint64_t now)
{
    const struct atb_signals *signals = &wire->signals;
    bool changed = memcmp(signals, &wire->settled, sizeof(*signals)) != 0;

    if (changed) {
        if (is_stalled(wire->settled)) {
            wire->counters.stall_cycles += now - wire->settled_at;
        }
        wire->settled = *signals;
        wire->settled_at = now;
    }
    if (changed || atb_transfers(wire) || signals->syncreq ||
        (signals->afvalid && signals->afready)) {
        cssim_engine_wake(wire->from, now);
        cssim_engine_wake(wire->to, now);
    }
}

static void settle_wires(struct node *const *nodes, size_t count, uint64_t now)
{
    for (size_t i = 0; i < count; i++) {
        const struct node *node = nodes[i];
        for (unsigned port = 0; port < node->type->info.inputs; port++) {
            settle_wire(node->inputs[port], now);
        }
        for (unsigned port = 0; port < node->type->info.outputs; port++) {
            settle_wire(node->outputs[port], now);
        }
    }
}

static void drive_nodes(struct cssim_platform *platform, struct node *const *nodes, size_t count)
{
    uint64_t now = platform->now;

    for (size_t i = 0; i < count; i++) {
        nodes[i]->wake = NEVER;
        cssim_engine_wake(nodes[i], nodes[i]->type->drive(nodes[i], now));
    }
    if (has_faults(platform)) {
        cssim_faults_force_wires(platform);
    }
    if (UNLIKELY(platform->combinational_count > 0)) {
        cssim_custom_settle(platform, now);
        settle_wires(platform->combinational, platform->combinational_count, now);
    }
    settle_wires(nodes, count, now);
}

void cssim_engine_refresh(struct node *node)
{
    if (node->type->drive) {
        drive_nodes(node->platform, &node, 1);
        cssim_engine_wake(node, node->platform->now);
    }
}

static bool is_busy(struct node *node)
{
    return node->type->source && cpu_is_busy(node->type->source->cpu(node));
}

/* Returns true, with the cycle unfinished, if a CPU runs out of flow and `stop_when_dry` is set. */
static bool step(struct cssim_platform *platform, bool stop_when_dry)
{
    struct node *const *candidates = platform->step_every_cycle ? platform->nodes : platform->awake;
    size_t total = platform->step_every_cycle ? platform->node_count : platform->awake_count;
    uint64_t now = platform->now;
    size_t count = 0;
    bool ran_dry = false;

    for (size_t i = 0; i < total; i++) {
        struct node *node = candidates[i];
        if (platform->step_every_cycle ? node->type->tick != NULL : node->wake <= now) {
            platform->ticking[count++] = node;
            if (is_busy(node)) {
                node->type->source->execute(node, now);
                ran_dry |= !is_busy(node);
            }
        }
    }
    if (ran_dry && stop_when_dry) {
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        struct node *node = platform->ticking[i];
        for (unsigned port = 0; port < node->type->info.outputs; port++) {
            struct atb_wire *wire = node->outputs[port];
            if (atb_transfers(wire)) {
                wire->counters.transfers++;
                wire->counters.bytes += wire->beat.bytes;
            }
        }
        node->type->tick(node, now);
    }
    platform->now++;
    platform->stepped_cycles++;
    drive_nodes(platform, platform->ticking, count);
    if (UNLIKELY(platform->has_new_triggers)) {
        cssim_triggers_deliver(platform);
    }
    if (has_faults(platform)) {
        cssim_faults_attend(platform);
    }
    return false;
}

/* Drops sleepers from the awake list. Returns the first cycle in which any node wakes. */
static uint64_t next_wake(struct cssim_platform *platform)
{
    uint64_t first = NEVER;
    size_t kept = 0;

    for (size_t i = 0; i < platform->awake_count; i++) {
        struct node *node = platform->awake[i];
        node->listed_awake = node->wake != NEVER;
        if (node->listed_awake) {
            platform->awake[kept++] = node;
            first = min_u64(first, node->wake);
        }
    }
    platform->awake_count = kept;
    return first;
}

static bool reaches(const struct node *source, const struct node *node)
{
    for (size_t i = 0; i < source->reach_count; i++) {
        if (source->reach[i] == node) {
            return true;
        }
    }
    return false;
}

/* The first cycle before `until` in which a node out of a source's reach wakes. */
static uint64_t alone_until(const struct node *source, uint64_t until)
{
    const struct cssim_platform *platform = source->platform;

    if (has_faults(platform) && !cssim_faults_allow_bursts(source)) {
        return platform->now;
    }
    for (size_t i = 0; i < platform->awake_count; i++) {
        if (!reaches(source, platform->awake[i])) {
            until = min_u64(until, platform->awake[i]->wake);
        }
    }
    return until;
}

/* The busy source that wakes first. `until` falls to when anything out of its reach wakes. */
static struct node *lone_source(struct cssim_platform *platform, uint64_t *until)
{
    struct node *source = NULL;
    size_t busy = 0;

    for (size_t i = 0; i < platform->awake_count; i++) {
        struct node *node = platform->awake[i];
        if (node->reach && is_busy(node)) {
            source = busy++ == 0 || node->wake < source->wake ? node : source;
        }
    }
    platform->is_contended = busy > 1;
    if (source) {
        *until = alone_until(source, *until);
    }
    return source;
}

uint64_t cssim_engine_burst_limit(const struct node *source)
{
    const struct cssim_platform *platform = source->platform;
    bool is_watched = platform->watch.cycle && platform->watch.until > platform->now;

    if (platform->step_every_cycle || !source->reach) {
        return platform->now;
    }
    return max_u64(alone_until(source, is_watched ? platform->watch.from : NEVER), platform->now);
}

void cssim_engine_end_burst(struct node *source, uint64_t until)
{
    source->platform->now = until;
    drive_nodes(source->platform, source->reach, source->reach_count);
}

/* Returns the source if it got anywhere, in time or in its flow. */
static struct node *stream(struct cssim_platform *platform, uint64_t until)
{
    uint64_t now = platform->now;
    struct node *source = lone_source(platform, &until);

    if (!source) {
        return NULL;
    }
    platform->now = until > now && platform->leads == 0
                        ? source->type->source->stream(source, now, until)
                        : now;
    if (platform->now == now && is_busy(source)) {
        platform->stream_pause = min_u64(max_u64(2 * platform->stream_pause, SHORTEST_STREAM_PAUSE),
                                         LONGEST_STREAM_PAUSE);
        platform->next_stream_attempt = now + platform->stream_pause;
        return NULL;
    }
    platform->stream_pause = 0;
    cssim_engine_end_burst(source, platform->now);
    return source;
}

/* These three return true if they stop because a CPU has run out of flow. */
static bool run_with_leads(struct cssim_platform *platform, uint64_t until, bool stop_when_dry)
{
    while (platform->now < until) {
        if (!platform->step_every_cycle) {
            platform->now = max_u64(platform->now, min_u64(next_wake(platform), until));
            if (platform->now == until) {
                return false;
            }
            struct node *source =
                platform->now >= platform->next_stream_attempt ? stream(platform, until) : NULL;
            if (source && stop_when_dry && !is_busy(source)) {
                return true;
            }
            if (source) {
                continue;
            }
            platform->lead_until = platform->is_contended && !has_faults(platform) ? until : 0;
        }
        if (step(platform, stop_when_dry)) {
            return true;
        }
    }
    return false;
}

static bool run_freely(struct cssim_platform *platform, uint64_t until, bool stop_when_dry)
{
    bool ran_dry = run_with_leads(platform, until, stop_when_dry);

    /* In the cycle that a dry CPU leaves unfinished, the others' words have begun too. */
    platform->lead_until = 0;
    for (size_t i = 0; platform->leads > 0; i++) {
        struct node *node = platform->awake[i];
        if (node->type->source) {
            node->type->source->end_lead(node, platform->now + ran_dry);
            cssim_engine_wake(node, platform->now);
        }
    }
    return ran_dry;
}

static bool run_watched(struct cssim_platform *platform, uint64_t until, bool stop_when_dry)
{
    while (platform->now < until) {
        if (platform->watched_until <= platform->now) {
            platform->watched_until = platform->now + 1;
            platform->watch.cycle(platform->watch.context, platform->now);
        }
        uint64_t wake = platform->step_every_cycle ? 0 : next_wake(platform);
        if (wake > platform->now) {
            platform->now = min_u64(wake, until);
        } else if (step(platform, stop_when_dry)) {
            return true;
        }
    }
    return false;
}

static void run(struct cssim_platform *platform, uint64_t cycles, bool stop_when_dry)
{
    const struct cssim_watch *watch = &platform->watch;
    uint64_t until = platform->now + min_u64(cycles, NEVER / 2 - platform->now);

    if (watch->cycle && (run_freely(platform, min_u64(until, watch->from), stop_when_dry) ||
                         run_watched(platform, min_u64(until, watch->until), stop_when_dry))) {
        return;
    }
    run_freely(platform, until, stop_when_dry);
}

void cssim_platform_watch(struct cssim_platform *platform, struct cssim_watch watch)
{
    platform->watch = watch;
    platform->watched_until = 0;
}

uint64_t cssim_platform_next_activity(const struct cssim_platform *platform)
{
    uint64_t first = NEVER;

    for (size_t i = 0; i < platform->awake_count; i++) {
        first = min_u64(first, platform->awake[i]->wake);
    }
    return max_u64(first, platform->now);
}

void cssim_platform_advance(struct cssim_platform *platform, uint64_t cycles)
{
    run(platform, cycles, false);
}

void cssim_platform_run(struct cssim_platform *platform, uint64_t cycles)
{
    run(platform, cycles, true);
}

bool cssim_platform_feed(struct cssim_platform *platform, size_t node,
                         const struct cssim_flow *flow)
{
    struct node *source = platform->nodes[node];

    if (!source->type->source || is_busy(source)) {
        return false;
    }
    cssim_cpu_feed(source->type->source->cpu(source), flow, platform->now);
    cssim_engine_wake(source, platform->now);
    return true;
}

bool cssim_platform_busy(const struct cssim_platform *platform, size_t node)
{
    return is_busy(platform->nodes[node]);
}

uint64_t cssim_platform_now(const struct cssim_platform *platform)
{
    return platform->now;
}

uint64_t cssim_platform_stepped_cycles(const struct cssim_platform *platform)
{
    return platform->stepped_cycles;
}

struct cssim_link_counters cssim_platform_link_counters(const struct cssim_platform *platform,
                                                        size_t link)
{
    const struct atb_wire *wire = &platform->wires[link];
    struct cssim_link_counters counters = wire->counters;

    if (is_stalled(wire->settled)) {
        counters.stall_cycles += platform->now - wire->settled_at;
    }
    return counters;
}
