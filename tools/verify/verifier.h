/* Checks one run directory. */
#ifndef CSSIM_VERIFIER_H
#define CSSIM_VERIFIER_H

#include "verify/comparison.h"

/* Sets `difference` to the first one, or to NULL. Returns false if it cannot judge. */
bool verify_run(const char *path, struct tally *tally, char **difference, GError **error);

#endif
