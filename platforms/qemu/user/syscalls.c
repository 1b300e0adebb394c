/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two places where the adapter sees system calls: as the guest and as QEMU make them. */
#include "qemu/osdep.h"

#include "adapter.h"

#include "user-internals.h"
#include "user-mmap.h"
#include <sys/syscall.h>

WRAP(abi_long, do_syscall,
     (CPUArchState * env, int number, abi_long a0, abi_long a1, abi_long a2, abi_long a3,
      abi_long a4, abi_long a5, abi_long a6, abi_long a7));
WRAP(long, safe_syscall_base,
     (int *pending, long number, long a0, long a1, long a2, long a3, long a4, long a5));

#ifdef TARGET_NR_mmap2
#define MMAP_CALL TARGET_NR_mmap2
#else
#define MMAP_CALL TARGET_NR_mmap
#endif

static void forget_code(abi_ulong address, abi_ulong size)
{
    mmap_lock();
    mappings_forget(address, size);
    mmap_unlock();
}

static bool is_fork(int number)
{
    return IS_ARMHF_CALL(number, fork) || IS_ARMHF_CALL(number, vfork);
}

static void before_call(int number)
{
    if (number == TARGET_NR_clone || is_fork(number) || number == TARGET_NR_setitimer ||
        number == TARGET_NR_timer_settime || IS_ARMHF_CALL(number, timer_settime64) ||
        number == TARGET_NR_timerfd_settime || IS_ARMHF_CALL(number, timerfd_settime64)) {
        clock_follow_host();
    }
}

static void after_success(int number, const abi_long *arguments, abi_long result)
{
    /* QEMU runs vfork as fork. */
    bool forked = is_fork(number) || (number == TARGET_NR_clone &&
                                      (!(arguments[0] & CLONE_VM) || (arguments[0] & CLONE_VFORK)));

    if (forked && result == 0) {
        sender_leave();
        random_fix(false);
    } else if (forked) {
        sender_send((struct channel_message){.type = CHANNEL_FORK}, NULL);
    } else if (number == MMAP_CALL) {
        forget_code(result, arguments[1]);
    } else if (number == TARGET_NR_mremap) {
        forget_code(result, arguments[2]);
    }
}

abi_long wrap_do_syscall(CPUArchState *env, int number, abi_long a0, abi_long a1, abi_long a2,
                         abi_long a3, abi_long a4, abi_long a5, abi_long a6, abi_long a7)
{
    if (!channel) {
        return real_do_syscall(env, number, a0, a1, a2, a3, a4, a5, a6, a7);
    }
    abi_long a[] = {a0, a1, a2, a3, a4, a5};

    before_call(number);
    identity_to_host(number, a);
    abi_long result = real_do_syscall(env, number, a[0], a[1], a[2], a[3], a[4], a[5], a6, a7);
    /* An empty answer would mean the end of the folder, so ask again. */
    while (number == TARGET_NR_getdents64 && result > 0 &&
           (result = listing_hide_drafts(a[1], result)) == 0) {
        result = real_do_syscall(env, number, a[0], a[1], a[2], 0, 0, 0, 0, 0);
    }
    if (!is_error(result)) {
        after_success(number, a, result);
    }
    identity_to_guest(number, a, &result);
    clock_answer(number, a, &result);
    random_answer(number, a, result);
    return result;
}

long host_syscall(int *pending, long number, const long *a)
{
    return real_safe_syscall_base(pending, number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

long wrap_safe_syscall_base(int *pending, long number, long a0, long a1, long a2, long a3, long a4,
                            long a5)
{
    long arguments[] = {a0, a1, a2, a3, a4, a5};

    if (number == SYS_writev && exec_divert_load_failure(arguments)) {
        return 0;
    }
    return number == SYS_execve || number == SYS_execveat ? exec_program(pending, number, arguments)
                                                          : clock_wait(pending, number, arguments);
}
