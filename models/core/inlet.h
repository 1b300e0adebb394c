/*
 * An ATB input with a queue behind it: the part that funnels, replicators and the ETF share.
 * A beat may leave `latency` cycles after it came. A flush ends once the upstream side has
 * acknowledged it and every beat from before that has left.
 */
#ifndef CSSIM_INLET_H
#define CSSIM_INLET_H

#include "core/atb.h"

struct inlet_entry {
    uint64_t due;
    struct atb_beat beat;
    uint8_t routes; /* a bit for each output that has yet to take it */
};

enum inlet_flush {
    INLET_FLUSH_NONE,
    INLET_FLUSH_UPSTREAM,
    INLET_FLUSH_DRAINING,
    INLET_FLUSH_DONE,
};

struct inlet {
    struct atb_wire *wire;
    struct inlet_entry *entries;
    size_t capacity; /* above `latency`, for a beat in every cycle */
    unsigned latency;
    size_t first;
    size_t count;
    size_t peak;
    enum inlet_flush flush;
    size_t before_flush;
    bool sync_request;
};

void cssim_inlet_init(struct inlet *inlet, struct atb_wire *wire, struct inlet_entry *entries,
                      size_t capacity, unsigned latency);

/* The oldest beat, if it may leave in cycle `now`. */
static inline struct inlet_entry *inlet_head(const struct inlet *inlet, uint64_t now)
{
    struct inlet_entry *head = &inlet->entries[inlet->first];
    return inlet->count > 0 && head->due <= now ? head : NULL;
}

void cssim_inlet_pop(struct inlet *inlet);

/*
 * Queues this cycle's beat for `routes`, and follows the flush. With no routes the beat is not
 * queued, and its size is returned.
 */
unsigned cssim_inlet_tick(struct inlet *inlet, uint64_t now, uint8_t routes);

static inline void inlet_take_acknowledgement(struct inlet *inlet)
{
    inlet->flush = INLET_FLUSH_DRAINING;
    inlet->before_flush = inlet->count;
}

/* Drives the wire. Returns the next cycle in which the inlet needs a tick. */
uint64_t cssim_inlet_drive(const struct inlet *inlet, uint64_t now);

/* True while a flush or a sync request is under way. */
static inline bool inlet_signalling(const struct inlet *inlet)
{
    return inlet->flush != INLET_FLUSH_NONE || inlet->sync_request;
}

/*
 * Delays a burst by the inlet's latency, with the beats that were queued in front, and the last
 * ones left queued. Returns false if the queue holds a late, short or different beat.
 */
bool cssim_inlet_pass(struct inlet *inlet, const struct atb_burst *in, uint8_t routes,
                      struct atb_burst *out);

#endif
