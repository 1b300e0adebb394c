/* The QEMU process of a boot. */
#ifndef CSSIM_EMULATOR_H
#define CSSIM_EMULATOR_H

#include "boot/plan.h"
#include "boot/request.h"
#include "support/architecture.h"

struct emulator_options {
    const struct boot_request *request;
    const struct description *description;
    const struct architecture *architecture;
    const char *qemu_folder;
    const char *kernel; /* or the firmware */
    uint64_t initrd_bytes;
    bool is_interactive;
    const int *files; /* by enum boot_file */
};

struct emulator_end {
    int wait_status;
    bool has_timed_out;
};

/* Runs it to its end. Signals that would end cssim go to QEMU, which then shuts down in order. */
bool emulator_run(const struct emulator_options *options, struct emulator_end *end, GError **error);

#endif
