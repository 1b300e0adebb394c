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
    ATOMS_EMPTY = 0,
    ATOM_STATES = 48,
};

struct atom_step {
    uint8_t next;
    uint8_t packet;
    uint8_t packet_count;
    uint8_t unused;
};

/* The packets that empty a state. */
struct atom_ending {
    uint8_t packets[3];
    uint8_t packet_count;
};

struct atom_tables {
    struct atom_step steps[ATOM_NONE + 1][ATOM_STATES];
    struct atom_ending endings[ATOM_STATES];
    struct atom_ending endings_after_e[ATOM_STATES];
};

void cssim_atom_tables_build(struct atom_tables *tables);

/* Always stores a byte. Returns 1 if it is a packet, and otherwise 0. */
ALWAYS_INLINE unsigned put_atom(uint8_t *out, const struct atom_tables *tables, unsigned *state,
                                unsigned atom)
{
    const struct atom_step *step = &tables->steps[atom][*state];
    unsigned count = step->packet_count;

    *state = step->next;
    *out = step->packet;
    return count;
}

/* Always stores 4 bytes. Returns the end of the packets among them. */
ALWAYS_INLINE uint8_t *put_atom_ending(uint8_t *out, const struct atom_ending *endings,
                                       unsigned *state)
{
    struct atom_ending ending = endings[*state];

    memcpy(out, &ending, sizeof(ending));
    *state = ATOMS_EMPTY;
    return out + ending.packet_count;
}

#endif
