/* Listening in on a driver's register accesses, and on what became of them. */
#ifndef CSSIM_TAP_H
#define CSSIM_TAP_H

#include "cssim/platform.h"

enum cssim_access_result {
    CSSIM_ACCESS_TAKEN,
    CSSIM_ACCESS_BUS_ERROR,
    /* Why a write was ignored. */
    CSSIM_ACCESS_NO_REGISTER,
    CSSIM_ACCESS_READ_ONLY,
    CSSIM_ACCESS_LOCKED,
    CSSIM_ACCESS_RUNNING,
};

/* One word. A 64-bit system register is two, with the upper half first. */
struct cssim_register_access {
    size_t node;
    unsigned offset;
    bool is_write;
    uint32_t value;
    /* Known only afterwards. */
    enum cssim_access_result result;
    uint32_t writable; /* the bits that the register stores; all, in a component of your own */
};

/* Either may be NULL. They must not change the platform, and do not hear of peeks and pokes. */
struct cssim_tap {
    void *context;
    void (*before)(void *context, const struct cssim_register_access *access);
    void (*after)(void *context, const struct cssim_register_access *access);
};

/* Replaces the platform's tap. */
void cssim_platform_tap(struct cssim_platform *platform, struct cssim_tap tap);

/* Like cssim_platform_peek, but it reaches system registers too. 0 for a component of your own. */
uint32_t cssim_platform_peek_node(struct cssim_platform *platform, size_t node, unsigned offset);

/* False for a component of your own, of which nothing can be seen from outside. */
bool cssim_platform_is_modelled(const struct cssim_platform *platform, size_t node);

/* Whether the software lock makes a node ignore what is written through the memory map. */
bool cssim_platform_is_locked(const struct cssim_platform *platform, size_t node);

#endif
