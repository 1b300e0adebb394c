/*
 * The last stage of PTM (IHI 0035) and ETMv3 (IHI 0014): it chooses packets for elements, as
 * Cortex-A15 and Cortex-A7 do. Each function writes at `out`, and returns the end.
 */
#ifndef CSSIM_ETM3_PACKER_H
#define CSSIM_ETM3_PACKER_H

#include "core/util.h"
#include "cssim/etm3_elements.h"

enum {
    ETMCR_CYCLE_ACCURATE = BIT(12),
    ETMCCER_VIRTUALIZATION = BIT(26),
    ETMCCER_BINARY_TIMESTAMPS = BIT(28),

    NO_ATOMS = 1,
    PTM_ATOMS_IN_PACKET = 5,
    ETM3_LONGEST_RUN = 15,
    ATOM_HEADER = 0x80,
    P_HEADER_ENDS_IN_N = 0x40,
    BRANCH_BYTES = 5,
    /* Three atom packets and an address. */
    LONGEST_PLAIN_BYTES = 3 + BRANCH_BYTES,
};

/* The atoms that wait for a packet. */
struct etm3_atoms {
    /* Below a leading 1, a bit for each, 1 for N: all of a PTM's, or those of an ETMv3's cycle. */
    uint8_t latest;
    uint8_t run;  /* an ETMv3's E atoms before those */
    uint8_t idle; /* or its cycles without an atom */
};

struct cssim_etm3_packer {
    bool is_ptm;
    bool counts_cycles;
    bool has_short_exceptions; /* the alternative branch encoding, which a PTM always has */
    uint8_t context_id_bytes;
    uint8_t timestamp_bytes;

    struct etm3_atoms atoms;
    uint32_t address;
    bool is_hyp;
    bool knows_timestamp;
    bool knows_data_address;
    uint64_t timestamp;
    uint32_t data_address;
};

void cssim_etm3_packer_init(struct cssim_etm3_packer *packer, uint32_t etmcr, uint32_t etmidr,
                            uint32_t etmccer);

/* etm3_atoms.c */
void cssim_etm3_drop_atoms(struct cssim_etm3_packer *packer);
uint8_t *cssim_etm3_put_atom(struct cssim_etm3_packer *packer, bool is_e, uint8_t *out);
uint8_t *cssim_etm3_put_wait(struct cssim_etm3_packer *packer, uint8_t *out);
uint8_t *cssim_etm3_end_atoms(struct cssim_etm3_packer *packer, uint8_t *out);

/* The next four are for trace without cycle counts. Each may store a byte past its end. */
ALWAYS_INLINE uint8_t *ptm_put_atom(uint8_t *out, unsigned *latest, bool is_e)
{
    unsigned atoms = *latest << 1 | !is_e;
    bool is_full = atoms >> PTM_ATOMS_IN_PACKET;

    *out = (uint8_t)(ATOM_HEADER | atoms << 1);
    *latest = is_full ? NO_ATOMS : atoms;
    return out + is_full;
}

ALWAYS_INLINE uint8_t *ptm_end_atoms(uint8_t *out, unsigned *latest)
{
    bool has_atoms = *latest != NO_ATOMS;

    *out = (uint8_t)(ATOM_HEADER | *latest << 1);
    *latest = NO_ATOMS;
    return out + has_atoms;
}

ALWAYS_INLINE uint8_t *etm3_put_e_atoms(uint8_t *out, unsigned *run, unsigned count)
{
    for (*run += count; *run >= ETM3_LONGEST_RUN; *run -= ETM3_LONGEST_RUN) {
        *out++ = ATOM_HEADER | ETM3_LONGEST_RUN << 2;
    }
    return out;
}

ALWAYS_INLINE uint8_t *etm3_end_run(uint8_t *out, unsigned *run, bool with_n)
{
    bool has_atoms = with_n || *run > 0;

    *out = (uint8_t)(ATOM_HEADER | (with_n ? P_HEADER_ENDS_IN_N : 0U) | *run << 2);
    *run = 0;
    return out + has_atoms;
}

/* The bits that differ from the last address, or all of them with a new instruction set. */
ALWAYS_INLINE uint8_t *etm3_put_address(uint8_t *out, uint32_t *last, uint32_t address,
                                        bool has_short_exceptions, bool is_exception)
{
    unsigned low = address & 1 ? 1 : 2;
    uint32_t rest = address >> (low + 6);
    uint32_t changed = (address ^ *last) >> (low + 6);
    bool is_full = ((address ^ *last) & 1) || (is_exception && !has_short_exceptions);
    unsigned last_bits = has_short_exceptions ? 6 : 7;

    *last = address;
    *out = (uint8_t)((address >> low & 0x3F) << 1 | 1);
    if (!changed && !is_full && !is_exception) {
        return out + 1;
    }
    *out++ |= 0x80;
    for (unsigned byte = 2; byte < BRANCH_BYTES; byte++, rest >>= 7, changed >>= 7) {
        if (!is_full && changed >> last_bits == 0) {
            *out = (uint8_t)((rest & (BIT(last_bits) - 1)) | (is_exception ? 0x40U : 0));
            return out + 1;
        }
        *out++ = (uint8_t)(rest | 0x80);
    }
    *out = (uint8_t)(rest | (address & 1 ? 0x10U : 0x08U) | (is_exception ? 0x40U : 0));
    return out + 1;
}

#endif
