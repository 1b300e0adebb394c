/*
 * A link with a width and a clock of its own, between two ports of the 32-bit trace bus. In each of
 * its cycles it carries one word of one ID. An upsizer at either end waits for a whole word, unless
 * the ID changes or a flush is under way. A link in another clock domain is an asynchronous bridge,
 * whose words take two more of its cycles to cross.
 */
#ifndef CSSIM_EXPLORE_BRIDGE_H
#define CSSIM_EXPLORE_BRIDGE_H

#include "cssim/component.h"

enum {
    BRIDGE_WIDEST = 16,
    BRIDGE_WORDS = 6,
    BRIDGE_ROOM = 128,
};

enum bridge_flush {
    BRIDGE_FLUSH_NONE,
    BRIDGE_FLUSH_UPSTREAM,
    BRIDGE_FLUSH_DRAINING,
};

struct bridge {
    size_t node;
    unsigned width;
    uint64_t hertz; /* no more than the bus's */
    uint64_t bus_hertz;
    bool is_asynchronous;

    struct {
        uint64_t due; /* the link's cycle in which it has crossed */
        uint8_t data;
        uint8_t id;
    } bytes[BRIDGE_ROOM];
    /* Counts of bytes. */
    uint64_t taken;
    uint64_t sent;
    uint64_t arrived;
    uint64_t delivered;
    uint64_t flush_end;

    uint8_t offered;
    enum bridge_flush flush;
    bool sync_request;
};

struct cssim_component bridge_component(struct bridge *bridge);

#endif
