/*
 * From the oldest atom, a packet is the first of these that fits: format 6 (the longest), 5, 4, 3,
 * and then 2 or 1 for what is left. Format 6 is not used for exactly EEEE. A packet is emitted as
 * soon as no further atom could change it.
 */
#include "sources/etm4_atoms.h"

#include <stdbool.h>

enum {
    LONGEST_RUN = 24
};

/* The oldest atom is bit 0, and E is 1. */
struct atoms {
    uint32_t bits;
    unsigned count;
};

static const struct {
    struct atoms atoms;
    uint8_t packet;
} patterns[] = {
    {{0x1E, 5}, 0xF5}, /* NEEEE */
    {{0x00, 5}, 0xD5}, /* NNNNN */
    {{0x0A, 5}, 0xD6}, /* NENEN */
    {{0x15, 5}, 0xD7}, /* ENENE */
    {{0x0E, 4}, 0xDC}, /* NEEE */
    {{0x00, 4}, 0xDD}, /* NNNN */
    {{0x0A, 4}, 0xDE}, /* NENE */
    {{0x05, 4}, 0xDF}, /* ENEN */
};

static bool starts_with(struct atoms atoms, struct atoms start)
{
    return atoms.count >= start.count && (atoms.bits & (BIT(start.count) - 1)) == start.bits;
}

static unsigned leading_e(struct atoms atoms)
{
    return (unsigned)__builtin_ctz(~atoms.bits);
}

static bool could_grow(struct atoms atoms)
{
    if (atoms.count < 3 || (leading_e(atoms) == atoms.count && atoms.count < LONGEST_RUN)) {
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if (patterns[i].atoms.count > atoms.count && starts_with(patterns[i].atoms, atoms)) {
            return true;
        }
    }
    return false;
}

static uint8_t take(struct atoms *atoms, unsigned count, unsigned packet)
{
    atoms->bits >>= count;
    atoms->count -= count;
    return (uint8_t)packet;
}

static uint8_t take_packet(struct atoms *atoms)
{
    unsigned run = leading_e(*atoms);

    if (run >= 3 && run < atoms->count) {
        return take(atoms, run + 1, 0xE0 | (run - 3));
    }
    if (run >= 5) {
        return take(atoms, run, 0xC0 | (run - 4));
    }
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if (starts_with(*atoms, patterns[i].atoms)) {
            return take(atoms, patterns[i].atoms.count, patterns[i].packet);
        }
    }
    if (atoms->count >= 3) {
        return take(atoms, 3, 0xF8 | (atoms->bits & 7));
    }
    return take(atoms, atoms->count, (atoms->count == 2 ? 0xD8 : 0xF6) | atoms->bits);
}

static struct atoms append(struct atoms atoms, unsigned atom)
{
    return (struct atoms){atoms.bits | atom << atoms.count, atoms.count + 1};
}

static struct atom_ending ending_of(struct atoms atoms)
{
    struct atom_ending ending = {0};

    while (atoms.count > 0) {
        ending.packets[ending.packet_count++] = take_packet(&atoms);
    }
    return ending;
}

static uint8_t number_state(struct atoms *states, unsigned *count, struct atoms atoms)
{
    unsigned state = 0;

    while (state < *count &&
           (states[state].count != atoms.count || states[state].bits != atoms.bits)) {
        state++;
    }
    if (state == *count) {
        states[(*count)++] = atoms;
    }
    return (uint8_t)(state * ATOM_STATE_STRIDE);
}

void cssim_atom_tables_build(struct atom_tables *tables)
{
    struct atoms states[ATOM_STATES] = {[ATOMS_EMPTY] = {0, 0}};
    unsigned count = 1;

    for (unsigned state = 0; state < count; state++) {
        const unsigned first_step = state * ATOM_STATE_STRIDE;
        for (unsigned atom = ATOM_N; atom <= ATOM_NONE; atom++) {
            struct atoms atoms = atom == ATOM_NONE ? states[state] : append(states[state], atom);
            bool has_packet = atom != ATOM_NONE && !could_grow(atoms);
            tables->packet_counts[first_step + atom] = has_packet;
            tables->packets[first_step + atom] = has_packet ? take_packet(&atoms) : 0;
            tables->next_states[first_step + atom] = number_state(states, &count, atoms);
        }
        tables->endings[state] = ending_of(states[state]);
        tables->endings_after_e[state] = ending_of(append(states[state], ATOM_E));
    }
}
