#include "formats/frames.h"

#include <stdbool.h>
#include <string.h>

enum {
    NO_ID = 0,
    FIRST_RESERVED_ID = 0x70,
    FLAGS = FRAME_BYTES - 1,
};

static const uint8_t frame_sync[] = {0xFF, 0xFF, 0xFF, 0x7F};

static bool is_source(unsigned id)
{
    return id != NO_ID && id < FIRST_RESERVED_ID;
}

/* `id` is that of the next byte, before and after. */
static inline bool
walk_frame(const uint8_t *frame, size_t start, unsigned *id,
           gboolean (*take)(void *context, unsigned id, uint8_t byte, size_t offset), void *context)
{
    unsigned next_id = *id;

    if (memcmp(frame, frame_sync, sizeof(frame_sync)) == 0) {
        *id = NO_ID;
        return true;
    }
    for (size_t at = 0; at < FLAGS; at++) {
        /* An even byte's flag is its bit 0, or says that its ID waits for one more byte. */
        unsigned flag = at % 2 == 0 ? (unsigned)frame[FLAGS] >> (at / 2) & 1 : 0;
        if (at % 2 == 0 && (frame[at] & 1)) {
            next_id = frame[at] >> 1;
            *id = flag && at + 1 < FLAGS ? *id : next_id;
            continue;
        }
        if (is_source(*id) && !take(context, *id, (uint8_t)(frame[at] | flag), start + at)) {
            return false;
        }
        *id = next_id;
    }
    return true;
}

void frames_walk(const uint8_t *frames, size_t size,
                 gboolean (*take)(void *context, unsigned id, uint8_t byte, size_t offset),
                 void *context)
{
    unsigned id = NO_ID;

    for (size_t start = 0;
         start + FRAME_BYTES <= size && walk_frame(frames + start, start, &id, take, context);) {
        start += FRAME_BYTES;
    }
}

static gboolean count_byte(void *context, unsigned id, uint8_t byte, size_t offset)
{
    struct frame_count *count = context;

    (void)byte, (void)offset;
    count->bytes += id == count->wanted_id;
    return true;
}

static bool has_id(const uint8_t *frame)
{
    uint64_t halves[2];

    memcpy(halves, frame, sizeof(halves));
    return GUINT64_FROM_LE(halves[0] | halves[1]) & UINT64_C(0x0001000100010001);
}

void frames_count(struct frame_count *count, const uint8_t *frames, size_t size)
{
    for (size_t start = 0; start + FRAME_BYTES <= size; start += FRAME_BYTES) {
        if (has_id(frames + start)) {
            walk_frame(frames + start, start, &count->id, count_byte, count);
        } else if (count->id == count->wanted_id && is_source(count->id)) {
            count->bytes += FLAGS;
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
