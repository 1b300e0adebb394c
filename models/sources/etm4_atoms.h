/* Packs ETMv4 atoms as Arm's cores do, as a state machine over the atoms that are still pending. */
#ifndef CSSIM_ETM4_ATOMS_H
#define CSSIM_ETM4_ATOMS_H

#include "core/util.h"

#include <string.h>

enum atom {
    ATOM_N,
    ATOM_E,
    ATOM_NONE, /* changes nothing, so that a block without a branch needs no test */
};

enum {
    ATOM_STATES = 48,
    /* A state is a multiple of this, so that adding an atom to it gives the place of its step. */
    ATOM_STATE_STRIDE = 4,
    ATOM_STEPS = ATOM_STATES * ATOM_STATE_STRIDE,
    ATOMS_EMPTY = 0,
};

/* The packets that empty a state. */
struct atom_ending {
    uint8_t packets[3];
    uint8_t packet_count;
};

struct atom_tables {
    /* For each step. An array apiece makes the load of the next state as quick as can be. */
    uint8_t next_states[ATOM_STEPS];
    uint8_t packets[ATOM_STEPS];
    uint8_t packet_counts[ATOM_STEPS];
    struct atom_ending endings[ATOM_STATES];
    struct atom_ending endings_after_e[ATOM_STATES];
};

void cssim_atom_tables_build(struct atom_tables *tables);

/* Always stores a byte. Returns 1 if it is a packet, and otherwise 0. */
ALWAYS_INLINE size_t put_atom(uint8_t *out, const struct atom_tables *tables, unsigned *state,
                              size_t atom)
{
    size_t step = *state + atom;
    size_t count = tables->packet_counts[step];

    *state = tables->next_states[step];
    *out = tables->packets[step];
    return count;
}

/* Always stores 4 bytes. Returns the end of the packets among them. */
ALWAYS_INLINE uint8_t *put_atom_ending(uint8_t *out, const struct atom_ending *endings,
                                       unsigned *state)
{
    struct atom_ending ending = endings[*state / ATOM_STATE_STRIDE];

    memcpy(out, &ending, sizeof(ending));
    *state = ATOMS_EMPTY;
    return out + ending.packet_count;
}

#endif
