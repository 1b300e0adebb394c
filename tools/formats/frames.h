/* Takes apart the 16-byte frames that a CoreSight formatter writes. */
#ifndef CSSIM_FRAMES_H
#define CSSIM_FRAMES_H

#include <glib.h>
#include <stdint.h>

enum {
    FRAME_BYTES = 16,
    FRAME_IDS = 128,
};

/*
 * Calls `take` for each byte of trace, with its ID and its offset in the frames, until that returns
 * FALSE. Bytes whose ID is not known, at the start or after a barrier, are left out.
 */
void frames_walk(const uint8_t *frames, size_t size,
                 gboolean (*take)(void *context, unsigned id, uint8_t byte, size_t offset),
                 void *context);

struct frame_count {
    unsigned wanted_id;
    unsigned id; /* of the next byte; 0 while it is not known */
    uint64_t bytes;
};

/* Adds the bytes that a walk would give for one ID, going on from the frames counted before. */
void frames_count(struct frame_count *count, const uint8_t *frames, size_t size);

/*
 * The frames in what a trace port sent, from its first frame sync and without the syncs. A probe
 * may have put a footer of its own at the end of each block; `block_bytes` is 0 if it has not.
 */
GBytes *frames_from_port(GBytes *captured, size_t block_bytes, size_t footer_bytes);

#endif
