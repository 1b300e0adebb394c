/*
 * The last stage of ETMv4 and ETE: it chooses packets for elements, as Arm's cores do for ETMv4 and
 * as Arm's models do for ETE. Each function writes at `out`, returns the end, and may store up to 8
 * bytes past that.
 */
#ifndef CSSIM_ETM4_PACKER_H
#define CSSIM_ETM4_PACKER_H

#include "cssim/elements.h"
#include "sources/etm4_atoms.h"
#include "sources/etm4_packets.h"

struct packer {
    const struct atom_tables *tables;
    bool is_ete;
    bool counts_carry_commits;
    uint8_t context_id_bytes;
    uint8_t vmid_bytes;
    uint8_t cycle_counter_bits;

    unsigned atoms;
    struct address_history history;
    bool upper_bits_were_set; /* or may have been, in the last address before the history began */
    bool is_aarch32;
    uint64_t last_timestamp;
    uint32_t cycle_threshold;
    unsigned exception_addresses; /* that are still to come: its return address, and its vector */
    bool holds_context;           /* for the address that may follow it */
    struct cssim_element context;
    bool holds_q; /* likewise */
    uint32_t q_count;
};

void cssim_packer_init(struct packer *packer, const struct atom_tables *tables, bool is_ete,
                       uint32_t trcidr0, uint32_t trcidr2);
uint8_t *cssim_packer_add(struct packer *packer, const struct cssim_element *element, uint8_t *out);

/* Puts out the atoms, context or Q element that it holds. */
uint8_t *cssim_packer_flush(struct packer *packer, uint8_t *out);

#endif
