/*
 * A simulated trace system. It allocates only in cssim_platform_create, does no I/O and shares
 * nothing with other platforms. Time is counted in cycles of the trace bus. Nodes are named by
 * their index in the configuration.
 */
#ifndef CSSIM_PLATFORM_H
#define CSSIM_PLATFORM_H

#include "cssim/config.h"
#include "cssim/flow.h"

struct cssim_platform;
struct cssim_component;

/* A cycle that does not come. */
#define CSSIM_NEVER UINT64_MAX

struct cssim_translation {
    uint64_t address;
    uint8_t fault_stage;  /* 1 or 2; 0 for no fault */
    uint8_t fault_status; /* as in ESR_ELx */
};

/* System memory. `read` and `write` return false for a bus error; a missing one always fails. */
struct cssim_memory {
    void *context;
    bool (*read)(void *context, uint64_t address, void *data, size_t size);
    bool (*write)(void *context, uint64_t address, const void *data, size_t size);
    /* For a write by a CPU's TRBE. If it is missing, addresses are physical. */
    struct cssim_translation (*translate)(void *context, size_t cpu, uint64_t address);
    /*
     * For memory with a timing of its own. `delay` gives the picoseconds that the last read or
     * write took, which a sink adds to its own latency. `forecast` gives what `delay` would after a
     * write. If it is missing or gives CSSIM_NEVER, that write is stepped.
     */
    uint64_t (*delay)(void *context);
    uint64_t (*forecast)(void *context, uint64_t address, size_t size);
};

enum cssim_mark_type {
    CSSIM_MARK_SYNC,     /* an A-sync packet inside unbroken trace */
    CSSIM_MARK_RESTART,  /* an A-sync packet after enabling or after an overflow */
    CSSIM_MARK_OVERFLOW, /* an Overflow packet */
    /* No packets: from here on, the resource event that gates the trace is false, or true. */
    CSSIM_MARK_VIEW_OFF,
    CSSIM_MARK_VIEW_ON,
};

/* Ties a place in a trace unit's bytes to a place in its CPU's flow. */
struct cssim_mark {
    enum cssim_mark_type type;
    uint64_t offset;   /* bytes that the unit put out before the packet */
    uint64_t position; /* instructions and exceptions before it */
    uint8_t trace_id;
};

/* Any callback may be NULL. They must not change the platform. */
struct cssim_observer {
    void *context;
    void (*mark)(void *context, size_t node, const struct cssim_mark *mark);
    /* A write that a register has taken, as opposed to ignored. */
    void (*register_written)(void *context, size_t node, unsigned offset, uint32_t value);
    /* A trace unit's bytes, as they enter its FIFO. */
    void (*trace_written)(void *context, size_t node, const uint8_t *data, size_t size);
    /* A change on a TRBE's interrupt line. A fault's `cycle` can be later than the present. */
    void (*interrupt)(void *context, size_t node, bool level, uint64_t cycle);
    /* A pulse on one of a node's trigger outputs, such as a trace unit's four external ones. */
    void (*trigger)(void *context, size_t node, unsigned output, uint64_t cycle);
    /*
     * A CPU has begun the last word that it was fed, before `end`. Returns how many more words of
     * that array it runs, which is far quicker than another feed. `written` and `lost` are the
     * unit's bytes so far. The models may go back and ask again; the last call for a word holds.
     */
    size_t (*extend_flow)(void *context, size_t node, const uint32_t *end, uint64_t written,
                          uint64_t lost);
};

struct cssim_platform_config {
    const struct cssim_node_config *nodes;
    size_t node_count;
    const struct cssim_link_config *links;
    size_t link_count;
    struct cssim_memory memory;
    struct cssim_observer observer;
    /* Visit every node in every cycle. Far slower, with the same bytes and counters. */
    bool step_every_cycle;
    /* NULL, or one for each node, in place of `memory`. */
    const struct cssim_memory *memories;
    /* Components of your own: see component.h. */
    const struct cssim_component *components;
    size_t component_count;
};

struct cssim_error {
    char message[400];
};

/* Whether nodes of this kind reach system memory. */
bool cssim_kind_uses_memory(enum cssim_kind kind);

/* The index of the node with this name, or -1. */
int cssim_node_find(const struct cssim_platform_config *config, const char *name);

/* Fails for a setting out of range, a missing or twice-used port, a loop, or shared registers. */
bool cssim_platform_check(const struct cssim_platform_config *config, struct cssim_error *error);

/* Builds a platform in its reset state. Returns NULL if the check fails or memory runs out. */
struct cssim_platform *cssim_platform_create(const struct cssim_platform_config *config,
                                             struct cssim_error *error);
void cssim_platform_destroy(struct cssim_platform *platform);

/* Puts a platform back as it was made, at cycle 0. It tells no observer. */
void cssim_platform_reset(struct cssim_platform *platform);

uint64_t cssim_platform_now(const struct cssim_platform *platform);

/* The first cycle in which anything can happen without a call from outside, or CSSIM_NEVER. */
uint64_t cssim_platform_next_activity(const struct cssim_platform *platform);

/* Lets `cycles` pass. CPUs go on with any flow that they have been fed. */
void cssim_platform_advance(struct cssim_platform *platform, uint64_t cycles);

/*
 * Gives a trace unit's CPU more to run, from now or from the end of its last flow if that is
 * later. The arrays are borrowed until cssim_platform_busy is false. Returns false if the node is
 * no trace unit or is still busy. A word that is no block or event ends the flow, and is counted
 * in `bad_flows`.
 */
bool cssim_platform_feed(struct cssim_platform *platform, size_t node,
                         const struct cssim_flow *flow);
bool cssim_platform_busy(const struct cssim_platform *platform, size_t node);

/* Whether a trace unit is enabled and unlocked. One that is not needs no flow. */
bool cssim_platform_is_tracing(const struct cssim_platform *platform, size_t node);

/* Whether a trace unit is set to hold its CPU back when its FIFO fills. */
bool cssim_platform_can_stall(const struct cssim_platform *platform, size_t node);

/* Makes a trace unit overflow instead of stalling its CPU, until it is next enabled. */
void cssim_platform_stop_stalling(struct cssim_platform *platform, size_t node);

/*
 * Like cssim_platform_advance, but returns as soon as some CPU has begun the last word of its flow.
 * Feeding that CPU then leaves no gap, so where a flow is cut does not matter.
 */
void cssim_platform_run(struct cssim_platform *platform, uint64_t cycles);

/*
 * A 32-bit register access. It takes the bus's `register-cycles`, so polling makes progress.
 * Returns false, a bus error, for a misaligned address or one that no node owns.
 */
bool cssim_platform_read(struct cssim_platform *platform, uint64_t address, uint32_t *value);
bool cssim_platform_write(struct cssim_platform *platform, uint64_t address, uint32_t value);

/*
 * The same for a debugger: they take no time, and a read changes nothing. They fail for a component
 * of your own.
 */
bool cssim_platform_peek(struct cssim_platform *platform, uint64_t address, uint32_t *value);
bool cssim_platform_poke(struct cssim_platform *platform, uint64_t address, uint32_t value);

#define CSSIM_SYSTEM_REGISTER(op0, op1, crn, crm, op2) \
    ((unsigned)((op0) << 14 | (op1) << 11 | (crn) << 7 | (crm) << 3 | (op2)))

/*
 * A CPU's MRS and MSR, for its ETE, its TRBE, TRFCR_EL1, TRFCR_EL2 and OSLAR_EL1; or its MRC
 * and MCR, for a PTM or an ETMv3. Traps and the redirection of VHE are the caller's. Returns false
 * if the CPU has no such register.
 */
bool cssim_platform_system_read(struct cssim_platform *platform, size_t cpu, unsigned encoding,
                                uint64_t *value);
bool cssim_platform_system_write(struct cssim_platform *platform, size_t cpu, unsigned encoding,
                                 uint64_t value);

#define CSSIM_CP14_REGISTER(opc1, crn, crm, opc2) CSSIM_SYSTEM_REGISTER(0, opc1, crn, crm, opc2)

/* A CPU's TSB: waits until its trace so far has left its trace unit, unless the path is blocked. */
void cssim_platform_trace_barrier(struct cssim_platform *platform, size_t cpu);

struct cssim_register_place {
    size_t node;
    unsigned offset;
};

/* Where an access would go. False if it would fail. */
bool cssim_platform_locate(const struct cssim_platform *platform, uint64_t address,
                           struct cssim_register_place *place);
bool cssim_platform_system_locate(const struct cssim_platform *platform, size_t cpu,
                                  unsigned encoding, struct cssim_register_place *place);

/* The bytes that a node can surely take before it raises its interrupt. */
uint64_t cssim_platform_room(const struct cssim_platform *platform, size_t node);

enum cssim_signal {
    CSSIM_SIGNAL_TRIGGER, /* a TMC's TRIGIN, or a TRBE's Detected Trigger */
    CSSIM_SIGNAL_FLUSH,   /* a TMC's FLUSHIN */
    /* The first of a trace unit's four external inputs. */
    CSSIM_SIGNAL_EXTERNAL_INPUT,
};

/* Pulses one of a node's inputs. A node that lacks it does nothing. */
void cssim_platform_signal(struct cssim_platform *platform, size_t node, enum cssim_signal signal);

/* A counter named in the node's cssim_kind_info, or 0 if it has none of that name. */
uint64_t cssim_platform_counter(const struct cssim_platform *platform, size_t node,
                                const char *name);

/* Register writes that a node ignored: locked, read-only, reserved or in the wrong state. */
uint64_t cssim_platform_ignored_writes(const struct cssim_platform *platform, size_t node);

struct cssim_link_counters {
    uint64_t transfers;
    uint64_t bytes;
    uint64_t stall_cycles;
};

struct cssim_link_counters cssim_platform_link_counters(const struct cssim_platform *platform,
                                                        size_t link);

/* The cycles that the engine visited one at a time: the measure of how well skipping works. */
uint64_t cssim_platform_stepped_cycles(const struct cssim_platform *platform);

#endif
