#include "plugin/lag.h"

enum {
    /* Enough words to be worth waking the second thread for. */
    LARGEST_BATCH = 32 << 10,
    /* This near to an interrupt, the length of the ring depends on the exact room. */
    BLOCKS_WITHOUT_LAG = 2 * PLUGIN_MOST_ENTRIES,
};

void lag_init(struct lag *lag, struct lag_options options)
{
    struct second_thread *thread = second_thread_new();

    *lag = (struct lag){options, thread, backlog_new(thread, options.run_step),
                        relay_new(options.host, thread)};
}

struct outlook lag_outlook(const struct lag *lag, unsigned cpu)
{
    return second_thread_is_busy(lag->thread) ? lag->outlooks[cpu] : lag->options.read_outlook(cpu);
}

static void await_second_thread(struct lag *lag)
{
    second_thread_wait(lag->thread);
    relay_deliver(lag->relay);
}

void lag_settle(struct lag *lag)
{
    await_second_thread(lag);
    relay_forget(lag->relay);
    backlog_run(lag->backlog);
}

static void hand_over(struct lag *lag)
{
    await_second_thread(lag);
    for (unsigned cpu = 0; cpu < lag->options.cpus; cpu++) {
        lag->outlooks[cpu] = lag->options.read_outlook(cpu);
    }
    backlog_hand_over(lag->backlog);
}

bool lag_take_step(struct lag *lag, struct execution *execution, unsigned cpu, int64_t now)
{
    const struct outlook outlook = lag_outlook(lag, cpu);
    bool has_work = execution->words->len > 0 || backlog_unfinished(lag->backlog) > 0;

    execution_end_step(execution, now, lag->backlog);
    if (!lag->options.is_allowed || !has_work || outlook.can_stall ||
        backlog_unfinished(lag->backlog) + BLOCKS_WITHOUT_LAG > outlook.blocks_to_interrupt) {
        lag_settle(lag);
        return false;
    }
    if (backlog_waiting(lag->backlog) >= MIN(LARGEST_BATCH, outlook.blocks_to_interrupt / 4)) {
        hand_over(lag);
    }
    return true;
}
