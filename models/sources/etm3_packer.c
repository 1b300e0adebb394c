#include "sources/etm3_packer.h"

#include <stdlib.h>
#include <string.h>

enum {
    HEADER_DATA = 0x02,
    HEADER_CYCLE_COUNT = 0x04,
    HEADER_INSTRUCTION_SYNC = 0x08,
    HEADER_TRIGGER = 0x0C,
    HEADER_VMID = 0x3C,
    HEADER_TIMESTAMP = 0x42,
    HEADER_DATA_SUPPRESSED = 0x62,
    HEADER_VALUE_NOT_TRACED = 0x6A,
    HEADER_CONTEXT_ID = 0x6E,
    HEADER_INSTRUCTION_SYNC_WITH_CYCLES = 0x70,
    HEADER_WAYPOINT_UPDATE = 0x72,
    HEADER_EXCEPTION_RETURN = 0x76,
    HEADER_EXCEPTION_ENTRY = 0x7E,

    CONTINUES = 0x80,
    ASYNC_BYTES = 6,
    WORD_FIELD_BYTES = 5,
    PTM_ARCHITECTURE = 3,
    ETMIDR_SHORT_EXCEPTIONS = BIT(20),
    ETMCCER_LONG_TIMESTAMPS = BIT(29),
};

void cssim_etm3_packer_init(struct cssim_etm3_packer *packer, uint32_t etmcr, uint32_t etmidr,
                            uint32_t etmccer)
{
    bool is_ptm = field(etmidr, 11, 8) == PTM_ARCHITECTURE;

    *packer = (struct cssim_etm3_packer){
        .is_ptm = is_ptm,
        .counts_cycles = etmcr & ETMCR_CYCLE_ACCURATE,
        .has_short_exceptions = is_ptm || (etmidr & ETMIDR_SHORT_EXCEPTIONS),
        .context_id_bytes = (uint8_t)(BIT(field(etmcr, 15, 14)) / 2),
        .timestamp_bytes = etmccer & ETMCCER_LONG_TIMESTAMPS ? 9 : 7,
        /* The instruction set in which OpenCSD reads an address that comes before any I-sync. */
        .address = is_ptm,
    };
    cssim_etm3_drop_atoms(packer);
}

static uint8_t *put_byte(uint8_t *out, uint64_t byte)
{
    *out = (uint8_t)byte;
    return out + 1;
}

static uint8_t *put_bytes(uint8_t *out, uint64_t value, size_t size)
{
    memcpy(out, &value, size);
    return out + size;
}

/* Seven bits to a byte, lowest first, as far as `needed` has any. The last of `limit` has eight. */
static uint8_t *put_field(uint8_t *out, uint64_t value, uint64_t needed, unsigned limit)
{
    for (; limit > 1 && needed >> 7; limit--, value >>= 7, needed >>= 7) {
        out = put_byte(out, value | CONTINUES);
    }
    return put_byte(out, limit > 1 ? value & 0x7F : value);
}

/* Its first byte has room for four bits of the count, among the `other_bits`. */
static uint8_t *put_ptm_cycles(const struct cssim_etm3_packer *packer, uint32_t cycles,
                               unsigned other_bits, uint8_t *out)
{
    if (!packer->is_ptm || !packer->counts_cycles) {
        return out;
    }
    out = put_byte(out, other_bits | (cycles & 0xF) << 2 | (cycles >> 4 ? 0x40U : 0));
    return cycles >> 4 ? put_field(out, cycles >> 4, cycles >> 4, WORD_FIELD_BYTES - 1) : out;
}

static uint8_t *put_instruction_sync(struct cssim_etm3_packer *packer,
                                     const struct cssim_etm3_element *sync, uint8_t *out)
{
    unsigned information = (unsigned)sync->number << 5 | sync->state | 1;
    bool has_cycles = !packer->is_ptm && sync->flag;

    packer->address = sync->address;
    packer->is_hyp = sync->state & CSSIM_ETM3_HYP;
    packer->knows_data_address = false;
    packer->knows_timestamp &= !packer->is_ptm || sync->number != CSSIM_ETM3_PERIODIC;
    out = put_byte(out, has_cycles ? HEADER_INSTRUCTION_SYNC_WITH_CYCLES : HEADER_INSTRUCTION_SYNC);
    if (!packer->is_ptm) {
        out = has_cycles ? put_field(out, sync->cycles, sync->cycles, WORD_FIELD_BYTES) : out;
        out = put_byte(put_bytes(out, sync->value, packer->context_id_bytes), information);
        return put_bytes(out, sync->address, sizeof(sync->address));
    }
    out = put_byte(put_bytes(out, sync->address, sizeof(sync->address)), information);
    if (sync->number != CSSIM_ETM3_PERIODIC) {
        out = put_ptm_cycles(packer, sync->cycles, 0x80, out);
    }
    return put_bytes(out, sync->value, packer->context_id_bytes);
}

static uint8_t *put_address(struct cssim_etm3_packer *packer,
                            const struct cssim_etm3_element *element, uint8_t *out)
{
    return etm3_put_address(out, &packer->address, element->address, packer->has_short_exceptions,
                            element->type == CSSIM_ETM3_EXCEPTION);
}

static uint8_t *put_exception(struct cssim_etm3_packer *packer,
                              const struct cssim_etm3_element *exception, uint8_t *out)
{
    bool is_hyp = exception->state & CSSIM_ETM3_HYP;
    bool has_second = exception->number > 0xF || is_hyp || packer->is_hyp;
    unsigned resume = exception->value & 0xF;

    packer->is_hyp = is_hyp;
    out = put_byte(put_address(packer, exception, out),
                   (exception->state & CSSIM_ETM3_NON_SECURE ? 1U : 0) |
                       (exception->number & 0xFU) << 1 | (exception->flag ? 0x20U : 0) |
                       (exception->state & CSSIM_ETM3_THUMBEE ? 0x40U : 0) |
                       (has_second || resume ? CONTINUES : 0U));
    if (has_second) {
        out = put_byte(out, field(exception->number, 8, 4) | (is_hyp ? 0x20U : 0) |
                                (resume ? CONTINUES : 0U));
    }
    return resume ? put_byte(out, 0x40 | resume) : out;
}

static uint8_t *put_timestamp(struct cssim_etm3_packer *packer,
                              const struct cssim_etm3_element *stamp, uint8_t *out)
{
    uint64_t value = packer->timestamp_bytes == 7 ? stamp->value << 16 >> 16 : stamp->value;
    uint64_t needed = packer->knows_timestamp ? value ^ packer->timestamp : UINT64_MAX;

    packer->timestamp = value;
    packer->knows_timestamp = true;
    out = put_byte(out, HEADER_TIMESTAMP | (stamp->flag ? 4U : 0));
    return put_field(out, value, needed, packer->timestamp_bytes);
}

static uint8_t *put_data_address(struct cssim_etm3_packer *packer,
                                 const struct cssim_etm3_element *data, uint8_t *out)
{
    uint32_t needed = packer->knows_data_address ? data->address ^ packer->data_address : ~0U;

    if (!data->flag) {
        return out;
    }
    packer->data_address = data->address;
    packer->knows_data_address = true;
    return put_field(out, data->address, needed, WORD_FIELD_BYTES);
}

static uint8_t *put_data(struct cssim_etm3_packer *packer, const struct cssim_etm3_element *data,
                         uint8_t *out)
{
    /* OpenCSD cannot find the end of a packet that has an address and no byte of value. */
    unsigned size = data->value >> 16 ? 3 : data->value >> 8 ? 2 : data->value || data->flag;

    out = put_byte(out, HEADER_DATA | (data->flag ? 0x20U : 0) | size << 2);
    return put_bytes(put_data_address(packer, data, out), data->value, BIT(size) / 2);
}

/* An element that follows whatever atoms were held. */
static uint8_t *put_alone(struct cssim_etm3_packer *packer,
                          const struct cssim_etm3_element *element, uint8_t *out)
{
    switch (element->type) {
    case CSSIM_ETM3_SYNC:
        packer->knows_timestamp = false;
        return put_bytes(out, UINT64_C(0x80) << 8 * (ASYNC_BYTES - 1), ASYNC_BYTES);
    case CSSIM_ETM3_INSTRUCTION_SYNC:
        return put_instruction_sync(packer, element, out);
    case CSSIM_ETM3_CYCLE_COUNT:
        return put_field(put_byte(out, HEADER_CYCLE_COUNT), element->cycles, element->cycles,
                         WORD_FIELD_BYTES);
    case CSSIM_ETM3_BRANCH:
        return put_ptm_cycles(packer, element->cycles, 0, put_address(packer, element, out));
    case CSSIM_ETM3_EXCEPTION:
        return put_ptm_cycles(packer, element->cycles, 0, put_exception(packer, element, out));
    case CSSIM_ETM3_EXCEPTION_ENTRY:
        return put_byte(out, HEADER_EXCEPTION_ENTRY);
    case CSSIM_ETM3_EXCEPTION_RETURN:
        return put_byte(out, HEADER_EXCEPTION_RETURN);
    case CSSIM_ETM3_WAYPOINT_UPDATE:
        return put_address(packer, element, put_byte(out, HEADER_WAYPOINT_UPDATE));
    case CSSIM_ETM3_CONTEXT_ID:
        return put_bytes(put_byte(out, HEADER_CONTEXT_ID), element->value,
                         packer->context_id_bytes);
    case CSSIM_ETM3_VMID:
        return put_byte(put_byte(out, HEADER_VMID), element->value);
    case CSSIM_ETM3_TIMESTAMP:
        return put_ptm_cycles(packer, element->cycles, 0, put_timestamp(packer, element, out));
    case CSSIM_ETM3_TRIGGER:
        return put_byte(out, HEADER_TRIGGER);
    case CSSIM_ETM3_DATA:
        return put_data(packer, element, out);
    case CSSIM_ETM3_DATA_ADDRESS:
        return put_data_address(
            packer, element, put_byte(out, HEADER_VALUE_NOT_TRACED | (element->flag ? 0x10U : 0)));
    case CSSIM_ETM3_DATA_SUPPRESSED:
        packer->knows_data_address = false;
        return put_byte(out, HEADER_DATA_SUPPRESSED);
    default:
        return out;
    }
}

static uint8_t *put(struct cssim_etm3_packer *packer, const struct cssim_etm3_element *element,
                    uint8_t *out)
{
    if (element->type == CSSIM_ETM3_WAIT) {
        return packer->is_ptm ? out : cssim_etm3_put_wait(packer, out);
    }
    if (element->type != CSSIM_ETM3_ATOM) {
        return put_alone(packer, element, cssim_etm3_end_atoms(packer, out));
    }
    return packer->is_ptm && packer->counts_cycles
               ? put_ptm_cycles(packer, element->cycles, ATOM_HEADER | (element->flag ? 0 : 2), out)
               : cssim_etm3_put_atom(packer, element->flag, out);
}

struct cssim_etm3_packer *cssim_etm3_packer_create(uint32_t etmcr, uint32_t etmidr,
                                                   uint32_t etmccer)
{
    struct cssim_etm3_packer *packer = malloc(sizeof(*packer));

    if (packer) {
        cssim_etm3_packer_init(packer, etmcr, etmidr, etmccer);
    }
    return packer;
}

void cssim_etm3_packer_destroy(struct cssim_etm3_packer *packer)
{
    free(packer);
}

size_t cssim_etm3_packer_put(struct cssim_etm3_packer *packer,
                             const struct cssim_etm3_element *element, uint8_t *out)
{
    return (size_t)((element ? put(packer, element, out) : cssim_etm3_end_atoms(packer, out)) -
                    out);
}
