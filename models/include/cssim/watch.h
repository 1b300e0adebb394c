/* Looking inside a platform, cycle by cycle, as a waveform viewer does. */
#ifndef CSSIM_WATCH_H
#define CSSIM_WATCH_H

#include "cssim/platform.h"

/* One link of the trace bus (AMBA ATB), in one cycle. */
struct cssim_atb {
    /* From the side that sends. The three after `valid` mean nothing without it. */
    bool valid;
    uint8_t id;
    uint8_t bytes; /* 1 to 4: one more than ATBYTES */
    uint32_t data; /* the first byte is the lowest */
    bool afready;
    /* From the side that receives. */
    bool ready;
    bool afvalid;
    bool syncreq;
};

/* A link, by its index in the configuration, in the present cycle. */
struct cssim_atb cssim_platform_link(const struct cssim_platform *platform, size_t link);

/* A FIFO's level, or a state. */
struct cssim_gauge {
    const char *name;
    uint64_t value;
    const char *state; /* the name of the value; NULL for a number */
};

enum {
    CSSIM_MAX_GAUGES = 16
};

/* Fills in a node's gauges, and returns their number. A node always has the same ones. */
size_t cssim_platform_gauges(const struct cssim_platform *platform, size_t node,
                             struct cssim_gauge gauges[CSSIM_MAX_GAUGES]);

struct cssim_sink_state {
    bool has_frames;
    bool has_wrapped;
};

/*
 * Hands over the buffer of a TMC, a legacy ETB or a TRBE, from its oldest byte to its write
 * pointer, and changes nothing. It ends early at memory that cannot be read. Other nodes have
 * nothing.
 */
struct cssim_sink_state cssim_platform_peek_sink(struct cssim_platform *platform, size_t node,
                                                 void (*take)(void *context, const uint8_t *data,
                                                              size_t size),
                                                 void *context);

/*
 * `cycle` is called as each cycle from `from` up to `until` begins, except where nothing has
 * changed. Those cycles are stepped. It may refresh a node or pulse an input, and no more.
 */
struct cssim_watch {
    void *context;
    void (*cycle)(void *context, uint64_t cycle);
    uint64_t from;
    uint64_t until;
};

/* Replaces the platform's watch. One with no `cycle` ends it. */
void cssim_platform_watch(struct cssim_platform *platform, struct cssim_watch watch);

#endif
