#include "explore/bridge.h"

#include <glib.h>

enum {
    BEAT_BYTES = 4,
    SYNCHRONISER_CYCLES = 2,
};

__extension__ typedef unsigned __int128 wide_t;

#define BYTE(bridge, count) ((bridge)->bytes[(count) % BRIDGE_ROOM])

static uint64_t link_cycle(const struct bridge *bridge, uint64_t bus_cycle)
{
    return (uint64_t)((wide_t)bus_cycle * bridge->hertz / bridge->bus_hertz);
}

/* The size of the word that starts at `first`, or 0 if it must wait for bytes beyond `end`. */
static unsigned word_size(const struct bridge *bridge, uint64_t first, uint64_t end, unsigned width)
{
    unsigned size = 0;

    while (size < width && first + size < end &&
           BYTE(bridge, first + size).id == BYTE(bridge, first).id) {
        size++;
    }
    bool ends_flush = bridge->flush == BRIDGE_FLUSH_DRAINING && first < bridge->flush_end &&
                      first + size >= bridge->flush_end;
    return size == width || first + size < end || ends_flush ? size : 0;
}

static uint64_t drive(void *context, struct cssim_ports *ports, uint64_t now)
{
    const struct bridge *bridge = context;
    struct cssim_atb *in = &ports->inputs[0];
    struct cssim_atb *out = &ports->outputs[0];
    uint64_t level = bridge->taken - bridge->delivered;

    in->ready = level + BEAT_BYTES <= (uint64_t)BRIDGE_WORDS * MAX(bridge->width, BEAT_BYTES);
    in->afvalid = bridge->flush == BRIDGE_FLUSH_UPSTREAM;
    in->syncreq = bridge->sync_request;
    out->valid = bridge->offered > 0;
    out->id = BYTE(bridge, bridge->delivered).id;
    out->bytes = bridge->offered;
    out->data = 0;
    for (unsigned i = 0; i < bridge->offered; i++) {
        out->data |= (uint32_t)BYTE(bridge, bridge->delivered + i).data << 8 * i;
    }
    out->afready = bridge->flush == BRIDGE_FLUSH_DRAINING && bridge->delivered >= bridge->flush_end;
    bool can_move = bridge->arrived < bridge->sent ||
                    word_size(bridge, bridge->sent, bridge->taken, bridge->width) ||
                    (!bridge->offered && bridge->flush != BRIDGE_FLUSH_NONE);
    return can_move ? now : CSSIM_NEVER;
}

static void follow_flush(struct bridge *bridge, const struct cssim_atb *in,
                         const struct cssim_atb *out)
{
    if (out->afvalid && out->afready) {
        bridge->flush = BRIDGE_FLUSH_NONE;
    } else if (in->afvalid && in->afready) {
        bridge->flush = BRIDGE_FLUSH_DRAINING;
        bridge->flush_end = bridge->taken;
    } else if (out->afvalid && bridge->flush == BRIDGE_FLUSH_NONE) {
        bridge->flush = BRIDGE_FLUSH_UPSTREAM;
    }
}

static void cross(struct bridge *bridge, uint64_t cycle)
{
    unsigned size = word_size(bridge, bridge->sent, bridge->taken, bridge->width);

    for (; size > 0; size--) {
        BYTE(bridge, bridge->sent++).due =
            cycle + (bridge->is_asynchronous ? SYNCHRONISER_CYCLES : 0);
    }
    while (bridge->arrived < bridge->sent && BYTE(bridge, bridge->arrived).due <= cycle) {
        bridge->arrived++;
    }
}

static void tick(void *context, const struct cssim_ports *ports, uint64_t now)
{
    struct bridge *bridge = context;
    const struct cssim_atb *in = &ports->inputs[0];
    const struct cssim_atb *out = &ports->outputs[0];

    if (out->valid && out->ready) {
        bridge->delivered += bridge->offered;
        bridge->offered = 0;
    }
    for (unsigned i = 0; in->valid && in->ready && i < in->bytes; i++) {
        BYTE(bridge, bridge->taken).data = (uint8_t)(in->data >> 8 * i);
        BYTE(bridge, bridge->taken++).id = in->id;
    }
    follow_flush(bridge, in, out);
    bridge->sync_request = out->syncreq;
    if (link_cycle(bridge, now + 1) > link_cycle(bridge, now)) {
        cross(bridge, link_cycle(bridge, now));
    }
    if (!bridge->offered) {
        bridge->offered =
            (uint8_t)word_size(bridge, bridge->delivered, bridge->arrived, BEAT_BYTES);
    }
}

struct cssim_component bridge_component(struct bridge *bridge)
{
    return (struct cssim_component){bridge->node, bridge, drive, tick};
}
