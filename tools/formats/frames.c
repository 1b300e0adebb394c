#include "formats/frames.h"

#include <string.h>

enum {
    NO_ID = 0,
    FIRST_RESERVED_ID = 0x70,
    FLAGS = FRAME_BYTES - 1,
};

void frames_walk(const uint8_t *frames, size_t size,
                 gboolean (*take)(void *context, unsigned id, uint8_t byte, size_t offset),
                 void *context)
{
    static const uint8_t frame_sync[] = {0xFF, 0xFF, 0xFF, 0x7F};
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
