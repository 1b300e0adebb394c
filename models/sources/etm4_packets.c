#include "sources/etm4_packets.h"

enum {
    ASYNC_ZEROS = 11,
    ASYNC_END = 0x80,
    CONTINUES = 0x80,
    TRACE_INFO_HAS_INFO = BIT(0),
    TRACE_INFO_HAS_DEPTH = BIT(2),
    TRACE_INFO_HAS_THRESHOLD = BIT(3),
    EXCEPTION_ADDRESS_FOLLOWS = BIT(0),
    EXCEPTION_ADDRESS_IS_TARGET_TOO = BIT(6),
    FORMAT_2_NO_COMMITS = 0xF0,
    TIMESTAMP_SEVEN_BIT_BYTES = 8,
};

uint8_t *cssim_etm4_put_number(uint8_t *out, uint64_t value)
{
    for (; value >> 7; value >>= 7) {
        *out++ = (uint8_t)(value | CONTINUES);
    }
    *out = (uint8_t)value;
    return out + 1;
}

uint8_t *cssim_etm4_put_source_address(uint8_t *out, struct address_history *history,
                                       uint64_t address)
{
    uint8_t *end = put_target_address(out, history, address);

    if (*out >= HEADER_64_BIT_ADDRESS) {
        *out += HEADER_SOURCE_64_BIT_ADDRESS - HEADER_64_BIT_ADDRESS;
    } else if (*out >= HEADER_32_BIT_ADDRESS) {
        *out += HEADER_SOURCE_32_BIT_ADDRESS - HEADER_32_BIT_ADDRESS;
    } else if (*out >= HEADER_SHORT_ADDRESS) {
        *out += HEADER_SOURCE_SHORT_ADDRESS - HEADER_SHORT_ADDRESS;
    } else {
        *out += HEADER_SOURCE_EXACT_MATCH - HEADER_EXACT_MATCH;
    }
    return end;
}

uint8_t *cssim_etm4_put_q(uint8_t *out, struct address_history *history, uint32_t count,
                          uint64_t address)
{
    uint8_t *end = put_target_address(out, history, address);

    if (*out < HEADER_64_BIT_ADDRESS) {
        *out += HEADER_Q_EXACT_MATCH - HEADER_EXACT_MATCH;
        return cssim_etm4_put_number(end, count);
    }
    *out = HEADER_Q;
    return put_long_address(cssim_etm4_put_number(out + 1, count), HEADER_64_BIT_ADDRESS, address,
                            8);
}

static uint8_t *put_id(uint8_t *out, uint32_t value, size_t size)
{
    memcpy(out, &value, sizeof(value));
    return out + size;
}

uint8_t *cssim_etm4_put_context(uint8_t *out, const struct cssim_element *context,
                                size_t context_id_bytes, size_t vmid_bytes)
{
    *out++ = (uint8_t)context->value;
    out = put_id(out, context->vmid, context->value & CSSIM_CONTEXT_HAS_VMID ? vmid_bytes : 0);
    return put_id(out, context->context_id,
                  context->value & CSSIM_CONTEXT_HAS_CONTEXT_ID ? context_id_bytes : 0);
}

uint8_t *cssim_etm4_put_async(uint8_t *out)
{
    memset(out, 0, ASYNC_ZEROS);
    out[ASYNC_ZEROS] = ASYNC_END;
    return out + ASYNC_ZEROS + 1;
}

uint8_t *cssim_etm4_put_trace_info(uint8_t *out, const struct cssim_element *info, bool omits_zeros)
{
    bool has_info = info->value || !omits_zeros;

    *out++ = HEADER_TRACE_INFO;
    *out++ = (has_info ? TRACE_INFO_HAS_INFO : 0) | (info->count ? TRACE_INFO_HAS_DEPTH : 0) |
             (info->cycles ? TRACE_INFO_HAS_THRESHOLD : 0);
    out = has_info ? cssim_etm4_put_number(out, info->value) : out;
    out = info->count ? cssim_etm4_put_number(out, info->count) : out;
    return info->cycles ? cssim_etm4_put_number(out, info->cycles) : out;
}

uint8_t *cssim_etm4_put_exception(uint8_t *out, const struct cssim_element *exception)
{
    unsigned upper_bits = exception->value >> 5 & 0x1F;

    out[0] = HEADER_EXCEPTION;
    out[1] =
        (uint8_t)((exception->value & 0x1F) << 1 | (upper_bits ? CONTINUES : 0) |
                  (exception->flag ? EXCEPTION_ADDRESS_IS_TARGET_TOO : EXCEPTION_ADDRESS_FOLLOWS));
    out[2] = (uint8_t)upper_bits;
    return out + 2 + (upper_bits != 0);
}

uint8_t *cssim_etm4_put_cancel(uint8_t *out, uint32_t count, bool mispredicted)
{
    if (!mispredicted || count > 5) {
        *out = HEADER_CANCEL_FORMAT_1 | mispredicted;
        return cssim_etm4_put_number(out + 1, count);
    }
    *out = (uint8_t)(count >= 2 ? HEADER_CANCEL_FORMAT_3 | (count - 2) << 1
                     : count    ? HEADER_CANCEL_FORMAT_2
                                : HEADER_MISPREDICT);
    return out + 1;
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
    return cycles == NEVER ? out : cssim_etm4_put_number(out, cycles);
}

uint8_t *cssim_etm4_put_cycle_count(uint8_t *out, uint64_t excess, uint64_t commits)
{
    if (excess < 4 && (commits == NEVER || commits - 1 < 4)) {
        *out++ =
            (uint8_t)(HEADER_CYCLES_FORMAT_3 | (commits == NEVER ? 0 : commits - 1) << 2 | excess);
    } else if (excess < 16 && commits == NEVER) {
        *out++ = HEADER_CYCLES_FORMAT_2;
        *out++ = (uint8_t)(FORMAT_2_NO_COMMITS | excess);
    } else {
        *out++ = excess == NEVER ? HEADER_CYCLES_UNKNOWN : HEADER_CYCLES_FORMAT_1;
        out = commits == NEVER ? out : cssim_etm4_put_number(out, commits);
        out = excess == NEVER ? out : cssim_etm4_put_number(out, excess);
    }
    return out;
}
