/* Follows the expected result of one source along the lines that a decoder gives for it. */
#ifndef CSSIM_VERIFY_MATCHER_H
#define CSSIM_VERIFY_MATCHER_H

#include "verify/entry.h"

#include <stdio.h>

struct match_tally {
    uint64_t instructions;
    uint64_t exceptions;
    uint64_t messages;
};

struct matcher {
    FILE *expected; /* struct entry */
    bool omits_exceptions;
    struct match_tally *tally;

    bool has_next;
    struct entry next;
    bool has_begun;
    bool has_spoken_of_gap; /* since its last other line */
    /* Inside the next range, for a decoder that gives single instructions. */
    uint64_t given;
    uint64_t last_address;
    bool is_in_cut_range;
};

void matcher_start(struct matcher *m);

/* False for a difference. `next` is then what was expected, if `has_next`. */
bool matcher_take(struct matcher *m, const struct entry *decoded);
bool matcher_end(struct matcher *m);

#endif
