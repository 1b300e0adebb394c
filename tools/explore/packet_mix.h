/* What kinds of packet a trace is made of, as OpenCSD reads it. */
#ifndef CSSIM_EXPLORE_PACKET_MIX_H
#define CSSIM_EXPLORE_PACKET_MIX_H

#include "verify/decoder.h"

enum packet_class {
    CLASS_ATOM,
    CLASS_ADDRESS,
    CLASS_EXCEPTION,
    CLASS_CONTEXT,
    CLASS_TIMESTAMP,
    CLASS_CYCLE_COUNT,
    CLASS_SYNC,
    CLASS_DATA,
    CLASS_OTHER,
    PACKET_CLASSES,
};

extern const char *const packet_class_names[PACKET_CLASSES];

/* Stretches of one unit's bytes, spread evenly over them: all, until they take too much room. */
struct trace_sample {
    GByteArray *bytes;
    uint64_t total;
    uint64_t stride; /* one stretch in this many is kept */
};

void trace_sample_init(struct trace_sample *sample);
void trace_sample_clear(struct trace_sample *sample);
void trace_sample_add(struct trace_sample *sample, const uint8_t *data, size_t size);

/* Adds the unit's bytes of each class to `bytes`, scaled up to its whole trace and what it lost. */
bool trace_sample_classify(const struct trace_sample *sample, struct trace_source source,
                           uint64_t bytes_lost, double bytes[PACKET_CLASSES], GError **error);

#endif
