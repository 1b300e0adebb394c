/*
 * Finds where each part of a capture lies in the bytes that the trace units put out. A capture may
 * lack whole spans, but may not change a byte, nor lose the end of a span without saying so.
 */
#ifndef CSSIM_LOCATOR_H
#define CSSIM_LOCATOR_H

#include "formats/flow_file.h"

/* Bytes of one trace unit, from a sync. */
struct piece {
    uint64_t offset;
    uint64_t end;
};

struct origin {
    const char *name;
    size_t node;
    const uint8_t *bytes; /* all that it put out */
    size_t size;
    GArray *pieces;    /* struct piece, in order and apart */
    size_t sync_bytes; /* 0 for an STM, which has no marks and is known by its ID */
    unsigned trace_id;
};

/*
 * Fills in the pieces of each origin from a perf.data file, or from frames as a sink's device gives
 * them, or with `is_raw` from one source's bytes. Sets `difference` to the first one, or to NULL.
 * Returns false if it cannot judge.
 */
bool locate_capture(GBytes *capture, bool is_raw, GBytes *marks, struct origin *origins,
                    size_t origin_count, char **difference, GError **error);

#endif
