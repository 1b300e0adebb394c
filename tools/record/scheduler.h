/*
 * The kernel's part in a recording. Threads take turns, thread n on CPU n modulo the number of
 * CPUs. As under Linux, a turn ends with an interrupt, the trace unit being disabled, and a flush.
 */
#ifndef CSSIM_SCHEDULER_H
#define CSSIM_SCHEDULER_H

#include "qemu/user/channel.h"
#include "record/capture.h"
#include "record/route.h"

enum {
    SCHEDULER_MOST_THREADS = 1 << 28
};

struct scheduler {
    struct machine *machine;
    const struct route *route;
    const struct sink_plan *plans; /* one for each of the route's sources */
    struct trace_files *files;
    bool is_aarch32;
    struct ram *ram;
    GPtrArray *captures;     /* struct capture: one for each sink that has been needed */
    struct capture *capture; /* of the thread whose turn it is */
    struct cssim_fw_trace_options options;
    GArray *sources; /* struct trace_source, one for each of the route's */

    GByteArray *threads; /* enum thread_state */
    uint32_t thread_count;
    bool in_turn;
    uint32_t thread;
    bool in_kernel;
    uint64_t next_address;
};

/* Claims and configures the trace units. Set `files` and `is_aarch32` before running anything. */
struct scheduler *scheduler_new(struct machine *machine, struct ram *ram, const struct route *route,
                                const struct sink_plan *plans,
                                const struct cssim_fw_trace_options *options, GError **error);
void scheduler_free(struct scheduler *scheduler);

/* The words start with a block, and may hold the events that follow blocks. */
bool scheduler_run_blocks(struct scheduler *scheduler, uint32_t thread, const uint32_t *words,
                          size_t count, GError **error);

/* Where those blocks lead, should the thread's turn end there. */
void scheduler_note_address(struct scheduler *scheduler, uint64_t address);
bool scheduler_take_exception(struct scheduler *scheduler, uint32_t thread,
                              enum cssim_exception exception, uint64_t address, GError **error);

bool scheduler_move_filter(struct scheduler *scheduler, size_t index, uint64_t first, uint64_t last,
                           GError **error);
bool scheduler_move_data_range(struct scheduler *scheduler, uint32_t first, uint32_t last,
                               GError **error);

/* Ends the last turn, releases the trace units, and reads out the sinks. */
bool scheduler_finish(struct scheduler *scheduler, GError **error);

#endif
