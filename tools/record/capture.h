/* Empties a sink into its file while the program runs, or reads it out at the end. */
#ifndef CSSIM_CAPTURE_H
#define CSSIM_CAPTURE_H

#include "record/sink.h"
#include "record/trace_files.h"

struct capture {
    struct machine *machine;
    struct sink sink;
    struct trace_file *file;
    FILE *port_file; /* of a TPIU */
    uint64_t next_poll;
    /* In a buffer that wraps: the bytes stored at each cut that may still be in it. */
    GQueue cuts;
    uint64_t position; /* the bytes stored before the next one that is read out */
    bool is_truncated;
    uint64_t overwritten; /* known once it is finished */
};

struct capture *capture_start(struct machine *machine, struct ram *ram,
                              const struct sink_plan *plan, struct trace_file *file,
                              GError **error);

/* Runs words on a trace unit's CPU, up to the beginning of the last. */
void capture_run(struct capture *capture, size_t source, const uint32_t *words, size_t count);

/* Empties the sink if `next_poll` has come. */
void capture_poll(struct capture *capture);

/* Flushes the path, so that what comes next starts an AUX record of its own. */
void capture_cut(struct capture *capture);

/* Stops the sink and reads out what is left. */
bool capture_finish(struct capture *capture, GError **error);
void capture_free(struct capture *capture);

#endif
