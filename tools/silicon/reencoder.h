/* Decodes a snapshot from hardware to elements, and encodes those again as our trace units would.
 */
#ifndef CSSIM_REENCODER_H
#define CSSIM_REENCODER_H

#include "support/error.h"

/* Writes a run directory, and prints the share of each source's packets that came out the same. */
bool reencode_snapshot(const char *path, const char *output, bool *has_same_elements,
                       GError **error);

#endif
