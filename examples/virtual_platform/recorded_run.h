// What `cssim replay` is made of: it reads a run's flow, calls the driver, and writes a new run.
#ifndef CSSIM_EXAMPLE_RECORDED_RUN_H
#define CSSIM_EXAMPLE_RECORDED_RUN_H

#include "cssim/cssim.h"

#include <glib.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "machine/machine.h"
#include "machine/ram.h"

struct replayer;

// These two say what went wrong.
struct replayer *recorded_run_open(const char *path, char *output, char **settings,
                                   const struct machine_host *host);
bool recorded_run_play(struct replayer *run);

struct cssim_platform_config recorded_run_config(const struct replayer *run);
void recorded_run_close(struct replayer *run);

#ifdef __cplusplus
}
#endif

#endif
