/* Random scenarios. */
#ifndef CSSIM_SCENARIO_GENERATOR_H
#define CSSIM_SCENARIO_GENERATOR_H

#include <stdint.h>

/* The text of a scenario that is meant to run, and to verify. */
char *generator_write(uint32_t seed);

#endif
