/* What a decoder should find in a run's trace, from its flow and marks. No decoder has a say. */
#ifndef CSSIM_VERIFY_LISTING_H
#define CSSIM_VERIFY_LISTING_H

#include "verify/entry.h"
#include "verify/run_files.h"

/* How the error starts if the flow does not fix what the trace holds. */
#define CANNOT_LIST "cannot list"

typedef void listing_take(void *context, const struct entry *entry);

bool listing_make(const struct run_files *run, size_t source, listing_take *take, void *context,
                  GError **error);

/* For all its sources, as text. */
bool listing_print(const char *path, FILE *out, GError **error);

#endif
