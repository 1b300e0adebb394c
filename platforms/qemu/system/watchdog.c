/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ends a guest that is too far gone for the kernel's own detectors, which need interrupts. */
#include "qemu/osdep.h"

#include "adapter.h"

#include "qemu/timer.h"
#include "system/cpu-timers.h"
#include "system/runstate.h"

#define LONGEST_RUN INT64_C(5000000000) /* instructions without an exception on any CPU */
#define LONGEST_SLEEP (3600 * NANOSECONDS_PER_SECOND)

enum {
    MOST_FAULTS_AT_VECTOR = 100000
};

static QEMUTimer *timer;
static bool saw_exception;
static int64_t quiet_since_count;
static int64_t quiet_since_time;
static unsigned faults_at_vector;

static void give_up(void)
{
    qemu_system_shutdown_request_with_code(SHUTDOWN_CAUSE_HOST_ERROR, PLUGIN_STATUS_HUNG);
}

/* A handler that faults on its own first instruction stops the virtual clock too. */
void watchdog_note_exception(uint64_t from, uint64_t vector)
{
    saw_exception = true;
    faults_at_vector = from == vector ? faults_at_vector + 1 : 0;
    if (faults_at_vector == MOST_FAULTS_AT_VECTOR) {
        give_up();
    }
}

static void check(void *unused)
{
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);

    (void)unused;
    if (saw_exception) {
        saw_exception = false;
        quiet_since_count = icount_get_raw();
        quiet_since_time = now;
    }
    if ((icount_get_raw() - quiet_since_count > LONGEST_RUN && !firmware_may_be_working()) ||
        now - quiet_since_time > LONGEST_SLEEP) {
        give_up();
    } else {
        timer_mod(timer, now + NANOSECONDS_PER_SECOND);
    }
}

void watchdog_start(void)
{
    timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, check, NULL);
    timer_mod(timer, NANOSECONDS_PER_SECOND);
}
