/*
 * One seeded trial: random code runs on a trace unit with random settings and registers. Its trace
 * must decode to what ran, and be the same whether the engine steps or skips.
 */
#ifndef CSSIM_TEST_TRIAL_H
#define CSSIM_TEST_TRIAL_H

#include "scenario/walker.h"
#include "verify/comparison.h"
#include "verify/packet_names.h"

struct trial {
    GRand *random;
    uint32_t seed;
    struct description *description;
    struct machine *machine;
    size_t node;
    struct code *code;
    struct walker walker;
    unsigned session; /* from 0: the unit is programmed and enabled for each */
};

/* A row of the table of packets, for a type that the trials never make. */
struct absence {
    const char *packet;
    const char *reason;
};

struct unit_under_test {
    const char *preset;
    const char *title;
    /* Adds NODE.PROPERTY=VALUE settings. */
    void (*choose_settings)(GRand *random, GPtrArray *settings);
    /* Writes the registers of the idle, unlocked unit. */
    void (*program)(struct trial *trial);
    /* May add words of its own after a step of the walker. May be NULL. */
    void (*after_step)(struct trial *trial);
    const struct absence *absences; /* ended by NULLs */
    /* Acts on the unit now and then while its CPU runs. May be NULL. */
    void (*disturb)(struct trial *trial);
};

/* etm4_units.c and etm3_units.c */
extern const struct unit_under_test etm4_under_test;
extern const struct unit_under_test ete_under_test;
extern const struct unit_under_test ptm_under_test;
extern const struct unit_under_test etm3_under_test;

struct totals {
    struct tally tally;
    struct trace_source source;
    uint64_t packets[PACKET_TYPES]; /* by OpenCSD's number for each type */
};

/* Adds to the totals. Returns NULL, or what went wrong. */
char *trial_run(const struct unit_under_test *unit, uint32_t seed, struct totals *totals);

/* Accesses the unit's register, through the memory map or its system register. */
uint32_t trial_read(const struct trial *trial, unsigned offset);
void trial_write(const struct trial *trial, unsigned offset, uint32_t value);
/* The address of some instruction, without bit 0. */
uint64_t trial_pick_address(const struct trial *trial);

#endif
