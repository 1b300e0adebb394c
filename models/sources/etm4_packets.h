/*
 * The packets of ETMv4 (IHI 0064) and ETE, other than atoms. Each function writes one packet at
 * `out` and returns its end, and may store up to 8 bytes past that.
 */
#ifndef CSSIM_ETM4_PACKETS_H
#define CSSIM_ETM4_PACKETS_H

#include "core/util.h"
#include "cssim/elements.h"

#include <string.h>

/* An address packet's header is one more for T32. */
enum etm4_header {
    HEADER_EXTENSION = 0x00,
    HEADER_TRACE_INFO = 0x01,
    HEADER_TIMESTAMP = 0x02,
    HEADER_TIMESTAMP_WITH_CYCLES = 0x03,
    HEADER_TRACE_ON = 0x04,
    HEADER_EXCEPTION = 0x06,
    HEADER_EXCEPTION_RETURN = 0x07,
    HEADER_TRANSACTION_START = 0x0A,
    HEADER_TRANSACTION_COMMIT = 0x0B,
    HEADER_CYCLES_FORMAT_2 = 0x0D,
    HEADER_CYCLES_FORMAT_1 = 0x0E,
    HEADER_CYCLES_UNKNOWN = 0x0F,
    HEADER_CYCLES_FORMAT_3 = 0x10,
    HEADER_COMMIT = 0x2D,
    HEADER_CANCEL_FORMAT_1 = 0x2E,
    HEADER_MISPREDICT = 0x30,
    HEADER_CANCEL_FORMAT_2 = 0x34,
    HEADER_CANCEL_FORMAT_3 = 0x38,
    HEADER_IGNORE = 0x70, /* and, with any of the low four bits, Event */
    HEADER_SAME_CONTEXT = 0x80,
    HEADER_CONTEXT = 0x81,
    HEADER_32_BIT_ADDRESS_WITH_CONTEXT = 0x82,
    HEADER_64_BIT_ADDRESS_WITH_CONTEXT = 0x85,
    HEADER_TIMESTAMP_MARKER = 0x88,
    HEADER_EXACT_MATCH = 0x90,
    HEADER_SHORT_ADDRESS = 0x95,
    HEADER_32_BIT_ADDRESS = 0x9A,
    HEADER_64_BIT_ADDRESS = 0x9D,
    HEADER_Q_EXACT_MATCH = 0xA0, /* and the other forms of address, up to 32 bits */
    HEADER_Q = 0xAC,
    HEADER_Q_UNCOUNTED = 0xAF,
    HEADER_SOURCE_EXACT_MATCH = 0xB0,
    HEADER_SOURCE_SHORT_ADDRESS = 0xB4,
    HEADER_SOURCE_32_BIT_ADDRESS = 0xB6,
    HEADER_SOURCE_64_BIT_ADDRESS = 0xB8,
};

enum {
    EXTENSION_DISCARD = 0x03,
    EXTENSION_OVERFLOW = 0x05,
    ETE_EXCEPTION_TRANSACTION_FAILURE = 0x18,
    /* Neither A64 nor A32, which are aligned to 4, nor T32, which is odd here. */
    NO_ADDRESS = 2,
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

/* Bits 8:2 and 15:9 take a byte each, or 7:1 and 15:8 for T32. The bits above keep their places. */
ALWAYS_INLINE uint8_t *put_long_address(uint8_t *out, unsigned header, uint64_t address,
                                        size_t size)
{
    uint64_t payload = UNLIKELY(address & 1) ? (address & ~UINT64_C(0xFF)) | (address >> 1 & 0x7F)
                                             : (address & ~UINT64_C(0xFFFF)) |
                                                   (address >> 2 & 0x7F) | (address >> 1 & 0x7F00);

    *out = (uint8_t)(header + (address & 1));
    memcpy(out + 1, &payload, sizeof(payload));
    return out + 1 + size;
}

ALWAYS_INLINE uint8_t *put_changed_bits(uint8_t *out, uint64_t address, uint64_t changed,
                                        bool is_t32)
{
    unsigned low = is_t32 ? 1 : 2;

    if (changed >> (low + 15)) {
        return put_long_address(out, HEADER_32_BIT_ADDRESS, address, 4);
    }
    unsigned second_byte = changed >> (low + 7) != 0;
    out[0] = HEADER_SHORT_ADDRESS + is_t32;
    out[1] = (uint8_t)((address >> low & 0x7F) | second_byte << 7);
    out[2] = (uint8_t)(address >> (low + 7));
    return out + 2 + second_byte;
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
    return UNLIKELY(address & 1) ? put_changed_bits(out, address, changed, true)
                                 : put_changed_bits(out, address, changed, false);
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

/* All but a reset and a failed transaction. */
static inline bool ete_exception_has_address(uint64_t number)
{
    return number != 0 && number != ETE_EXCEPTION_TRANSACTION_FAILURE;
}

/* Seven bits to a byte, lowest first. */
uint8_t *cssim_etm4_put_number(uint8_t *out, uint64_t value);
uint8_t *cssim_etm4_put_source_address(uint8_t *out, struct address_history *history,
                                       uint64_t address);
/* With the address that follows the instructions, in a packet of its own if it has 64 bits. */
uint8_t *cssim_etm4_put_q(uint8_t *out, struct address_history *history, uint32_t count,
                          uint64_t address);

/* The part of a packet that follows a context header or its address. */
uint8_t *cssim_etm4_put_context(uint8_t *out, const struct cssim_element *context,
                                size_t context_id_bytes, size_t vmid_bytes);
uint8_t *cssim_etm4_put_async(uint8_t *out);
uint8_t *cssim_etm4_put_trace_info(uint8_t *out, const struct cssim_element *info,
                                   bool omits_zeros);
uint8_t *cssim_etm4_put_exception(uint8_t *out, const struct cssim_element *exception);
uint8_t *cssim_etm4_put_cancel(uint8_t *out, uint32_t count, bool mispredicted);

/* `cycles` is NEVER when cycles are not counted. */
uint8_t *cssim_etm4_put_timestamp(uint8_t *out, uint64_t timestamp, uint64_t previous,
                                  uint64_t cycles);

/* `excess` over the threshold is NEVER if unknown, and `commits` if counts carry none. */
uint8_t *cssim_etm4_put_cycle_count(uint8_t *out, uint64_t excess, uint64_t commits);

#endif
