#include "sinks/formatter.h"

#include "core/atb.h"
#include "core/util.h"

#include <string.h>

#define EVEN_BYTES UINT64_C(0x0001000100010001)

enum {
    NULL_ID = 0,
    BYPASS_END = 0x01,
};

void cssim_formatter_reset(struct formatter *formatter, bool bypass)
{
    *formatter = (struct formatter){.bypass = bypass, .id = -1};
}

static size_t slots_per_frame(const struct formatter *formatter)
{
    return formatter->bypass ? FRAME_BYTES : FRAME_BYTES - 1;
}

static bool needs_id(const struct formatter *formatter, uint8_t id)
{
    return !formatter->bypass &&
           (formatter->id != id || formatter->frames_since_id >= FRAMES_BETWEEN_IDS);
}

size_t cssim_formatter_beats_for(const struct formatter *formatter, uint8_t id, size_t frames)
{
    bool id_first = needs_id(formatter, id);
    size_t before_id = FRAMES_BETWEEN_IDS;

    if (!id_first && !formatter->bypass) {
        before_id -= formatter->frames_since_id;
    }
    size_t slots = min_u64(frames, before_id) * slots_per_frame(formatter);
    return max_u64(divide_up(slots - formatter->fill - id_first, ATB_BYTES), 1);
}

/* Bit 0 of each even byte, as four bits. */
ALWAYS_INLINE uint64_t gather_low_bits(uint64_t half)
{
    const uint64_t to_top = UINT64_C(1) << 48 | UINT64_C(1) << 33 | 1 << 18 | 1 << 3;
    return (half & EVEN_BYTES) * to_top >> 48 & 0xF;
}

/* Makes a frame of 15 slots. It reads a 16th and ignores it. */
ALWAYS_INLINE void seal(const uint8_t *slots, const uint8_t *id_flags, uint8_t *out)
{
    uint64_t halves[2];
    uint64_t flags[2];

    memcpy(halves, slots, FRAME_BYTES);
    memcpy(flags, id_flags, FRAME_BYTES);
    uint64_t auxiliary = gather_low_bits(halves[0]) | gather_low_bits(halves[1]) << 4;
    uint64_t low = (halves[0] & ~EVEN_BYTES) | flags[0];
    uint64_t high = (halves[1] & ~EVEN_BYTES & UINT64_MAX >> 8) | flags[1] | auxiliary << 56;
    memcpy(out, &low, sizeof(low));
    memcpy(out + sizeof(low), &high, sizeof(high));
}

static void finish_frame(struct formatter *formatter, uint8_t *out)
{
    if (formatter->bypass) {
        memcpy(out, formatter->slots, FRAME_BYTES);
    } else {
        seal(formatter->slots, formatter->id_flags, out);
    }
    memset(formatter->id_flags, 0, FRAME_BYTES);
    formatter->fill = 0;
}

/* An ID needs an even slot. In an odd one it swaps with the byte before, and takes effect late. */
static void put_id(struct formatter *formatter, uint8_t id)
{
    size_t late = formatter->fill % 2;
    size_t slot = formatter->fill - late;

    formatter->slots[slot + 1] = formatter->slots[slot];
    formatter->slots[slot] = (uint8_t)((size_t)id << 1 | late);
    formatter->id_flags[slot] = 1;
    formatter->fill++;
    formatter->id = id;
    formatter->frames_since_id = 0;
}

static void put_bytes(struct formatter *formatter, const uint8_t *data, size_t size, uint8_t *out)
{
    static const uint8_t no_ids[FRAME_BYTES];
    const size_t slots = slots_per_frame(formatter);

    while (formatter->fill + size >= slots) {
        size_t taken = slots - formatter->fill;
        memcpy(formatter->slots + formatter->fill, data, taken);
        finish_frame(formatter, out);
        data += taken;
        size -= taken;
        out += FRAME_BYTES;
        for (; size >= FRAME_BYTES && !formatter->bypass; size -= slots) {
            seal(data, no_ids, out);
            data += slots;
            out += FRAME_BYTES;
        }
    }
    memcpy(formatter->slots + formatter->fill, data, size);
    formatter->fill += size;
}

size_t cssim_formatter_put(struct formatter *formatter, uint8_t id, const uint8_t *data,
                           size_t size, uint8_t *out)
{
    if (needs_id(formatter, id)) {
        put_id(formatter, id);
    }
    size_t total = formatter->fill + size;
    size_t frames = formatter->bypass ? total / FRAME_BYTES : total / (FRAME_BYTES - 1);

    if (out) {
        put_bytes(formatter, data, size, out);
    } else {
        formatter->fill = total - frames * slots_per_frame(formatter);
    }
    formatter->frames_since_id += frames;
    return frames * FRAME_BYTES;
}

void cssim_formatter_pad(struct formatter *formatter, uint8_t *out)
{
    if (formatter->id != NULL_ID && formatter->bypass) {
        formatter->slots[formatter->fill++] = BYPASS_END;
        formatter->id = NULL_ID;
    } else if (formatter->id != NULL_ID) {
        put_id(formatter, NULL_ID);
    }
    memset(formatter->slots + formatter->fill, 0, FRAME_BYTES - formatter->fill);
    finish_frame(formatter, out);
}
