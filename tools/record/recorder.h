/* Runs a program in QEMU, and hands what it does to a recording. */
#ifndef CSSIM_RECORDER_H
#define CSSIM_RECORDER_H

#include "record/recording.h"

/* As on the command line. `sysroot` and `variables` may be NULL. */
struct record_request {
    struct trace_request trace;
    /* For a request that names none. */
    char *arm64_platform;
    char *armhf_platform;
    char *sysroot;
    char **variables;
    gboolean live;
    char **arguments;
};

/* Prints a summary, and sets `status` to the program's, as a shell would give it. */
bool record(const struct record_request *request, int *status, GError **error);

#endif
