/*
 * The trace bus (AMBA ATB), 32 bits wide. A node's outputs in a cycle depend only on its state at
 * the start of that cycle, so the order in which nodes are visited cannot matter.
 */
#ifndef CSSIM_ATB_H
#define CSSIM_ATB_H

#include "cssim/watch.h"

#include <string.h>

enum {
    ATB_BYTES = 4,
    ATB_ID_TRIGGER = 0x7D,
    /* Free beats in front of a burst, where links put the ones that they were holding. */
    ATB_BURST_HEADROOM = 256,
};

struct atb_beat {
    uint8_t data[ATB_BYTES];
    uint8_t bytes;
    uint8_t id;
};

struct atb_signals {
    bool valid;
    bool ready;
    bool afvalid;
    bool afready;
    bool syncreq;
};

struct inlet;
struct node;

/* An unconnected port has a wire too, whose far end takes everything and flushes at once. */
struct atb_wire {
    struct atb_signals signals;
    struct atb_beat beat;
    struct node *from;
    struct node *to;
    unsigned to_port;
    struct inlet *inlet; /* the queue that it ends in, if any */

    /* The engine's. */
    struct atb_signals settled;
    uint64_t settled_at;
    struct cssim_link_counters counters;
};

static inline bool atb_transfers(const struct atb_wire *wire)
{
    return wire->signals.valid && wire->signals.ready;
}

static inline void atb_show(const struct atb_wire *wire, struct cssim_atb *shown)
{
    shown->valid = wire->signals.valid;
    shown->id = wire->beat.id;
    shown->bytes = wire->beat.bytes;
    memcpy(&shown->data, wire->beat.data, ATB_BYTES);
    shown->afready = wire->signals.afready;
    shown->ready = wire->signals.ready;
    shown->afvalid = wire->signals.afvalid;
    shown->syncreq = wire->signals.syncreq;
}

/*
 * All that crosses one wire in the cycles from `from` up to `until`, when nothing holds it back:
 * full beats of one ID. Beat k crosses in cycle base + lag[k] + k.
 */
struct atb_burst {
    uint8_t *data;
    int32_t *lag;
    uint64_t base;
    size_t count;
    uint8_t id;
    uint64_t from;
    uint64_t until;
    /* If false, only ask how far it would get. */
    bool commit;
};

static inline uint64_t atb_burst_cycle(const struct atb_burst *burst, size_t k)
{
    return burst->base + (uint64_t)(int64_t)burst->lag[k] + k;
}

/* Drops the beats that come at or after `until`. */
static inline void atb_burst_trim(struct atb_burst *burst)
{
    while (burst->count > 0 && atb_burst_cycle(burst, burst->count - 1) >= burst->until) {
        burst->count--;
    }
}

/*
 * Sends a burst down a wire. Returns the cycle up to which everything downstream takes it without
 * holding it back. Commit only a burst for which that is `until`.
 */
uint64_t cssim_atb_pass(struct atb_wire *wire, const struct atb_burst *burst);

/* The same for a wire that carries nothing while `burst` crosses another. */
uint64_t cssim_atb_pass_nothing(struct atb_wire *wire, const struct atb_burst *burst);

#endif
