/* What the set-up scripts keep outside the checkout. */
#ifndef CSSIM_CACHE_H
#define CSSIM_CACHE_H

#include "support/architecture.h"
#include "support/error.h"

enum qemu_target {
    QEMU_USER,
    QEMU_ARMHF,
    QEMU_SYSTEM,
};

/* The folder of the QEMU build that goes with this cssim. It is built if it is missing. */
char *cache_qemu(enum qemu_target target, GError **error);

/* The folder of a guest, made if it is missing. The lists have commas between, and may be NULL. */
char *cache_guest(const struct architecture *architecture, const char *suite,
                  char *const *package_lists, GError **error);

/* QEMU's version, from its folder. */
char *cache_qemu_version(const char *folder);

#endif
