/*
 * The elements of STPv2, the protocol of the STM: what a trace says, with no packet format. The
 * packer here is the STM's last stage, so it gives the bytes that the STM would.
 */
#ifndef CSSIM_STP_H
#define CSSIM_STP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum cssim_stp_type {
    CSSIM_STP_DATA,
    CSSIM_STP_FLAG,
    CSSIM_STP_TRIGGER,      /* value: 8 bits */
    CSSIM_STP_SYNC,         /* ASYNC and VERSION, for timestamps in plain binary */
    CSSIM_STP_FREQUENCY,    /* value: of the timestamps, in hertz */
    CSSIM_STP_MASTER_ERROR, /* one master's writes were dropped; value: 8 bits */
    CSSIM_STP_GLOBAL_ERROR, /* those of several were; value: 8 bits */
    CSSIM_STP_NULL,
};

struct cssim_stp_element {
    enum cssim_stp_type type;
    /* For data, a flag or a trigger. A master's error has a master too. */
    uint8_t master;
    uint16_t channel;
    bool has_timestamp;
    uint64_t timestamp;
    /* For data. */
    uint8_t bits; /* 4, 8, 16, 32 or 64 */
    bool is_marked;
    uint64_t value;
};

/* What a decoder knows so far. It starts as zeros. */
struct cssim_stp_packer {
    uint64_t timestamp;
    uint16_t channel;
    uint8_t master;
    bool has_lost_master;
    bool has_timestamp;
    bool holds_nibble; /* the first half of a byte */
    uint8_t nibble;
};

enum {
    /* More than one element can add. */
    CSSIM_STP_ROOM = 40
};

/*
 * Writes the bytes that an element completes to `out`, which has CSSIM_STP_ROOM, and returns their
 * number. Master and channel packets come as needed. A NULL element pads a last half byte.
 */
size_t cssim_stp_put(struct cssim_stp_packer *packer, const struct cssim_stp_element *element,
                     uint8_t *out);

#endif
