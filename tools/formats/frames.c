#include "formats/frames.h"

#include <string.h>

enum {
    NO_ID = 0,
    FIRST_RESERVED_ID = 0x70,
    FLAGS = FRAME_BYTES - 1,
};

static const uint8_t frame_sync[] = {0xFF, 0xFF, 0xFF, 0x7F};

void frames_walk(const uint8_t *frames, size_t size,
                 gboolean (*take)(void *context, unsigned id, uint8_t byte, size_t offset),
                 void *context)
{
    unsigned id = NO_ID;

    for (size_t start = 0; start + FRAME_BYTES <= size; start += FRAME_BYTES) {
        const uint8_t *frame = frames + start;
        unsigned next_id = id;

        if (memcmp(frame, frame_sync, sizeof(frame_sync)) == 0) {
            id = NO_ID;
            continue;
        }
        for (size_t at = 0; at < FLAGS; at++) {
            /* An even byte's flag is its bit 0, or says that its ID waits for one more byte. */
            unsigned flag = at % 2 == 0 ? (unsigned)frame[FLAGS] >> (at / 2) & 1 : 0;
            if (at % 2 == 0 && (frame[at] & 1)) {
                next_id = frame[at] >> 1;
                id = flag && at + 1 < FLAGS ? id : next_id;
                continue;
            }
            if (id != NO_ID && id < FIRST_RESERVED_ID &&
                !take(context, id, (uint8_t)(frame[at] | flag), start + at)) {
                return;
            }
            id = next_id;
        }
    }
}

GBytes *frames_from_port(GBytes *captured, size_t block_bytes, size_t footer_bytes)
{
    gsize size;
    const uint8_t *data = g_bytes_get_data(captured, &size);
    const size_t step = block_bytes ? block_bytes : size;
    g_autoptr(GString) port = g_string_new(NULL);
    GString *frames = g_string_new(NULL);

    for (size_t at = 0; at < size; at += step) {
        g_string_append_len(port, (const char *)data + at,
                            (gssize)MIN(size - at, step - footer_bytes));
    }
    const char *end = port->str + port->len;
    const char *next = memmem(port->str, port->len, frame_sync, sizeof(frame_sync));
    /* No frame has 0xFF in an even byte, so a pair that starts with it is all or half of a sync. */
    for (; next && end - next >= 2; next += 2) {
        if ((uint8_t)next[0] != frame_sync[0]) {
            g_string_append_len(frames, next, 2);
        } else if ((uint8_t)next[1] == frame_sync[1]) {
            g_string_truncate(frames, frames->len - frames->len % FRAME_BYTES);
        }
    }
    return g_string_free_to_bytes(frames);
}
