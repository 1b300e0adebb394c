/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives the traced process, its parent and its CPU fixed numbers. Other threads and children keep
 * the host's IDs. So does set_tid_address, since the kernel reads that ID from futex words.
 */
#include "qemu/osdep.h"

#include "adapter.h"

WRAP(const char *, path, (const char *name));

enum {
    GUEST_PARENT_PID = CHANNEL_GUEST_PID - 1
};

static pid_t host_pid;
static pid_t host_parent_pid;

void identity_fix(void)
{
    host_pid = getpid();
    host_parent_pid = getppid();
}

/* A bit for each argument that is a process or thread ID. */
static unsigned id_arguments(int number)
{
    switch (number) {
    case TARGET_NR_tgkill:
    case TARGET_NR_rt_tgsigqueueinfo:
    case TARGET_NR_setpgid:
    case TARGET_NR_kcmp:
        return 3;
    case TARGET_NR_kill:
    case TARGET_NR_tkill:
    case TARGET_NR_rt_sigqueueinfo:
    case TARGET_NR_getpgid:
    case TARGET_NR_getsid:
    case TARGET_NR_pidfd_open:
    case TARGET_NR_prlimit64:
    case TARGET_NR_sched_getaffinity:
    case TARGET_NR_sched_setaffinity:
    case TARGET_NR_sched_getattr:
    case TARGET_NR_sched_setattr:
    case TARGET_NR_sched_getparam:
    case TARGET_NR_sched_setparam:
    case TARGET_NR_sched_getscheduler:
    case TARGET_NR_sched_setscheduler:
    case TARGET_NR_sched_rr_get_interval:
        return 1;
    case TARGET_NR_getpriority:
    case TARGET_NR_setpriority:
    case TARGET_NR_ioprio_get:
    case TARGET_NR_ioprio_set:
        return 2;
    default:
        return IS_ARMHF_CALL(number, sched_rr_get_interval_time64);
    }
}

static void to_host(abi_long *argument)
{
    pid_t id = (pid_t)*argument;

    if (id == CHANNEL_GUEST_PID) {
        *argument = host_pid;
    } else if (id == -CHANNEL_GUEST_PID) {
        *argument = -host_pid;
    } else if (id == GUEST_PARENT_PID) {
        *argument = host_parent_pid;
    }
}

void identity_to_host(int number, abi_long *arguments)
{
    if (!host_pid) {
        return;
    }
    for (unsigned ids = id_arguments(number); ids; ids &= ids - 1) {
        to_host(&arguments[ctz32(ids)]);
    }
    if ((number == TARGET_NR_fcntl || IS_ARMHF_CALL(number, fcntl64)) &&
        arguments[1] == TARGET_F_SETOWN) {
        to_host(&arguments[2]);
    }
}

void identity_to_guest(int number, const abi_long *arguments, abi_long *result)
{
    if (!host_pid) {
        return;
    }
    if (number == TARGET_NR_getpid || number == TARGET_NR_gettid || number == TARGET_NR_getppid) {
        if (*result == host_pid) {
            *result = CHANNEL_GUEST_PID;
        } else if (*result == host_parent_pid) {
            *result = GUEST_PARENT_PID;
        }
    } else if (number == TARGET_NR_getcpu && *result == 0 && arguments[0]) {
        uint32_t cpu = 0;
        copy_to_user(arguments[0], &cpu, sizeof(cpu));
    }
}

/* QEMU passes file names through this on their way to the host. */
const char *wrap_path(const char *name)
{
    static __thread char host_name[PATH_MAX];

    if (host_pid && name && g_str_has_prefix(name, "/proc/")) {
        char guest_id[16];
        char host_id[16];
        g_snprintf(guest_id, sizeof(guest_id), "/%d", CHANNEL_GUEST_PID);
        g_snprintf(host_id, sizeof(host_id), "/%d", host_pid);
        g_auto(GStrv) parts = g_strsplit(name, guest_id, -1);
        g_autofree char *joined = g_strjoinv(host_id, parts);
        g_strlcpy(host_name, joined, sizeof(host_name));
        return host_name;
    }
    return real_path(name);
}
