/* Random scenarios. */
#ifndef CSSIM_SCENARIO_GENERATOR_H
#define CSSIM_SCENARIO_GENERATOR_H

#include "support/error.h"

#include <stdint.h>

/* Fails for a preset that it cannot write for. NULL stands for any. */
bool generator_check_platform(const char *platform, GError **error);

/* The text of a scenario that is meant to run, and to verify. */
char *generator_write(uint32_t seed, const char *platform);

#endif
