#include "sources/etm4_packer.h"

#include <stdlib.h>

enum {
    SMALLEST_CYCLE_COUNTER = 12,
    TRCIDR0_COMMOPT = BIT(29),
};

void cssim_packer_init(struct packer *packer, const struct atom_tables *tables, bool is_ete,
                       uint32_t trcidr0, uint32_t trcidr2)
{
    *packer = (struct packer){
        .tables = tables,
        .is_ete = is_ete,
        .counts_carry_commits = !(trcidr0 & TRCIDR0_COMMOPT),
        .context_id_bytes = (uint8_t)min_u64(field(trcidr2, 9, 5), sizeof(uint32_t)),
        .vmid_bytes = (uint8_t)min_u64(field(trcidr2, 14, 10), sizeof(uint32_t)),
        .cycle_counter_bits = (uint8_t)(SMALLEST_CYCLE_COUNTER + field(trcidr2, 28, 25)),
    };
}

static uint8_t *put_context(struct packer *packer, uint8_t *out)
{
    packer->holds_context = false;
    packer->is_aarch32 = !(packer->context.value & CSSIM_CONTEXT_AARCH64);
    packer->history.next_is_full &= !packer->is_aarch32;
    return cssim_etm4_put_context(out, &packer->context, packer->context_id_bytes,
                                  packer->vmid_bytes);
}

uint8_t *cssim_packer_flush(struct packer *packer, uint8_t *out)
{
    if (packer->holds_context) {
        *out = HEADER_CONTEXT;
        return put_context(packer, out + 1);
    }
    if (packer->holds_q) {
        packer->holds_q = false;
        *out = HEADER_Q;
        return cssim_etm4_put_number(out + 1, packer->q_count);
    }
    return put_atom_ending(out, packer->tables->endings, &packer->atoms);
}

static uint8_t *put_address_with_context(struct packer *packer, uint64_t address, uint8_t *out)
{
    /* Decoders differ on whether a sync clears the upper bits, so they must be clear either way. */
    bool is_short = (packer->is_ete || !(packer->context.value & CSSIM_CONTEXT_AARCH64)) &&
                    !packer->upper_bits_were_set &&
                    (address | packer->history.entries[0]) >> 32 == 0;

    remember_address(&packer->history, address);
    packer->upper_bits_were_set = false;
    out = is_short ? put_long_address(out, HEADER_32_BIT_ADDRESS_WITH_CONTEXT, address, 4)
                   : put_long_address(out, HEADER_64_BIT_ADDRESS_WITH_CONTEXT, address, 8);
    return put_context(packer, out);
}

static uint8_t *put_address(struct packer *packer, uint64_t address, uint8_t *out)
{
    unsigned to_come = packer->exception_addresses;

    packer->exception_addresses -= to_come > 0;
    if (packer->holds_q) {
        packer->holds_q = false;
        return cssim_etm4_put_q(out, &packer->history, packer->q_count, address);
    }
    /* An ETE sends the context of a vector in a packet of its own. */
    if (packer->holds_context && !(packer->is_ete && to_come == 1)) {
        return put_address_with_context(packer, address, out);
    }
    out = cssim_packer_flush(packer, out);
    return to_come == 2 ? put_compressed_address(out, &packer->history, address)
                        : put_target_address(out, &packer->history, address);
}

static uint8_t *put_trace_info(struct packer *packer, const struct cssim_element *element,
                               uint8_t *out)
{
    packer->upper_bits_were_set |= packer->history.entries[0] >> 32 != 0;
    /* No address matches these: OpenCSD 1.3 keeps its history across a sync. */
    packer->history = (struct address_history){{0, NO_ADDRESS, NO_ADDRESS}, !packer->is_ete};
    packer->last_timestamp = 0;
    packer->cycle_threshold = element->cycles;
    packer->exception_addresses = 0;
    return cssim_etm4_put_trace_info(out, element, packer->is_ete);
}

static uint8_t *put_timestamp(struct packer *packer, const struct cssim_element *element,
                              uint8_t *out)
{
    uint64_t previous = packer->last_timestamp;
    uint64_t cycles = element->cycles >> packer->cycle_counter_bits ? 0 : element->cycles;

    packer->last_timestamp = element->value;
    return cssim_etm4_put_timestamp(out, element->value, previous, element->flag ? cycles : NEVER);
}

static uint8_t *put_cycle_count(const struct packer *packer, const struct cssim_element *element,
                                uint8_t *out)
{
    bool is_known = element->flag && element->cycles >= packer->cycle_threshold &&
                    (element->cycles - packer->cycle_threshold) >> packer->cycle_counter_bits == 0;

    return cssim_etm4_put_cycle_count(out,
                                      is_known ? element->cycles - packer->cycle_threshold : NEVER,
                                      packer->counts_carry_commits ? element->count : NEVER);
}

static uint8_t *put_header(uint8_t *out, unsigned header)
{
    *out = (uint8_t)header;
    return out + 1;
}

/* An element that follows whatever was held. */
static uint8_t *put_alone(struct packer *packer, const struct cssim_element *element, uint8_t *out)
{
    switch (element->type) {
    case CSSIM_ELEMENT_SYNC:
        return cssim_etm4_put_async(out);
    case CSSIM_ELEMENT_TRACE_INFO:
        return put_trace_info(packer, element, out);
    case CSSIM_ELEMENT_TRACE_ON:
        packer->history.next_is_full = !packer->is_ete;
        packer->exception_addresses = 0;
        return put_header(out, HEADER_TRACE_ON);
    case CSSIM_ELEMENT_SOURCE_ADDRESS:
        packer->exception_addresses = 0;
        return cssim_etm4_put_source_address(out, &packer->history, element->value);
    case CSSIM_ELEMENT_CONTEXT:
        packer->holds_context = true;
        packer->context = *element;
        return out;
    case CSSIM_ELEMENT_SAME_CONTEXT:
        return put_header(out, HEADER_SAME_CONTEXT);
    case CSSIM_ELEMENT_EXCEPTION:
        packer->exception_addresses = 2;
        if (packer->is_ete && !ete_exception_has_address(element->value)) {
            packer->exception_addresses = 0;
            remember_address(&packer->history, 0);
            return put_header(cssim_etm4_put_exception(out, element), HEADER_IGNORE);
        }
        return cssim_etm4_put_exception(out, element);
    case CSSIM_ELEMENT_EXCEPTION_RETURN:
        return put_header(out, HEADER_EXCEPTION_RETURN);
    case CSSIM_ELEMENT_TIMESTAMP:
        return put_timestamp(packer, element, out);
    case CSSIM_ELEMENT_TIMESTAMP_MARKER:
        return put_header(out, HEADER_TIMESTAMP_MARKER);
    case CSSIM_ELEMENT_CYCLE_COUNT:
        return put_cycle_count(packer, element, out);
    case CSSIM_ELEMENT_EVENT:
        return put_header(out, HEADER_IGNORE | (element->value & 0xF));
    case CSSIM_ELEMENT_OVERFLOW:
        packer->upper_bits_were_set = true;
        return put_header(put_header(out, HEADER_EXTENSION), EXTENSION_OVERFLOW);
    case CSSIM_ELEMENT_DISCARD:
        return put_header(put_header(out, HEADER_EXTENSION), EXTENSION_DISCARD);
    case CSSIM_ELEMENT_COMMIT:
        return cssim_etm4_put_number(put_header(out, HEADER_COMMIT), element->count);
    case CSSIM_ELEMENT_CANCEL:
        return cssim_etm4_put_cancel(out, element->count, element->flag);
    case CSSIM_ELEMENT_Q:
        packer->exception_addresses = 0;
        packer->holds_q = element->flag;
        packer->q_count = element->count;
        return element->flag ? out : put_header(out, HEADER_Q_UNCOUNTED);
    case CSSIM_ELEMENT_TRANSACTION_START:
        return put_header(out, HEADER_TRANSACTION_START);
    case CSSIM_ELEMENT_TRANSACTION_COMMIT:
        return put_header(out, HEADER_TRANSACTION_COMMIT);
    default:
        return out;
    }
}

uint8_t *cssim_packer_add(struct packer *packer, const struct cssim_element *element, uint8_t *out)
{
    if (element->type == CSSIM_ELEMENT_ATOM) {
        out = packer->holds_context || packer->holds_q ? cssim_packer_flush(packer, out) : out;
        packer->exception_addresses = 0;
        return out +
               put_atom(out, packer->tables, &packer->atoms, element->value ? ATOM_E : ATOM_N);
    }
    if (element->type == CSSIM_ELEMENT_ADDRESS) {
        return put_address(packer, element->value, out);
    }
    /* An ETE has no such packet, so its atoms run on. */
    if (element->type == CSSIM_ELEMENT_EXCEPTION_RETURN && packer->is_ete) {
        return out;
    }
    return put_alone(packer, element, cssim_packer_flush(packer, out));
}

struct cssim_packer {
    struct packer packer;
    struct atom_tables tables;
};

struct cssim_packer *cssim_packer_create(bool is_ete, uint32_t trcidr0, uint32_t trcidr2)
{
    struct cssim_packer *packer = calloc(1, sizeof(*packer));

    if (packer) {
        cssim_atom_tables_build(&packer->tables);
        cssim_packer_init(&packer->packer, &packer->tables, is_ete, trcidr0, trcidr2);
    }
    return packer;
}

void cssim_packer_destroy(struct cssim_packer *packer)
{
    free(packer);
}

size_t cssim_packer_put(struct cssim_packer *packer, const struct cssim_element *element,
                        uint8_t *out)
{
    return (size_t)((element ? cssim_packer_add(&packer->packer, element, out)
                             : cssim_packer_flush(&packer->packer, out)) -
                    out);
}
