/*
 * A run directory. It is written under a hidden name beside its place, and moved there in one step,
 * so it appears whole or not at all.
 */
#ifndef CSSIM_RUN_DIRECTORY_H
#define CSSIM_RUN_DIRECTORY_H

#include "support/cleanup.h"
#include "support/error.h"

#include <stdio.h>

enum {
    RUN_FORMAT_VERSION = 1
};

#define RUN_STATS "stats.json"
#define RUN_PERF_DATA "perf.data"
#define RUN_SNAPSHOT "snapshot"
#define RUN_FLOW "flow"
#define RUN_SINKS "sinks"
#define RUN_CONSOLE "console.log"

struct run_directory;

/* Fails if something other than a run directory or an empty folder is at `path`. */
struct run_directory *run_directory_begin(const char *path, GError **error);

/* Another process can add files too, but neither commits nor removes the run. */
const char *run_directory_draft(const struct run_directory *run);
struct run_directory *run_directory_join(const char *path, const char *draft);

/* Makes a folder in it, with room for a snapshot of its own, and joins that. */
struct run_directory *run_directory_nest(const struct run_directory *run, const char *folder,
                                         GError **error);

/* Creates a file in it, for reading too. One with no name goes away when it is closed. */
FILE *run_directory_create(const struct run_directory *run, const char *name, GError **error);

/* These report a failure under the run's own name, with what to do about a full disk. */
bool run_directory_write(const struct run_directory *run, FILE *file, const void *data, size_t size,
                         GError **error);
bool run_directory_rewind(const struct run_directory *run, FILE *file, GError **error);
bool run_directory_close(const struct run_directory *run, FILE **file, GError **error);
bool run_directory_put(const struct run_directory *run, const char *name, const char *text,
                       GError **error);
bool run_directory_put_bytes(const struct run_directory *run, const char *name, GBytes *bytes,
                             GError **error);

bool run_directory_commit(struct run_directory *run, GError **error);

/* Removes the run unless it was committed. */
void run_directory_free(struct run_directory *run);
DEFINE_AUTO(run_directory)

/* Fails if a run written to `output` would replace `input`. */
bool run_directory_require_apart(const char *input, const char *output, GError **error);

/*
 * Maps a file of a finished run, which must be a plain file inside it. For one that is not there,
 * the error is G_FILE_ERROR_NOENT.
 */
GBytes *run_directory_read(const char *path, const char *name, GError **error);

#endif
