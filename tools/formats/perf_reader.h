/* Finds the trace in a perf.data file. */
#ifndef CSSIM_PERF_READER_H
#define CSSIM_PERF_READER_H

#include "formats/perf_format.h"
#include "support/error.h"

/* The bytes of one AUX record, borrowed from the file. */
struct perf_fragment {
    const uint8_t *bytes;
    uint64_t size;
    uint64_t flags;
    uint32_t cpu; /* UINT32_MAX if the record does not say */
};

bool perf_is_file(GBytes *file);

/*
 * An array of struct perf_fragment, in the order of the file. As perf does, it leaves out records
 * whose bytes the file does not hold.
 */
GArray *perf_read_fragments(GBytes *file, GError **error);

/* By the path of each mapped file, its build ID as GBytes, perhaps empty. NULL for damage. */
GHashTable *perf_read_build_ids(GBytes *file);

#endif
