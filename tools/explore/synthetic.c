#include "explore/synthetic.h"

#include <glib.h>
#include <string.h>

enum {
    BEAT_BYTES = 4,
    FILLER = 0x5A5A5A5A,
};

__extension__ typedef unsigned __int128 wide_t;

const char *const synthetic_counters[SYNTHETIC_COUNTERS] = {"bytes_written", "bytes_lost",
                                                            "overflows", "peak_level"};

static uint64_t next_burst(const struct synthetic *source)
{
    wide_t scaled = (wide_t)source->bursts * source->burst * source->bus_hertz;

    if (source->from == CSSIM_NEVER) {
        return CSSIM_NEVER;
    }
    return source->from + (uint64_t)((scaled + source->rate - 1) / source->rate);
}

static uint64_t drive(void *context, struct cssim_ports *ports, uint64_t now)
{
    const struct synthetic *source = context;
    struct cssim_atb *out = &ports->outputs[0];

    out->valid = source->offered > 0;
    out->id = source->trace_id;
    out->bytes = source->offered;
    out->data = FILLER;
    out->afready = source->level == 0;
    if (now >= source->until) {
        return source->level > source->offered && !source->offered ? now : CSSIM_NEVER;
    }
    return source->unmade ? now : MAX(now, MIN(next_burst(source), source->until));
}

static void make_trace(struct synthetic *source, uint64_t now)
{
    for (; next_burst(source) <= now; source->bursts++) {
        source->unmade += source->burst;
    }
    source->credit += source->peak;
    uint64_t made = MIN(source->unmade, source->credit / source->bus_hertz);
    uint64_t kept = MIN(made, source->fifo_size - source->level);

    source->unmade -= made;
    source->credit = source->unmade ? source->credit % source->bus_hertz : 0;
    source->level += kept;
    source->bytes_written += kept;
    source->bytes_lost += made - kept;
    source->peak_level = MAX(source->peak_level, source->level);
    source->overflows += made > kept && !source->is_overflowing;
    source->is_overflowing = made > kept || (source->is_overflowing && source->level > kept);
}

static void tick(void *context, const struct cssim_ports *ports, uint64_t now)
{
    struct synthetic *source = context;

    if (ports->outputs[0].ready) {
        source->level -= source->offered;
        source->offered = 0;
    }
    if (now < source->until) {
        make_trace(source, now);
    }
    if (!source->offered && (source->level >= BEAT_BYTES || now >= source->until)) {
        source->offered = (uint8_t)MIN(source->level, BEAT_BYTES);
    }
}

static uint64_t counter(void *context, const char *name)
{
    const struct synthetic *source = context;
    const uint64_t values[SYNTHETIC_COUNTERS] = {source->bytes_written, source->bytes_lost,
                                                 source->overflows, source->peak_level};

    for (size_t i = 0; i < SYNTHETIC_COUNTERS; i++) {
        if (strcmp(name, synthetic_counters[i]) == 0) {
            return values[i];
        }
    }
    return 0;
}

struct cssim_component synthetic_component(struct synthetic *source)
{
    return (struct cssim_component){source->node, source, drive, tick, .counter = counter};
}
