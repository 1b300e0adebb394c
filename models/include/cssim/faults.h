/* Injected faults: hardware that misbehaves on purpose. docs/faults.md says what each does. */
#ifndef CSSIM_FAULTS_H
#define CSSIM_FAULTS_H

#include "cssim/platform.h"

enum cssim_fault_kind {
    CSSIM_FAULT_WITHHELD_FLUSH,
    CSSIM_FAULT_EARLY_FLUSH,
    CSSIM_FAULT_HELD_ATOMS,
    CSSIM_FAULT_STALLED_BUS,
    CSSIM_FAULT_STALLED_MEMORY,
    CSSIM_FAULT_STALLED_TABLE,
    CSSIM_FAULT_MEMORY_ERROR,
    CSSIM_FAULT_STALE_CLAIM,
    CSSIM_FAULT_LOST_POWER,
    CSSIM_FAULT_LOST_CONTEXT,
    CSSIM_FAULT_STOPPED_CLOCK,
    CSSIM_FAULT_STUCK_TIMESTAMPS,
    CSSIM_FAULT_DENIED_AUTHENTICATION,
    CSSIM_FAULT_DAMAGED_FRAMES,
    CSSIM_FAULT_STRAY_SYNCS,
    CSSIM_FAULT_STUCK_BITS,
    CSSIM_FAULT_STRAY_WRITE,
    CSSIM_FAULT_TRBE_OVERWRITE,
    CSSIM_FAULT_TRBE_OUT_OF_RANGE,
    CSSIM_FAULT_TRBE_LOST_WRITES,
    CSSIM_FAULT_TRBE_CORRUPTION,
    CSSIM_FAULT_TRBE_TSB_FAILURE,
    CSSIM_FAULT_KINDS,
};

enum {
    CSSIM_MAX_FAULTS = 32,
    CSSIM_FAULT_TEXT_BYTES = 256,
};

/* As a fault's node: every node that can have it. */
#define CSSIM_EVERY_NODE SIZE_MAX

enum cssim_cue_type {
    CSSIM_CUE_NONE,
    CSSIM_CUE_WRITE, /* to a register, whether or not it is taken */
    CSSIM_CUE_READ,
    CSSIM_CUE_FLUSH, /* a request that comes to a node, or that a sink makes */
    CSSIM_CUE_FULL,  /* a sink's buffer becomes full */
    CSSIM_CUE_COUNT, /* one of a node's counters rises by one */
};

/* An event that begins or ends a fault. */
struct cssim_cue {
    enum cssim_cue_type type;
    size_t node;
    unsigned index; /* a register's offset, or a counter's place in cssim_kind_info */
    /* An access counts if its bits under `mask` are `value`. */
    uint32_t value;
    uint32_t mask;
    uint64_t nth; /* from 1 */
};

/* It begins `after` cycles after the first `on` from cycle `at`. Zeros make it now and for good. */
struct cssim_fault {
    enum cssim_fault_kind kind;
    size_t node;
    uint64_t at;
    struct cssim_cue on;
    uint64_t after;
    /* Whichever comes first ends it. */
    uint64_t duration;
    struct cssim_cue until;

    /* For the kinds that take them. */
    unsigned offset; /* of a register, or inside a frame */
    bool has_value;
    uint64_t value;
    uint32_t mask;  /* 0 for all bits */
    uint32_t count; /* 0 for the default */

    char text[CSSIM_FAULT_TEXT_BYTES]; /* that it was read from, for reports */
};

struct cssim_fault_status {
    const struct cssim_fault *fault; /* NULL for a number that no fault has */
    uint64_t began;                  /* the cycle, or CSSIM_NEVER */
    uint64_t ended;
    bool had_effect; /* not so if, say, no flush came while one would have been withheld */
};

const char *cssim_fault_name(enum cssim_fault_kind kind);

/*
 * Reads KIND[:NODE][,OPTION=VALUE...], such as "stalled-bus:tmc_etr0,on=write:CTL=1@2,for=5us".
 * Blanks can stand for the commas, and letter case makes no difference. An error lists the choices.
 */
bool cssim_fault_parse(const struct cssim_platform_config *config, const char *text,
                       struct cssim_fault *fault, struct cssim_error *error);

/*
 * Adds a fault, which takes the next number from 0. Fails if the node cannot have it, or there are
 * CSSIM_MAX_FAULTS already. A saved state holds the faults, and a reset removes them.
 */
bool cssim_platform_inject(struct cssim_platform *platform, const struct cssim_fault *fault,
                           struct cssim_error *error);

size_t cssim_platform_fault_count(const struct cssim_platform *platform);
struct cssim_fault_status cssim_platform_fault_status(const struct cssim_platform *platform,
                                                      size_t fault);

#endif
