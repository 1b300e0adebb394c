/* One boot of Linux or of firmware, from the user's options to its exit status. */
#ifndef CSSIM_BOOTER_H
#define CSSIM_BOOTER_H

#include "boot/request.h"
#include "support/error.h"

/* Sets `status` to the command's or the firmware's, or says what went wrong in the guest. */
bool boot(const struct boot_request *request, int *status, GError **error);

#endif
