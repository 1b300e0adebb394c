/* Runs a decoder of the user's on a run, and compares its output with the expected result. */
#ifndef CSSIM_VERIFY_OTHER_DECODER_H
#define CSSIM_VERIFY_OTHER_DECODER_H

#include "verify/matcher.h"

/* Sets `difference` to the first one, or to NULL. Returns false if it cannot judge. */
bool other_decoder_verify(const char *command, const char *path, struct match_tally *tally,
                          char **difference, GError **error);

#endif
