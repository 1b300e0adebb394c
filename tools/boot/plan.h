/* What `cssim boot` and its plugin in QEMU tell each other. */
#ifndef CSSIM_BOOT_PLAN_H
#define CSSIM_BOOT_PLAN_H

#include "tree/description.h"

/* The descriptors that QEMU inherits. */
enum boot_file {
    BOOT_FILE_MESSAGES = 2, /* QEMU's and the plugin's own */
    BOOT_FILE_PLAN,
    BOOT_FILE_INITRD,
    BOOT_FILE_CONSOLE,
    BOOT_FILE_REPORT,    /* from the guest's init, or for firmware from the plugin */
    BOOT_FILE_REGISTERS, /* struct logged_access */
    BOOT_FILE_CHECKS,    /* what checker_finish gave */
    BOOT_FILE_OUTPUT,
    BOOT_FILE_ERRORS,
    BOOT_FILE_COUNT,
};

/*
 * The platform; the run directory and its draft, or empty strings; whether to log registers; the
 * VCD file, or an empty string, and its cycles; the user's components; whether to step every cycle,
 * whether the guest is firmware, and whether gdb comes; the faults.
 */
#define BOOT_PLAN_TYPE "(" DESCRIPTION_VARIANT_TYPE "ayaybayayaaybbbaay)"
#define BOOT_PLAN_FORMAT "(@" DESCRIPTION_VARIANT_TYPE "^ay^ayb^ay^ay^aaybbb^aay)"

struct logged_access {
    uint64_t cycle;
    uint64_t pc;
    uint64_t value;
    uint16_t node;
    uint16_t offset;
    uint16_t cpu;
    bool is_write;
    bool was_ignored;
};

#endif
