/* Arm's debug and trace snapshot format, version 1.0: buffers of trace, and the code they need. */
#ifndef CSSIM_SNAPSHOT_H
#define CSSIM_SNAPSHOT_H

#include "driver/driver.h"
#include "formats/code_image.h"
#include "formats/run_directory.h"

enum {
    TRACE_NAME_BYTES = 32
};

struct trace_source {
    char name[TRACE_NAME_BYTES];
    unsigned cpu;
    bool is_ete;
    struct cssim_fw_etm4_ids ids;
    char buffer[TRACE_NAME_BYTES];
    bool is_raw; /* the buffer holds this source's bytes, not frames */
};

/* The file of a buffer, inside the run directory. */
char *snapshot_buffer_path(const char *buffer);

/* Writes all but the buffers. Pages whose code has changed are left out unless `keeps_changed`. */
bool snapshot_write(const struct run_directory *run, const GArray *sources,
                    const struct code_image *code, bool keeps_changed, GError **error);

struct snapshot {
    GArray *sources;   /* struct trace_source */
    GPtrArray *traces; /* GBytes: the buffer of each source */
    struct code_image *code;
};

struct snapshot *snapshot_read(const char *run_path, GError **error);
void snapshot_free(struct snapshot *snapshot);
DEFINE_AUTO(snapshot)

/* Whether a source is the first that uses its buffer. */
bool snapshot_is_first_in_buffer(const GArray *sources, size_t index);

#endif
