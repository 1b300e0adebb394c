/* The tracing side of `record` and `replay`: from a program's execution to a run directory. */
#ifndef CSSIM_RECORDING_H
#define CSSIM_RECORDING_H

#include "checker/report.h"
#include "formats/stats.h"
#include "record/code_map.h"
#include "record/event_spec.h"
#include "record/scheduler.h"

/* As on the command line. All but `output` and `platform` may be NULL. */
struct trace_request {
    char *output;
    char *platform;
    char *cpus;
    char **settings;
    char *event;
    char **filters;
    char *data_range;
    char *buffer_size;
    gboolean software_fifo;
    gboolean step;
    struct attachment_request attachments;
    const struct machine_host *host;
    const struct check_request *checks; /* for a scenario; NULL to report no findings */
};

/* What became of the program, beyond its execution. */
struct program_outcome {
    char *const *arguments;
    const char *path;
    const char *build_id;
    const char *qemu_version;
    int exit_status;
    int signal; /* that ended it, or 0 */
    unsigned forks;
    const char *executed_path; /* or NULL */
};

/* What a flow holds. */
struct flow_content {
    bool is_aarch32;
    enum detail detail;
};

struct recording {
    const struct trace_request *request;
    struct flow_content content; /* what the request needs, until `replay` says what there is */
    struct event_spec event;
    struct description *description;
    struct route route;
    struct sink_plan plans[CSSIM_MAX_NODES]; /* one for each source of the route */
    GArray *filters;                         /* struct filter_spec */
    unsigned filters_placed;                 /* a bit for each */
    GArray *data_ranges;                     /* struct filter_spec: at most one */

    struct run_directory *run;
    struct ram *ram;
    struct machine *machine;
    struct code_map *code;
    struct scheduler *scheduler;
    struct trace_files *files;
    bool has_summary;
};

/* Finds the mistakes in a request, and makes nothing yet. `tree` stands in for its platform. */
struct recording *recording_new(const struct trace_request *request, GBytes *tree, bool is_aarch32,
                                GError **error);
void recording_free(struct recording *recording);
DEFINE_AUTO(recording)

/* Set `filters` and `data_ranges` first. `name` is what perf calls the program. */
bool recording_start(struct recording *recording, const char *name, GError **error);

/* `path` is empty for memory that no file backs. */
bool recording_add_mapping(struct recording *recording, uint64_t address, uint64_t size,
                           uint64_t file_offset, const char *path, GError **error);

/* False once a write has failed, or a user's component has gone wrong. */
bool recording_check(struct recording *recording, GError **error);

/* Whether every word so far was a block or an event. */
bool recording_has_sound_flow(const struct recording *recording);

/* Adds the buffer of each struct capture, and what it lost. */
void recording_describe_captures(const GPtrArray *captures, json_object *stats);

/* Writes the run, and prints its summary. Without `symbols` it takes them from the files. */
bool recording_finish(struct recording *recording, const struct program_outcome *outcome,
                      const char *symbols, GError **error);

#endif
