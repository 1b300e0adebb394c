/* One recording, from the user's options to the finished run directory. */
#ifndef CSSIM_RECORDER_H
#define CSSIM_RECORDER_H

#include "support/error.h"

/* As on the command line. All but `output`, `platform` and `arguments` may be NULL. */
struct record_request {
    char *output;
    char *platform;
    char *cpus;
    char **settings;
    char *event;
    char **filters;
    char *buffer_size;
    char *sysroot;
    char **variables;
    gboolean software_fifo;
    gboolean live;
    gboolean step;
    char **arguments;
};

/* Prints a summary, and sets `status` to the program's, as a shell would give it. */
bool record(const struct record_request *request, int *status, GError **error);

#endif
