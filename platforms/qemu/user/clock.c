/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The clocks that the guest sees. They start at a fixed date and move with the blocks run and the
 * timeouts that expire. Once the guest has a thread, a child or a timer, it can race against real
 * time and no longer repeats, so from then on they move at the host's rate.
 */
#include "qemu/osdep.h"

#include "adapter.h"

#include "qemu/timer.h"
#include "user-internals.h"
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

WRAP(int64_t, cpu_get_clock, (void));
WRAP(int, timer_settime,
     (timer_t timer, int flags, const struct itimerspec *value, struct itimerspec *old));
WRAP(int, timerfd_settime,
     (int fd, int flags, const struct itimerspec *value, struct itimerspec *old));

#define SECOND NANOSECONDS_PER_SECOND
#define START_UPTIME (1000 * SECOND)
#define START_DATE (1735689600 * SECOND) /* 2025-01-01 00:00:00 UTC */
#define LATEST (INT64_MAX / 2)

enum {
    NANOSECONDS_PER_BLOCK = 3,
    NANOSECONDS_PER_READ = 100,
    NANOSECONDS_PER_TICK = 10 * 1000 * 1000,
};

static enum {
    CLOCKS_REAL,
    CLOCKS_FIXED,
    CLOCKS_AT_HOST_RATE
} mode;
static int64_t running_time;
static int64_t sleeping_time;
static int64_t host_uptime_at_switch;
static int64_t host_cpu_time_at_switch;

static int64_t to_nanoseconds(const struct timespec *time)
{
    return time->tv_sec >= LATEST / SECOND ? LATEST : time->tv_sec * SECOND + time->tv_nsec;
}

static struct timespec to_timespec(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

static int64_t host_time(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return to_nanoseconds(&time);
}

static bool is_cpu_clock(clockid_t clock)
{
    return clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
}

static int64_t guest_time(clockid_t clock)
{
    if (mode == CLOCKS_FIXED) {
        running_time += NANOSECONDS_PER_READ;
    }
    bool at_host_rate = mode == CLOCKS_AT_HOST_RATE;
    if (is_cpu_clock(clock)) {
        return at_host_rate ? MAX(running_time - host_cpu_time_at_switch, 0) + host_time(clock)
                            : running_time;
    }
    bool is_date = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ||
                   clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
    return (is_date ? START_DATE : START_UPTIME) + running_time + sleeping_time +
           (at_host_rate ? host_time(CLOCK_MONOTONIC) - host_uptime_at_switch : 0);
}

void clock_fix(void)
{
    mode = CLOCKS_FIXED;
}

void clock_count_blocks(size_t blocks)
{
    if (mode == CLOCKS_FIXED) {
        running_time += (int64_t)blocks * NANOSECONDS_PER_BLOCK;
    }
}

void clock_follow_host(void)
{
    if (mode == CLOCKS_FIXED) {
        host_uptime_at_switch = host_time(CLOCK_MONOTONIC);
        host_cpu_time_at_switch = host_time(CLOCK_PROCESS_CPUTIME_ID);
        mode = CLOCKS_AT_HOST_RATE;
    }
}

/* CNTVCT_EL0 */
int64_t wrap_cpu_get_clock(void)
{
    return mode == CLOCKS_REAL ? real_cpu_get_clock() : guest_time(CLOCK_MONOTONIC);
}

/* The structures of these calls are arrays of the guest's words, or of 64-bit ones. */
static void overwrite(abi_ulong address, void *words, ssize_t size)
{
    if (address) {
        copy_to_user(address, words, size);
    }
}

static void answer_resource_usage(abi_ulong address)
{
    int64_t used = guest_time(CLOCK_PROCESS_CPUTIME_ID);
    abi_long usage[18] = {(abi_long)(used / SECOND), (abi_long)(used % SECOND / SCALE_US)};
    overwrite(address, usage, sizeof(usage));
}

static void answer_time(abi_ulong address, clockid_t clock, int64_t unit)
{
    int64_t now = guest_time(clock);
    abi_long time[] = {(abi_long)(now / SECOND), (abi_long)(now % SECOND / unit)};
    overwrite(address, time, sizeof(time));
}

void clock_answer(int number, const abi_long *arguments, abi_long *result)
{
    if (mode == CLOCKS_REAL || is_error(*result)) {
        return;
    }
    if (number == TARGET_NR_clock_gettime) {
        answer_time(arguments[1], (clockid_t)arguments[0], 1);
    } else if (IS_ARMHF_CALL(number, clock_gettime64)) {
        int64_t now = guest_time((clockid_t)arguments[0]);
        int64_t time[] = {now / SECOND, now % SECOND};
        overwrite(arguments[1], time, sizeof(time));
    } else if (number == TARGET_NR_gettimeofday) {
        answer_time(arguments[0], CLOCK_REALTIME, SCALE_US);
    } else if (number == TARGET_NR_sysinfo) {
        /* The uptime, then three load averages. */
        abi_long start[4] = {(abi_long)(guest_time(CLOCK_MONOTONIC) / SECOND)};
        overwrite(arguments[0], start, sizeof(start));
    } else if (number == TARGET_NR_times) {
        *result = (abi_long)(guest_time(CLOCK_MONOTONIC) / NANOSECONDS_PER_TICK);
        if (mode == CLOCKS_FIXED) {
            abi_long ticks[4] = {(abi_long)(running_time / NANOSECONDS_PER_TICK)};
            overwrite(arguments[0], ticks, sizeof(ticks));
        }
    } else if (number == TARGET_NR_getrusage && mode == CLOCKS_FIXED) {
        answer_resource_usage(arguments[1]);
    }
}

static bool is_valid(const struct timespec *time)
{
    return time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < SECOND;
}

/* Where a blocking call keeps its timeout, and what the timeout means. */
struct timeout {
    int argument; /* negative for none */
    bool is_deadline;
    clockid_t clock;
};

static struct timeout futex_timeout(long operation)
{
    clockid_t clock = operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;

    switch (operation & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
        return (struct timeout){3};
    case FUTEX_LOCK_PI:
        return (struct timeout){3, true, CLOCK_REALTIME};
    case FUTEX_WAIT_BITSET:
    case FUTEX_WAIT_REQUEUE_PI:
    case FUTEX_LOCK_PI2:
        return (struct timeout){3, true, clock};
    default:
        return (struct timeout){-1};
    }
}

static struct timeout timeout_of(long number, const long *arguments)
{
    switch (number) {
    case SYS_nanosleep:
        return (struct timeout){0};
    case SYS_clock_nanosleep:
        return (struct timeout){2, arguments[1] & TIMER_ABSTIME, (clockid_t)arguments[0]};
    case SYS_ppoll:
    case SYS_rt_sigtimedwait:
        return (struct timeout){2};
    case SYS_semtimedop:
        return (struct timeout){3};
    case SYS_pselect6:
        return (struct timeout){4};
    case SYS_mq_timedsend:
    case SYS_mq_timedreceive:
        return (struct timeout){4, true, CLOCK_REALTIME};
    case SYS_futex:
        return futex_timeout(arguments[1]);
    default:
        return (struct timeout){-1};
    }
}

static bool timed_out(long number, long result)
{
    if (number == SYS_futex) {
        return result < 0 && errno == ETIMEDOUT;
    }
    if (number == SYS_rt_sigtimedwait || number == SYS_semtimedop) {
        return result < 0 && errno == EAGAIN;
    }
    if (number == SYS_mq_timedsend || number == SYS_mq_timedreceive) {
        return result < 0 && errno == ETIMEDOUT;
    }
    return result == 0;
}

long clock_wait(int *pending, long number, long *arguments)
{
    struct timeout timeout = timeout_of(number, arguments);
    const struct timespec *given =
        timeout.argument < 0 ? NULL : (const struct timespec *)arguments[timeout.argument];
    struct timespec for_host;
    int64_t duration = 0;

    if (number == SYS_epoll_pwait) {
        duration = MAX((int)arguments[3], 0) * (int64_t)SCALE_MS;
    } else if (mode != CLOCKS_REAL && given && is_valid(given)) {
        duration = to_nanoseconds(given);
        for_host = *given;
        if (timeout.is_deadline) {
            duration -= MIN(guest_time(timeout.clock), duration);
            for_host = to_timespec(host_time(timeout.clock) + duration);
        }
        /* The host's copy also keeps the real time that is left from reaching the guest. */
        if (timeout.is_deadline || mode == CLOCKS_FIXED) {
            arguments[timeout.argument] = (long)&for_host;
        }
    }

    long result = host_syscall(pending, number, arguments);
    if (mode == CLOCKS_FIXED && duration > 0 && timed_out(number, result)) {
        sleeping_time += duration;
    }
    return result;
}

/* A timer does not say which clock it uses, so an absolute time becomes a relative one. */
static struct itimerspec relative_timer(const struct itimerspec *value, int *flags)
{
    struct itimerspec relative = *value;
    int64_t deadline = to_nanoseconds(&value->it_value);

    if (mode != CLOCKS_REAL && (*flags & TIMER_ABSTIME) && deadline > 0 &&
        is_valid(&value->it_value)) {
        int64_t now = guest_time(deadline > START_DATE / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC);
        relative.it_value = to_timespec(MAX(deadline - now, 1));
        *flags = 0;
    }
    return relative;
}

int wrap_timer_settime(timer_t timer, int flags, const struct itimerspec *value,
                       struct itimerspec *old)
{
    struct itimerspec relative = relative_timer(value, &flags);
    return real_timer_settime(timer, flags, &relative, old);
}

int wrap_timerfd_settime(int fd, int flags, const struct itimerspec *value, struct itimerspec *old)
{
    if (!value) {
        return real_timerfd_settime(fd, flags, value, old);
    }
    struct itimerspec relative = relative_timer(value, &flags);
    return real_timerfd_settime(fd, flags, &relative, old);
}
