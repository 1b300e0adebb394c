/* Finds the trace in a perf.data file. */
#ifndef CSSIM_PERF_READER_H
#define CSSIM_PERF_READER_H

#include "support/error.h"

#include <stdint.h>

/* The bytes of one AUX record, borrowed from the file. */
struct perf_fragment {
    const uint8_t *bytes;
    uint64_t size;
    uint64_t flags;
};

/* An array of struct perf_fragment, in the order of the file. */
GArray *perf_read_fragments(GBytes *file, GError **error);

#endif
