/*
 * Lets the models lag behind the guest, on the second thread, for as long as they can neither stall
 * nor interrupt it.
 */
#ifndef CSSIM_PLUGIN_LAG_H
#define CSSIM_PLUGIN_LAG_H

#include "plugin/execution.h"
#include "plugin/relay.h"

/* What QEMU must know of a CPU's trace unit between register accesses. */
struct outlook {
    enum detail detail;
    bool can_stall;
    uint64_t blocks_to_interrupt;
};

struct lag_options {
    const struct plugin_host *host;
    step_runner *run_step;
    struct outlook (*read_outlook)(unsigned cpu); /* from the models as they are */
    size_t cpus;
    bool is_allowed;
};

struct lag {
    struct lag_options options;
    struct second_thread *thread;
    struct backlog *backlog;
    struct relay *relay;
    struct outlook outlooks[DESCRIPTION_MOST_CPUS]; /* from when the second thread last began */
};

void lag_init(struct lag *lag, struct lag_options options);
struct outlook lag_outlook(const struct lag *lag, unsigned cpu);

/* Ends a step in this CPU's turn. Returns true if the models now lag, and false if they have run.
 */
bool lag_take_step(struct lag *lag, struct execution *execution, unsigned cpu, int64_t now);

/* Ends any lag, as is needed before the guest looks at the models. */
void lag_settle(struct lag *lag);

#endif
