/* The shortest time that a circular buffer ever holds, from samples. It never overstates that. */
#ifndef CSSIM_EXPLORE_HISTORY_H
#define CSSIM_EXPLORE_HISTORY_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct history {
    uint64_t capacity;
    GArray *samples;
    guint oldest; /* the first sample that the buffer still holds */
    uint64_t last_cycle;
    uint64_t shortest; /* in cycles; UINT64_MAX until it wraps */
};

void history_init(struct history *history, uint64_t capacity);
void history_clear(struct history *history);

/* Notes the bytes that had been stored by a cycle. */
void history_sample(struct history *history, uint64_t cycle, uint64_t stored);

#endif
