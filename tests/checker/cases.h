/* A case is a driver in two versions, one right and one with a single mistake. */
#ifndef CSSIM_TESTS_CHECKER_CASES_H
#define CSSIM_TESTS_CHECKER_CASES_H

#include <stddef.h>

/*
 * Steps have spaces between them, and [RIGHT|WRONG] gives the two versions of some.
 *
 *     NODE.REGISTER=VALUE    write           run:NODE     run a loop on a trace unit's CPU
 *     NODE.REGISTER          read            off:NODE     remove its power
 *     @ADDRESS=VALUE         write memory    idle, tsb    let time pass, or run TSB on CPU 0
 *
 * All components begin unlocked. Memory is 2 MiB at 0x80000000, of which a TRBE has the first
 * mapped.
 */
struct mistake_case {
    const char *platform; /* and then any settings */
    const char *steps;
    const char *finding; /* a pattern for "RULE NODE.REGISTER: MESSAGE" */
};

extern const struct mistake_case mistake_cases[];
extern const size_t mistake_case_count;

#endif
