#include "core/atb.h"

#include "core/node.h"

uint64_t cssim_atb_pass(struct atb_wire *wire, const struct atb_burst *burst)
{
    if (burst->commit) {
        wire->counters.transfers += burst->count;
        wire->counters.bytes += burst->count * ATB_BYTES;
    }
    return wire->to ? wire->to->type->pass(wire->to, wire->to_port, burst) : burst->until;
}

uint64_t cssim_atb_pass_nothing(struct atb_wire *wire, const struct atb_burst *burst)
{
    struct atb_burst nothing = *burst;

    nothing.count = 0;
    return cssim_atb_pass(wire, &nothing);
}
