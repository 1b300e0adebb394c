/* Runs a design: programs it through the driver, and gives each CPU its lane. It writes no files.
 */
#ifndef CSSIM_EXPLORE_TRIAL_H
#define CSSIM_EXPLORE_TRIAL_H

#include "explore/design.h"
#include "explore/history.h"

/* The part of a lane that an overflow took, as positions from `from` up to `until`. */
struct gap {
    uint64_t from;
    uint64_t until; /* UINT64_MAX if the trace did not start again */
};

/* Follows the marks of one trace unit, in an array of struct gap. */
void gaps_follow(GArray *gaps, enum cssim_mark_type type, uint64_t position);

/* Looks on, and changes no result. Any callback may be NULL. */
struct probe {
    void *context;
    /* How many of a lane's words to run next: whole events, and at least one word. */
    size_t (*cut)(void *context, size_t lane, const uint32_t *words, size_t count);
    /* The last of those words has just begun. */
    void (*reached)(void *context, size_t lane);
    void (*paused)(void *context, size_t lane);
    void (*restarted)(void *context, size_t lane, uint64_t position); /* at each sync */
    void (*written)(void *context, size_t lane, const uint8_t *data, size_t size);
    /* Called often. Returns the cycle by which it wants the next call. */
    uint64_t (*sample)(void *context);
    /* As the observer's extend_flow: it may add more of the words that `cut` was shown. */
    size_t (*extend)(void *context, size_t lane, const uint32_t *end, uint64_t written,
                     uint64_t lost);
};

struct player {
    struct lane_reader reader;
    struct cssim_fw_trace_options options;
    bool is_running;
    bool is_enabled;
    bool has_started; /* the start/stop filter */
    bool has_ended;
    bool is_in_driver;
    GArray *gaps;
};

struct outlet {
    struct sink sink;
    struct history history;
    uint64_t next_visit;
};

#define TRIAL_OUTLET(trial, index) (&g_array_index((trial)->outlets, struct outlet, index))
#define TRIAL_SYNTHETIC(trial, index) \
    (&g_array_index((trial)->design->synthetics, struct synthetic, index))

struct trial {
    struct design *design;
    struct machine *machine;
    struct ram *ram;
    GArray *components;     /* struct cssim_component */
    struct player *players; /* one for each lane */
    size_t lane_of[CSSIM_MAX_NODES];
    GArray *outlets; /* struct outlet: one for each sink */
    struct probe probe;
    struct cssim_fw_io unit_io;
    GError *failure; /* from inside a register access */
    uint64_t began_at;
    uint64_t ended_at;
};

struct trial *trial_new(const struct study *study, size_t point, GError **error);
void trial_free(struct trial *trial);
DEFINE_AUTO(trial)

/* Once only. Set `probe` first. */
bool trial_run(struct trial *trial, GError **error);

uint64_t trial_counter(const struct trial *trial, size_t node, const char *name);

static inline uint64_t trial_now(const struct trial *trial)
{
    return cssim_platform_now(trial->machine->platform);
}

/* The bytes that a sink's buffer has lost to wrapping. */
uint64_t trial_overwritten(const struct trial *trial, size_t sink);

/* As in stats.json, with `history_cycles` and each link's `capacity` too. */
json_object *trial_stats(const struct trial *trial);

#endif
