/* `cssim boot`, or `cssim run` for firmware, as on the command line. */
#ifndef CSSIM_BOOT_REQUEST_H
#define CSSIM_BOOT_REQUEST_H

#include "checker/report.h"
#include "machine/attachments.h"

/* All but `suite` and `arguments` may be NULL. */
struct boot_request {
    char *output;
    char *platform;
    char *cpus;
    char **settings;

    char *firmware; /* in place of Linux, which the next group is for */
    gboolean is_interactive;
    gboolean step;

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
    gint64 midr; /* 0 for QEMU's own */
    int gdb_port;
    double timeout;
    char *register_log;
    struct attachment_request attachments;
    struct check_request checks;
    char **arguments; /* empty for a shell */
};

#define BOOT_DEFAULTS .suite = "trixie", .seed = 1, .level = 1

/* For Linux and for firmware alike. */
#define GUEST_OPTIONS(request)                                                                   \
    {"el", 0, 0, G_OPTION_ARG_INT, &(request)->level, "Start the guest at EL1 (default) or EL2", \
     "1|2"},                                                                                     \
        {"seed",                                                                                 \
         0,                                                                                      \
         0,                                                                                      \
         G_OPTION_ARG_INT,                                                                       \
         &(request)->seed,                                                                       \
         "Vary how the CPUs take turns (default: 1)",                                            \
         "N"},                                                                                   \
        {"timeout",                                                                              \
         0,                                                                                      \
         0,                                                                                      \
         G_OPTION_ARG_DOUBLE,                                                                    \
         &(request)->timeout,                                                                    \
         "End the guest after this much real time",                                              \
         "SECONDS"},                                                                             \
        {"gdb",                                                                                  \
         0,                                                                                      \
         0,                                                                                      \
         G_OPTION_ARG_INT,                                                                       \
         &(request)->gdb_port,                                                                   \
         "Wait for gdb on this port of 127.0.0.1",                                               \
         "PORT"},                                                                                \
    {                                                                                            \
        "log-registers", 0, 0, G_OPTION_ARG_FILENAME, &(request)->register_log,                  \
            "Log every access to a trace register", "FILE"                                       \
    }

#endif
