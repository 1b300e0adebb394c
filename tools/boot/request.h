/* `cssim boot` as on the command line. All but `platform`, `suite` and `arguments` may be NULL. */
#ifndef CSSIM_BOOT_REQUEST_H
#define CSSIM_BOOT_REQUEST_H

#include "checker/report.h"
#include "machine/attachments.h"

struct boot_request {
    char *output;
    char *platform;
    char *cpus;
    char **settings;

    char *suite;
    char **packages;
    char *kernel;
    char **modules;
    char *perf;
    char **appended;
    char **copies;
    char *share;
    gboolean bare;

    int seed;
    int level;
    gboolean no_vhe;
    int gdb_port;
    double timeout;
    char *register_log;
    struct attachment_request attachments;
    struct check_request checks;
    char **arguments; /* empty for a shell */
};

#endif
