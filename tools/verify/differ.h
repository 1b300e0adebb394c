/* Compares the trace of two runs or snapshots. */
#ifndef CSSIM_VERIFY_DIFFER_H
#define CSSIM_VERIFY_DIFFER_H

#include "support/error.h"

/* Writes where each source first differs, and then the settings that do. */
bool differ_compare(const char *first, const char *second, GString *report, bool *is_same,
                    GError **error);

#endif
