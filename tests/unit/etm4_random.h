/* Seeded random ways to build and to program an ETMv4 or an ETE, all of them legal. */
#ifndef CSSIM_TEST_ETM4_RANDOM_H
#define CSSIM_TEST_ETM4_RANDOM_H

#include "cssim/config.h"

struct etm4_chooser {
    void *context;
    enum cssim_kind kind;
    uint32_t (*below)(void *context, uint32_t limit);
    /* For the settings. */
    void (*set)(void *context, const struct cssim_setting *setting, uint64_t value);
    /* For the registers. */
    uint64_t (*address)(void *context);
    void (*write)(void *context, unsigned offset, uint32_t value);
};

void etm4_choose_settings(const struct etm4_chooser *chooser);

/* After the driver's own writes. The IDs that it compares have bytes from 0 to 2. */
void etm4_choose_resources(const struct etm4_chooser *chooser);

#endif
