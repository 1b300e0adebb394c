/*
 * perf drops what OpenCSD still holds if its queue of 1023 elements fills at the very end of an AUX
 * record. So each record that cssim writes ends with bytes that decode to nothing.
 */
#ifndef CSSIM_PERF_PADDING_H
#define CSSIM_PERF_PADDING_H

#include "formats/snapshot.h"

struct perf_padding {
    const uint8_t *bytes;
    size_t size;
};

struct perf_padding perf_padding_of(const struct trace_source *source);

#endif
