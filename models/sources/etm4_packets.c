#include "sources/etm4_packets.h"

enum {
    ASYNC_ZEROS = 11,
    ASYNC_END = 0x80,
    OVERFLOW_PAYLOAD = 0x05,
    CONTINUES = 0x80,
    CONTEXT_AARCH64 = BIT(4),
    CONTEXT_NON_SECURE = BIT(5),
    CONTEXT_HAS_VMID = BIT(6),
    CONTEXT_HAS_CONTEXT_ID = BIT(7),
    TRACE_INFO_HAS_INFO = BIT(0),
    TRACE_INFO_HAS_THRESHOLD = BIT(3),
    EXCEPTION_ADDRESS_FOLLOWS = BIT(0),
    FORMAT_2_NO_COMMITS = 0xF0,
    TIMESTAMP_SEVEN_BIT_BYTES = 8,
};

/* Seven bits to a byte, lowest first. */
static uint8_t *put_number(uint8_t *out, uint64_t value)
{
    for (; value >> 7; value >>= 7) {
        *out++ = (uint8_t)(value | CONTINUES);
    }
    *out = (uint8_t)value;
    return out + 1;
}

static uint8_t *put_word(uint8_t *out, uint32_t value)
{
    memcpy(out, &value, sizeof(value));
    return out + sizeof(value);
}

uint8_t *cssim_etm4_put_context(uint8_t *out, const struct cssim_context *context,
                                bool with_context_id, bool with_vmid)
{
    *out++ = (uint8_t)(context->level | CONTEXT_AARCH64 | CONTEXT_NON_SECURE |
                       (with_vmid ? CONTEXT_HAS_VMID : 0) |
                       (with_context_id ? CONTEXT_HAS_CONTEXT_ID : 0));
    if (with_vmid) {
        out = put_word(out, context->vmid);
    }
    return with_context_id ? put_word(out, context->context_id) : out;
}

uint8_t *cssim_etm4_put_async(uint8_t *out)
{
    memset(out, 0, ASYNC_ZEROS);
    out[ASYNC_ZEROS] = ASYNC_END;
    return out + ASYNC_ZEROS + 1;
}

uint8_t *cssim_etm4_put_overflow(uint8_t *out)
{
    out[0] = HEADER_EXTENSION;
    out[1] = OVERFLOW_PAYLOAD;
    return out + 2;
}

uint8_t *cssim_etm4_put_trace_info(uint8_t *out, uint32_t cycle_threshold, bool omits_zeros)
{
    *out++ = HEADER_TRACE_INFO;
    if (omits_zeros && !cycle_threshold) {
        *out = 0;
        return out + 1;
    }
    *out++ = TRACE_INFO_HAS_INFO | (cycle_threshold ? TRACE_INFO_HAS_THRESHOLD : 0);
    *out++ = cycle_threshold != 0;
    return cycle_threshold ? put_number(out, cycle_threshold) : out;
}

uint8_t *cssim_etm4_put_exception(uint8_t *out, enum cssim_exception exception)
{
    out[0] = HEADER_EXCEPTION;
    out[1] = (uint8_t)(exception << 1 | EXCEPTION_ADDRESS_FOLLOWS);
    return out + 2;
}

uint8_t *cssim_etm4_put_timestamp(uint8_t *out, uint64_t timestamp, uint64_t previous,
                                  uint64_t cycles)
{
    uint64_t changed = timestamp ^ previous;
    unsigned sent = 0;

    *out++ = cycles == NEVER ? HEADER_TIMESTAMP : HEADER_TIMESTAMP_WITH_CYCLES;
    for (; sent < TIMESTAMP_SEVEN_BIT_BYTES && changed >> 7; sent++) {
        *out++ = (uint8_t)(timestamp | CONTINUES);
        timestamp >>= 7;
        changed >>= 7;
    }
    *out++ = (uint8_t)(sent < TIMESTAMP_SEVEN_BIT_BYTES ? timestamp & 0x7F : timestamp);
    if (cycles == NEVER) {
        return out;
    }
    return put_number(out, cycles >> CYCLE_COUNTER_BITS ? 0 : cycles);
}

uint8_t *cssim_etm4_put_cycle_count(uint8_t *out, uint64_t cycles, uint32_t threshold)
{
    uint64_t excess = cycles - threshold;

    if (cycles >> CYCLE_COUNTER_BITS) {
        *out++ = HEADER_CYCLES_UNKNOWN;
    } else if (excess < 4) {
        *out++ = (uint8_t)(HEADER_CYCLES_FORMAT_3 | excess);
    } else if (excess < 16) {
        *out++ = HEADER_CYCLES_FORMAT_2;
        *out++ = (uint8_t)(FORMAT_2_NO_COMMITS | excess);
    } else {
        *out++ = HEADER_CYCLES_FORMAT_1;
        out = put_number(out, excess);
    }
    return out;
}
