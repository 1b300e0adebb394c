/* Checks one run directory. */
#ifndef CSSIM_VERIFIER_H
#define CSSIM_VERIFIER_H

#include "verify/comparison.h"

/* How the difference starts if there is no other. */
#define NOTHING_COMPARED "no instruction could be compared"

/* A file of trace that the guest of a boot has captured, or that a sink of firmware held. */
struct capture_file {
    const char *path; /* NULL for none */
    bool is_raw;
};

/*
 * Sets `difference` to
 * the first one, or to NULL. Returns false if it cannot judge.
 */
bool verify_run(const char *path, struct capture_file capture, guint jobs, struct tally *tally,
                char **difference, GError **error);

#endif
