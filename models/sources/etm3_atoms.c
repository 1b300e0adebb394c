/*
 * Packs the atoms of a PTM without cycle counts, and of an ETMv3. With cycle counts, Cortex-A7
 * gives a packet to up to 8 idle cycles, to up to 7 cycles of one E and perhaps one of an N, or to
 * one cycle of two atoms. It never joins idle cycles with the atom that follows them.
 */
#include "sources/etm3_packer.h"

enum {
    NO_CYCLE = 0,
    ONE_E = NO_ATOMS << 1,
    TWO_ATOMS = NO_ATOMS << 2,
    LONGEST_IDLE = 8,
    LONGEST_TIMED_RUN = 7,
    HEADER_TWO_ATOMS = 0x82,
    HEADER_EXTRA_ATOM = 0x92,
    HEADER_IDLE = 0xA0,
};

void cssim_etm3_drop_atoms(struct cssim_etm3_packer *packer)
{
    packer->atoms = (struct etm3_atoms){.latest = packer->is_ptm ? NO_ATOMS : NO_CYCLE};
}

static uint8_t *end_run(struct etm3_atoms *atoms, bool with_n, uint8_t *out)
{
    unsigned run = atoms->run;

    atoms->run = 0;
    return etm3_end_run(out, &run, with_n);
}

static uint8_t *end_idle(struct etm3_atoms *atoms, uint8_t *out)
{
    if (atoms->idle > 0) {
        *out++ = (uint8_t)(HEADER_IDLE | (atoms->idle - 1) << 2);
    }
    atoms->idle = 0;
    return out;
}

static uint8_t *end_cycle(struct etm3_atoms *atoms, uint8_t *out)
{
    unsigned latest = atoms->latest;

    atoms->latest = NO_CYCLE;
    if (latest == NO_CYCLE) {
        return out;
    }
    if (latest == NO_ATOMS) {
        out = end_run(atoms, false, out);
        return ++atoms->idle == LONGEST_IDLE ? end_idle(atoms, out) : out;
    }
    out = end_idle(atoms, out);
    if (latest == ONE_E) {
        return ++atoms->run == LONGEST_TIMED_RUN ? end_run(atoms, false, out) : out;
    }
    out = end_run(atoms, latest < TWO_ATOMS, out);
    if (latest >= TWO_ATOMS) {
        *out++ = (uint8_t)(HEADER_TWO_ATOMS | (latest - TWO_ATOMS) << 2);
    }
    return out;
}

uint8_t *cssim_etm3_end_atoms(struct cssim_etm3_packer *packer, uint8_t *out)
{
    struct etm3_atoms *atoms = &packer->atoms;
    unsigned latest = atoms->latest;

    if (packer->is_ptm) {
        atoms->latest = NO_ATOMS;
        return ptm_end_atoms(out, &latest);
    }
    return end_run(atoms, false, end_idle(atoms, end_cycle(atoms, out)));
}

uint8_t *cssim_etm3_put_wait(struct cssim_etm3_packer *packer, uint8_t *out)
{
    out = end_cycle(&packer->atoms, out);
    packer->atoms.latest = NO_ATOMS;
    return out;
}

uint8_t *cssim_etm3_put_atom(struct cssim_etm3_packer *packer, bool is_e, uint8_t *out)
{
    struct etm3_atoms *atoms = &packer->atoms;
    unsigned latest = atoms->latest;
    unsigned run = atoms->run;

    if (packer->is_ptm) {
        out = ptm_put_atom(out, &latest, is_e);
        atoms->latest = (uint8_t)latest;
    } else if (!packer->counts_cycles) {
        out = is_e ? etm3_put_e_atoms(out, &run, 1) : etm3_end_run(out, &run, true);
        atoms->run = (uint8_t)run;
    } else if (latest != NO_CYCLE && latest < TWO_ATOMS) {
        atoms->latest = (uint8_t)(latest << 1 | !is_e);
    } else {
        out = cssim_etm3_end_atoms(packer, out);
        *out++ = (uint8_t)(HEADER_EXTRA_ATOM | !is_e << 2);
    }
    return out;
}
