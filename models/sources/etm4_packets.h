/*
 * ETMv4 packets for A64 (IHI 0064), other than atoms. Each function writes one packet at `out` and
 * returns its end, and may store up to 8 bytes past that.
 */
#ifndef CSSIM_ETM4_PACKETS_H
#define CSSIM_ETM4_PACKETS_H

#include "core/util.h"
#include "cssim/flow.h"

#include <string.h>

enum etm4_header {
    HEADER_EXTENSION = 0x00,
    HEADER_TRACE_INFO = 0x01,
    HEADER_TIMESTAMP = 0x02,
    HEADER_TIMESTAMP_WITH_CYCLES = 0x03,
    HEADER_TRACE_ON = 0x04,
    HEADER_EXCEPTION = 0x06,
    HEADER_EXCEPTION_RETURN = 0x07,
    HEADER_CYCLES_FORMAT_2 = 0x0D,
    HEADER_CYCLES_FORMAT_1 = 0x0E,
    HEADER_CYCLES_UNKNOWN = 0x0F,
    HEADER_CYCLES_FORMAT_3 = 0x10,
    HEADER_CONTEXT = 0x81,
    HEADER_32_BIT_ADDRESS_WITH_CONTEXT = 0x82,
    HEADER_64_BIT_ADDRESS_WITH_CONTEXT = 0x85,
    HEADER_EXACT_MATCH = 0x90,
    HEADER_SHORT_ADDRESS = 0x95,
    HEADER_32_BIT_ADDRESS = 0x9A,
    HEADER_64_BIT_ADDRESS = 0x9D,
};

enum {
    CYCLE_COUNTER_BITS = 12,
    /* Three atom packets and a 64-bit address. */
    LONGEST_BRANCH_BYTES = 12,
};

struct address_history {
    uint64_t entries[3];
    /* Arm's cores send the first plain address after Trace Info or Trace On in full. */
    bool next_is_full;
};

ALWAYS_INLINE void remember_address(struct address_history *history, uint64_t address)
{
    history->entries[2] = history->entries[1];
    history->entries[1] = history->entries[0];
    history->entries[0] = address;
}

/* Bits 8:2 and 15:9 take a byte each, and the bits above keep their places. */
ALWAYS_INLINE uint8_t *put_long_address(uint8_t *out, unsigned header, uint64_t address,
                                        size_t size)
{
    uint64_t payload =
        (address & ~UINT64_C(0xFFFF)) | (address >> 2 & 0x7F) | (address >> 1 & 0x7F00);

    *out = (uint8_t)header;
    memcpy(out + 1, &payload, sizeof(payload));
    return out + 1 + size;
}

/* The shortest form against the last address. */
ALWAYS_INLINE uint8_t *put_compressed_address(uint8_t *out, struct address_history *history,
                                              uint64_t address)
{
    uint64_t changed = address ^ history->entries[0];

    remember_address(history, address);
    if (UNLIKELY(history->next_is_full || changed >> 32)) {
        history->next_is_full = false;
        return put_long_address(out, HEADER_64_BIT_ADDRESS, address, 8);
    }
    if (changed >> 17) {
        return put_long_address(out, HEADER_32_BIT_ADDRESS, address, 4);
    }
    unsigned second_byte = changed >> 9 != 0;
    out[0] = HEADER_SHORT_ADDRESS;
    out[1] = (uint8_t)((address >> 2 & 0x7F) | second_byte << 7);
    out[2] = (uint8_t)(address >> 9);
    return out + 2 + second_byte;
}

ALWAYS_INLINE uint8_t *put_target_address(uint8_t *out, struct address_history *history,
                                          uint64_t address)
{
    unsigned matches = (address == history->entries[0] ? 1U : 0) |
                       (address == history->entries[1] ? 2U : 0) |
                       (address == history->entries[2] ? 4U : 0);

    if (matches == 0 || UNLIKELY(history->next_is_full)) {
        return put_compressed_address(out, history, address);
    }
    remember_address(history, address);
    *out = (uint8_t)(HEADER_EXACT_MATCH | __builtin_ctz(matches));
    return out + 1;
}

/* The part of a packet that follows a context header or its address. */
uint8_t *cssim_etm4_put_context(uint8_t *out, const struct cssim_context *context,
                                bool with_context_id, bool with_vmid);
uint8_t *cssim_etm4_put_async(uint8_t *out);
uint8_t *cssim_etm4_put_overflow(uint8_t *out);

/* `cycle_threshold` is 0 when cycles are not counted. */
uint8_t *cssim_etm4_put_trace_info(uint8_t *out, uint32_t cycle_threshold, bool omits_zeros);
uint8_t *cssim_etm4_put_exception(uint8_t *out, enum cssim_exception exception);

/* `cycles` is NEVER when cycles are not counted. */
uint8_t *cssim_etm4_put_timestamp(uint8_t *out, uint64_t timestamp, uint64_t previous,
                                  uint64_t cycles);

/* `cycles` is at least `threshold`. More than the counter holds is sent as unknown. */
uint8_t *cssim_etm4_put_cycle_count(uint8_t *out, uint64_t cycles, uint32_t threshold);

#endif
