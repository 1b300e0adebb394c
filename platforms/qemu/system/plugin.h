/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How QEMU's system adapter and cssim's plugin call each other. The models are in the plugin, so
 * that changing one does not rebuild QEMU. All calls come one at a time, as the CPUs take turns.
 */
#ifndef CSSIM_PLUGIN_H
#define CSSIM_PLUGIN_H

#include "../shared/detail.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* QEMU's environment names the plugin's file, which exports a function of type plugin_start. */
#define PLUGIN_PATH_VARIABLE "CSSIM_PLUGIN"
#define PLUGIN_START_SYMBOL "cssim_plugin_start"

enum {
    /* QEMU's exit status when the guest has hung. */
    PLUGIN_STATUS_HUNG = 124,
    /* The TRBE's private interrupt, as a device tree numbers it. */
    PLUGIN_TRBE_PPI = 15,
    /*
     * An entry is a block's number in these low bits, below the signed number of its page. If they
     * are zero, its upper half starts an event, and the rest of an access fills the next entry.
     */
    PLUGIN_NUMBER_BITS = 27,
    PLUGIN_PAGE_BITS = 12,
    PLUGIN_MOST_ENTRIES = 8192,
};

struct plugin_translation {
    uint64_t address;
    uint8_t fault_stage;
    uint8_t fault_status;
};

/* What QEMU offers. Reads and writes are only for the guest's RAM. `is_ram` is for any thread. */
struct plugin_host {
    void *tree; /* the machine's flattened device tree, with room to grow */
    void (*map_registers)(uint64_t base, uint64_t size);
    void (*map_stimulus)(uint64_t base, uint64_t size); /* an STM's channels */
    bool (*is_ram)(uint64_t address, size_t size);
    void (*read)(uint64_t address, void *data, size_t size);
    void (*write)(uint64_t address, const void *data, size_t size);
    /* In the translation regime that owns the CPU's trace buffer. */
    struct plugin_translation (*translate)(unsigned cpu, uint64_t address);
    void (*set_interrupt)(unsigned cpu, bool level);
};

enum plugin_exception {
    PLUGIN_CALL,
    PLUGIN_TRAP,
    PLUGIN_SYSTEM_ERROR,
    PLUGIN_INSTRUCTION_DEBUG,
    PLUGIN_DATA_DEBUG,
    PLUGIN_ALIGNMENT,
    PLUGIN_INSTRUCTION_FAULT,
    PLUGIN_DATA_FAULT,
    PLUGIN_IRQ,
    PLUGIN_FIQ,
};

struct plugin_context {
    uint32_t context_id;
    uint32_t context_id_el2;
    uint16_t vmid;
    uint8_t level;
    bool is_host;
    bool is_aarch32;
};

/* Translated code, which may run in any page. */
struct plugin_code {
    uint16_t page_offset; /* odd for T32, as every address of it is */
    bool is_aarch32;
    uint8_t in_it_block; /* as for cssim_block_from_aarch32 */
};

struct plugin_access {
    unsigned cpu;
    uint64_t pc; /* 0 for the debugger */
    bool is_system_register;
    bool is_write;
    uint64_t
        address; /* or the encoding: op0, op1, CRn, CRm and op2 in 16 bits; op0 is 0 for CP14 */
    uint64_t value;
};

struct plugin_stimulus {
    uint64_t address;
    uint64_t value;
    uint8_t size;
    uint8_t cpu;
    bool is_secure;
    bool is_aarch32;
};

/* QEMU's own count over the spans that it reported. */
struct plugin_totals {
    uint64_t instructions;
    uint64_t trapped; /* of those, the ones that raised an exception in place of running */
};

enum plugin_end {
    PLUGIN_STOPPED,    /* by a signal, the debugger or the watchdog; with CPU 0's address */
    PLUGIN_EXITED,     /* by semihosting or PSCI, with its status */
    PLUGIN_RESET,      /* by PSCI, with the address after the call */
    PLUGIN_SPINNING,   /* in a branch to itself that nothing can interrupt, with its address */
    PLUGIN_NO_VECTORS, /* with the address that the exception came from */
};

struct plugin_ending {
    enum plugin_end cause;
    uint64_t value;
};

struct plugin {
    bool has_trace_registers;
    bool has_trace_buffer;
    bool has_coprocessor_registers;
    bool ends_when_stuck;
    uint64_t rom_table; /* for MDRAR_EL1 and DBGDRAR; 0 for none */
    /* What the guest is told. QEMU counts an instruction as a nanosecond, whatever its CPU's clock.
     */
    uint64_t counter_hertz;

    /* May come at any time. */
    uint32_t (*number_block)(struct plugin_code code, const void *bytes, size_t size);

    /* What is wanted of a CPU's execution. If any, these follow it up to the next `catch_up`. */
    enum detail (*detail)(unsigned cpu);
    void (*ran)(unsigned cpu, const uint64_t *entries, size_t count);
    /* The last block ran only up to an address, if that is in it. Returns the instructions cut. */
    unsigned (*cut)(uint64_t address);
    void (*exception)(unsigned cpu, enum plugin_exception exception,
                      const struct plugin_context *context, uint64_t return_address,
                      uint64_t vector);
    void (*context)(unsigned cpu, const struct plugin_context *context);
    /* The entries that may still come before it must catch up. */
    size_t (*room)(unsigned cpu);

    /*
     * Brings the models to a time in QEMU's nanoseconds, now or before the guest can tell. Returns
     * their time, which may be later. `cpu` is the one that has the turn.
     */
    int64_t (*catch_up)(unsigned cpu, int64_t now);
    /* False if nothing is there. */
    bool (*access)(struct plugin_access *access);
    void (*stimulate)(const struct plugin_stimulus *stimulus);
    void (*finish)(const struct plugin_totals *totals, struct plugin_ending ending);
};

/* A plugin that fails says why on standard error and ends the process. */
typedef const struct plugin *plugin_start(const struct plugin_host *host);

#endif
