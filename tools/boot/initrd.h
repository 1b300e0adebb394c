/* The files that one boot adds to the guest's root: init, the command, and the user's own. */
#ifndef CSSIM_INITRD_H
#define CSSIM_INITRD_H

#include "boot/request.h"
#include "support/architecture.h"
#include "support/error.h"

#include <stdint.h>

/*
 * Writes them to `fd` as a cpio archive. With a `script`, the guest runs that in place of the
 * request's command. platforms/guest/init says what becomes of each file.
 */
bool initrd_write(int fd, const struct boot_request *request,
                  const struct architecture *architecture, GBytes *script, GError **error);

/* Adds the guest's own archive. Sets `size` to that of both. */
bool initrd_add_root(int fd, const char *guest_folder, uint64_t *size, GError **error);

#endif
