/* Runs the sink: sets it up, empties it while the program runs, and reads it out at the end. */
#ifndef CSSIM_CAPTURE_H
#define CSSIM_CAPTURE_H

#include "record/machine.h"
#include "record/trace_files.h"

struct capture_plan {
    size_t sink;
    enum cssim_fw_tmc_mode mode;
    bool wraps;           /* the buffer is read only at the end */
    uint64_t buffer_size; /* of an ETR's memory, or of the on-chip RAM */
};

/* `wrap_size` is 0 without -m. */
bool capture_plan_make(const struct description *description, size_t sink, bool sink_was_named,
                       uint64_t wrap_size, bool software_fifo, struct capture_plan *plan,
                       GError **error);

struct capture;

struct capture *capture_start(struct machine *machine, const struct capture_plan *plan,
                              struct trace_files *files, GError **error);

/* Runs a flow on a trace unit's CPU, up to the beginning of its last word. */
void capture_run(struct capture *capture, size_t source, const struct cssim_flow *flow);

/* Flushes the path, so that what comes next starts an AUX record of its own. */
void capture_cut(struct capture *capture);

/* Stops the sink and reads out what is left. Sets `overwritten` to the bytes lost to wrapping. */
bool capture_finish(struct capture *capture, uint64_t *overwritten, GError **error);
void capture_free(struct capture *capture);

#endif
