/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Replaces what getrandom and the random devices return with QEMU's seeded sequence. */
#include "qemu/osdep.h"

#include "adapter.h"

#include "qemu/guest-random.h"
#include <sys/sysmacros.h>

static bool is_fixed;
static bool opened_device;

void random_fix(bool fixed)
{
    is_fixed = fixed;
}

static bool is_random_device(abi_long fd)
{
    struct stat status;
    return fstat((int)fd, &status) == 0 && S_ISCHR(status.st_mode) &&
           (status.st_rdev == makedev(1, 8) || status.st_rdev == makedev(1, 9));
}

static void fill(abi_ulong address, abi_long size)
{
    void *bytes = lock_user(VERIFY_WRITE, address, size, false);
    if (bytes) {
        qemu_guest_getrandom_nofail(bytes, size);
        unlock_user(bytes, address, size);
    }
}

static void fill_vector(abi_ulong vector, abi_long size)
{
    struct target_iovec piece;
    for (; size > 0 && copy_from_user(&piece, vector, sizeof(piece)) == 0;
         vector += sizeof(piece)) {
        fill(piece.iov_base, MIN(piece.iov_len, size));
        size -= piece.iov_len;
    }
}

void random_answer(int number, const abi_long *arguments, abi_long result)
{
    if (!is_fixed || result < 0) {
        return;
    }
    bool reads = number == TARGET_NR_read || number == TARGET_NR_pread64;
    if (number == TARGET_NR_getrandom) {
        fill(arguments[0], result);
    } else if (number == TARGET_NR_openat || IS_ARMHF_CALL(number, open)) {
        opened_device |= is_random_device(result);
    } else if (reads && opened_device && is_random_device(arguments[0])) {
        fill(arguments[1], result);
    } else if (number == TARGET_NR_readv && opened_device && is_random_device(arguments[0])) {
        fill_vector(arguments[1], result);
    }
}
