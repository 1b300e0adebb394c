/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps unfinished run directories out of folder listings, since their names do not repeat. */
#include "qemu/osdep.h"

#include "adapter.h"

#include <dirent.h>

abi_long listing_hide_drafts(abi_ulong address, abi_long size)
{
    char *entries = lock_user(VERIFY_WRITE, address, size, true);
    abi_long kept = 0;
    uint16_t length = 1;

    if (!entries) {
        return size;
    }
    for (abi_long at = 0; at < size && length > 0; at += length) {
        length = lduw_le_p(entries + at + offsetof(struct dirent64, d_reclen));
        const char *name = entries + at + offsetof(struct dirent64, d_name);
        if (name[0] != '.' || !strstr(name, CHANNEL_DRAFT_MARK)) {
            memmove(entries + kept, entries + at, length);
            kept += length;
        }
    }
    memset(entries + kept, 0, size - kept);
    unlock_user(entries, address, size);
    return kept;
}
