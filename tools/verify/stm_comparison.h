/* Decodes an STM's trace, and compares each message with the write that made it. */
#ifndef CSSIM_STM_COMPARISON_H
#define CSSIM_STM_COMPARISON_H

#include "formats/stats.h"
#include "verify/comparison.h"

/*
 * Takes the source, events, buffer, pieces and sink_wrapped of `input`. Adds to `tally`, and sets
 * `difference` to the first one, or to NULL. Returns false if it cannot judge.
 */
bool compare_stm(const struct comparison_input *input, json_object *stats, struct stm_tally *tally,
                 char **difference, GError **error);

#endif
