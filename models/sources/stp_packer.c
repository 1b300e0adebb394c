/*
 * Chooses STPv2 packets as Arm's STM does (DDI 0444). The stream is of nibbles, the low one of each
 * byte first, and opcodes and values start with their most significant nibble.
 */
#include "cssim/stp.h"

#include "core/util.h"

#include <string.h>

#define LOW_NIBBLES UINT64_C(0x0F0F0F0F0F0F0F0F)

enum {
    OP_NULL = 0x0,
    OP_M8 = 0x1,
    OP_MERR = 0x2,
    OP_C8 = 0x3,
    OP_FLAG_TS = 0xE,
    OP_GERR = 0xF2,
    OP_C16 = 0xF3,
    OP_FLAG = 0xFE,
    OP_VERSION = 0xF00,
    OP_TRIG = 0xF06,
    OP_TRIG_TS = 0xF07,
    OP_FREQ = 0xF08,
    LENGTH_16_NIBBLES = 0xE,
    VERSION_BINARY_TIMESTAMPS = 3,
};

struct stream {
    uint8_t *out;
    uint64_t held; /* a nibble, if `odd` is 1 */
    unsigned odd;
};

/* The low `count` nibbles of a value: from 1 to 14. */
ALWAYS_INLINE void put(struct stream *stream, uint64_t value, unsigned count)
{
    uint64_t bytes = __builtin_bswap64(value << (64 - 4 * count));
    uint64_t nibbles = (bytes & LOW_NIBBLES) << 4 | (bytes >> 4 & LOW_NIBBLES);
    uint64_t all = stream->held | nibbles << (4 * stream->odd);
    unsigned total = stream->odd + count;

    memcpy(stream->out, &all, sizeof(all));
    stream->out += total / 2;
    stream->held = all >> (total / 2 * 8);
    stream->odd = total % 2;
}

ALWAYS_INLINE void put_long(struct stream *stream, uint64_t value, unsigned count)
{
    if (count > 8) {
        put(stream, value >> 32, count - 8);
        count = 8;
    }
    put(stream, value, count);
}

/* An opcode of several nibbles starts with F. */
ALWAYS_INLINE void put_opcode(struct stream *stream, unsigned opcode)
{
    put(stream, opcode, 1U + (opcode > 0xF) + (opcode > 0xFF));
}

ALWAYS_INLINE void put_packet(struct stream *stream, unsigned opcode, uint64_t value,
                              unsigned count)
{
    put_opcode(stream, opcode);
    put_long(stream, value, count);
}

ALWAYS_INLINE void select_master(struct cssim_stp_packer *packer, struct stream *stream,
                                 uint8_t master)
{
    if (master != packer->master || packer->has_lost_master) {
        put_packet(stream, OP_M8, master, 2);
        packer->master = master;
        packer->has_lost_master = false;
        packer->channel = 0;
    }
}

ALWAYS_INLINE void select_channel(struct cssim_stp_packer *packer, struct stream *stream,
                                  uint16_t channel)
{
    unsigned changed = channel ^ packer->channel;

    if (changed > 0xFF) {
        put_packet(stream, OP_C16, channel, 4);
    } else if (changed) {
        put_packet(stream, OP_C8, channel, 2);
    }
    packer->channel = channel;
}

/* The nibbles that have changed, and at least one. Where 6 or 7 have, Juno's STM sends 8. */
ALWAYS_INLINE void put_timestamp(struct cssim_stp_packer *packer, struct stream *stream,
                                 uint64_t timestamp)
{
    uint64_t changed = packer->has_timestamp ? timestamp ^ packer->timestamp : UINT64_MAX;
    unsigned count = 16 - (unsigned)__builtin_clzll(changed | 1) / 4;

    count += count > 4 ? -count % 4 : 0;
    put_packet(stream, count == 16 ? LENGTH_16_NIBBLES : count, timestamp, count);
    packer->timestamp = timestamp;
    packer->has_timestamp = true;
}

ALWAYS_INLINE void put_message(struct cssim_stp_packer *packer, struct stream *stream,
                               const struct cssim_stp_element *element)
{
    /* For 4 to 64 bits: plain, timestamped, marked, and both. */
    static const uint8_t data_opcodes[][4] = {
        {0xC, 0xFC, 0xFD, 0xD}, {0x4, 0xF4, 0xF8, 0x8}, {0x5, 0xF5, 0xF9, 0x9},
        {0x6, 0xF6, 0xFA, 0xA}, {0x7, 0xF7, 0xFB, 0xB},
    };
    bool is_timed = element->has_timestamp;

    select_master(packer, stream, element->master);
    select_channel(packer, stream, element->channel);
    if (element->type == CSSIM_STP_DATA) {
        unsigned size = (unsigned)__builtin_ctz(element->bits / 4U | 16);
        put_packet(stream, data_opcodes[size][2 * element->is_marked + is_timed], element->value,
                   BIT(size));
    } else if (element->type == CSSIM_STP_FLAG) {
        put_opcode(stream, is_timed ? OP_FLAG_TS : OP_FLAG);
    } else {
        put_packet(stream, is_timed ? OP_TRIG_TS : OP_TRIG, element->value, 2);
    }
    if (is_timed) {
        put_timestamp(packer, stream, element->timestamp);
    }
}

static void put_other(struct cssim_stp_packer *packer, struct stream *stream,
                      const struct cssim_stp_element *element)
{
    switch (element->type) {
    case CSSIM_STP_SYNC:
        /* 21 nibbles of F, and one of 0. */
        put(stream, UINT64_MAX, 14);
        put(stream, UINT64_MAX << 4, 8);
        put_packet(stream, OP_VERSION, VERSION_BINARY_TIMESTAMPS, 1);
        *packer = (struct cssim_stp_packer){0};
        break;
    case CSSIM_STP_FREQUENCY:
        put_packet(stream, OP_FREQ, element->value, 8);
        break;
    case CSSIM_STP_MASTER_ERROR:
        select_master(packer, stream, element->master);
        put_packet(stream, OP_MERR, element->value, 2);
        packer->channel = 0;
        break;
    case CSSIM_STP_GLOBAL_ERROR:
        put_packet(stream, OP_GERR, element->value, 2);
        packer->has_lost_master = true;
        break;
    default:
        put_opcode(stream, OP_NULL);
    }
}

size_t cssim_stp_put(struct cssim_stp_packer *packer, const struct cssim_stp_element *element,
                     uint8_t *out)
{
    struct stream stream = {out, packer->nibble, packer->holds_nibble};

    if (LIKELY(element && element->type <= CSSIM_STP_TRIGGER)) {
        put_message(packer, &stream, element);
    } else if (element) {
        struct stream copy = stream;
        put_other(packer, &copy, element);
        stream = copy;
    } else if (stream.odd) {
        put_opcode(&stream, OP_NULL);
    }
    packer->nibble = (uint8_t)stream.held;
    packer->holds_nibble = stream.odd;
    return (size_t)(stream.out - out);
}
