/* Finds the mistakes in a boot's options before anything is made. */
#ifndef CSSIM_PREPARATION_H
#define CSSIM_PREPARATION_H

#include "boot/request.h"
#include "formats/elf_file.h"
#include "tree/description.h"

bool preparation_check(const struct boot_request *request, GError **error);

/* The platform as it is in the virtual machine: at its addresses, and at QEMU's pace. `firmware` is
 * NULL for Linux. */
struct description *preparation_load_platform(const struct boot_request *request,
                                              const struct elf_file *firmware, GError **error);

/* Of the kernel that drives the platform's trace units. */
const struct architecture *preparation_architecture(const struct description *description);

#endif
