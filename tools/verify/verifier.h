/* Checks one run directory. */
#ifndef CSSIM_VERIFIER_H
#define CSSIM_VERIFIER_H

#include "verify/comparison.h"

/* How the difference starts if there is no other. */
#define NOTHING_COMPARED "no instruction could be compared"

/*
 * `capture` is NULL, or a file of trace that the guest of a boot has captured. Sets `difference` to
 * the first one, or to NULL. Returns false if it cannot judge.
 */
bool verify_run(const char *path, const char *capture, guint jobs, struct tally *tally,
                char **difference, GError **error);

#endif
