/*
 * A component of your own. It stands behind a node of a custom kind, or takes the place of a link
 * or a sink, whose name, ports and address it keeps. Trace that reaches it is always stepped.
 */
#ifndef CSSIM_COMPONENT_H
#define CSSIM_COMPONENT_H

#include "cssim/watch.h"

/* An input with no link offers nothing and flushes at once. An output with none takes all. */
struct cssim_ports {
    struct cssim_atb inputs[CSSIM_MAX_PORTS];
    struct cssim_atb outputs[CSSIM_MAX_PORTS];
};

enum cssim_response {
    CSSIM_RESPONSE_OK,
    CSSIM_RESPONSE_ERROR,
    CSSIM_RESPONSE_WAIT, /* ask again one cycle later */
};

enum {
    /* An access that has waited for this many cycles is a bus error. */
    CSSIM_LONGEST_WAIT = 1 << 16
};

/* Only `drive` and `tick` are required. None of the callbacks may change the platform. */
struct cssim_component {
    size_t node;
    void *context;
    /*
     * Sets its own signals for cycle `now`, and changes nothing else. Returns the next cycle in
     * which it needs a tick even if nothing happens on its ports, or CSSIM_NEVER.
     */
    uint64_t (*drive)(void *context, struct cssim_ports *ports, uint64_t now);
    /* The clock edge that ends cycle `now`. */
    void (*tick)(void *context, const struct cssim_ports *ports, uint64_t now);
    /* Whether `drive` looks at the other side's signals. If not, they may be stale there. */
    bool is_combinational;

    /* A register access, between two cycles. Without it, each is a bus error. */
    enum cssim_response (*access)(void *context, unsigned offset, bool is_write, uint32_t *value);
    void (*signal)(void *context, enum cssim_signal signal);
    uint64_t (*counter)(void *context, const char *name);
    void (*reset)(void *context);

    /* All of its state, as bytes with no pointers. If NULL, the platform cannot be saved. */
    void *state;
    size_t state_size;
};

/* Call after changing what a component drives, from outside its callbacks. */
void cssim_platform_refresh(struct cssim_platform *platform, size_t node);

/* A component that someone else makes and frees, such as one from a shared object. */
struct cssim_module {
    struct cssim_component component;
    /* False, with the reason, once it has gone wrong. `is_last` says that no more trace comes. */
    bool (*check)(void *context, bool is_last, struct cssim_error *error);
    void (*destroy)(void *context);
};

/*
 * What a shared object for `--component` exports as cssim_module_create. It fills in a module for
 * one of the configuration's nodes, or returns false with the reason.
 */
typedef bool cssim_module_factory(const struct cssim_platform_config *config, size_t node,
                                  struct cssim_module *module, struct cssim_error *error);

/* The exported name carries the version, since the structs that it fills in can change. */
#define cssim_module_create cssim_module_create_0_1_0

#endif
