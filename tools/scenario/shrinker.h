/* Makes a scenario smaller while it still fails. */
#ifndef CSSIM_SCENARIO_SHRINKER_H
#define CSSIM_SCENARIO_SHRINKER_H

#include "scenario/script.h"

/*
 * Removes statements, loops and options, and lowers counts, until no single such change leaves
 * `fails` true. Returns the text, without comments.
 */
char *shrinker_run(const struct script *script, bool (*fails)(void *context, const char *text),
                   void *context);

#endif
