/* Arm's debug and trace snapshot format, version 1.0: one buffer of frames, and the code it needs.
 */
#ifndef CSSIM_SNAPSHOT_H
#define CSSIM_SNAPSHOT_H

#include "driver/driver.h"
#include "formats/code_image.h"
#include "formats/run_directory.h"

#define SNAPSHOT_TRACE RUN_SNAPSHOT "/trace.bin"

struct trace_source {
    char name[32];
    unsigned cpu;
    struct cssim_fw_etm4_ids ids;
};

/* Writes all but the trace itself. `sources` holds struct trace_source. */
bool snapshot_write(const struct run_directory *run, const char *sink, const GArray *sources,
                    const struct code_image *code, GError **error);

struct snapshot {
    GBytes *trace;
    GArray *sources; /* struct trace_source */
    struct code_image *code;
};

struct snapshot *snapshot_read(const char *run_path, GError **error);
void snapshot_free(struct snapshot *snapshot);
DEFINE_AUTO(snapshot)

#endif
