/* Arm's debug and trace snapshot format, version 1.0: buffers of trace, and the code they need. */
#ifndef CSSIM_SNAPSHOT_H
#define CSSIM_SNAPSHOT_H

#include "cssim/config.h"
#include "driver/driver.h"
#include "formats/code_image.h"
#include "formats/run_directory.h"

#define SNAPSHOT_INDEX "snapshot.ini"

enum {
    TRACE_NAME_BYTES = 128
};

struct trace_source {
    char name[TRACE_NAME_BYTES];
    unsigned cpu;
    char core_type[TRACE_NAME_BYTES]; /* empty for the usual one */
    enum cssim_kind kind;
    struct cssim_fw_source_ids ids;
    char buffer[TRACE_NAME_BYTES];
    bool is_raw; /* the buffer holds this source's bytes, not frames */
};

static inline bool source_is_armv7(const struct trace_source *source)
{
    return source->kind == CSSIM_KIND_PTM || source->kind == CSSIM_KIND_ETM3;
}

/* An STM has no core, and its one register for a decoder is STMTCSR. */
static inline void source_set_stm_control(struct trace_source *source, uint32_t stmtcsr)
{
    source->ids.config = stmtcsr;
    source->ids.trace_id = stmtcsr >> 16 & 0x7F;
}

/* The file of a buffer, inside the run directory. */
char *snapshot_buffer_path(const char *buffer);

/* Writes all but the buffers. Pages whose code has changed are left out unless `keeps_changed`. */
bool snapshot_write(const struct run_directory *run, const GArray *sources,
                    const struct code_image *code, bool keeps_changed, GError **error);

struct code_dump {
    uint64_t address;
    GBytes *bytes;
    char space[8]; /* such as "EL1N", or empty */
};

/* Its sources of the kinds that cssim has. */
struct snapshot {
    GArray *sources;        /* struct trace_source */
    GPtrArray *traces;      /* GBytes: the buffer of each source */
    GPtrArray *dumps;       /* GArray of struct code_dump: the code of each source's core */
    GPtrArray *passed_over; /* text: each other source or image, and why */
};

/* From a folder under `root`, outside which it reads nothing. */
struct snapshot *snapshot_read(const char *root, const char *folder, GError **error);
void snapshot_remove_source(struct snapshot *snapshot, guint index);
void snapshot_free(struct snapshot *snapshot);
DEFINE_AUTO(snapshot)

/* Writes all but the buffers, with the dumps as they are. No two sources may share a CPU. */
bool snapshot_write_with_dumps(const struct run_directory *run, const struct snapshot *snapshot,
                               GError **error);

/* Whether a source is the first that uses its buffer. */
bool snapshot_is_first_in_buffer(const GArray *sources, size_t index);

#endif
