#include "explore/history.h"

enum {
    MOST_SPENT_SAMPLES = 1 << 16
};

struct sample {
    uint64_t cycle;
    uint64_t stored;
};

#define SAMPLE(history, index) g_array_index((history)->samples, struct sample, index)

void history_init(struct history *history, uint64_t capacity)
{
    *history = (struct history){capacity, g_array_new(false, false, sizeof(struct sample)),
                                .shortest = UINT64_MAX};
}

void history_clear(struct history *history)
{
    g_array_unref(history->samples);
}

void history_sample(struct history *history, uint64_t cycle, uint64_t stored)
{
    GArray *samples = history->samples;

    if (samples->len == 0 || SAMPLE(history, samples->len - 1).stored < stored) {
        g_array_append_vals(samples, &(struct sample){cycle, stored}, 1);
    }
    while (SAMPLE(history, history->oldest).stored + history->capacity < stored) {
        history->oldest++;
    }
    /* At any time since the last sample, the buffer reached back at least this far. */
    if (stored > history->capacity) {
        uint64_t since = MIN(SAMPLE(history, history->oldest).cycle, history->last_cycle);
        history->shortest = MIN(history->shortest, history->last_cycle - since);
    }
    history->last_cycle = cycle;
    if (history->oldest > MOST_SPENT_SAMPLES) {
        g_array_remove_range(samples, 0, history->oldest);
        history->oldest = 0;
    }
}
