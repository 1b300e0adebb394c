/* What a user attaches to a machine: a waveform file, components of their own, and faults. */
#ifndef CSSIM_ATTACHMENTS_H
#define CSSIM_ATTACHMENTS_H

#include "tree/description.h"

/* As on the command line. Any may be NULL. */
struct attachment_request {
    char *vcd;
    char *vcd_cycles;
    char **components;
    char **faults;
};

#define VCD_OPTIONS(request)                                                        \
    {"vcd",                                                                         \
     0,                                                                             \
     0,                                                                             \
     G_OPTION_ARG_FILENAME,                                                         \
     &(request)->vcd,                                                               \
     "Write the trace bus, FIFO levels and states, for GTKWave",                    \
     "FILE"},                                                                       \
    {                                                                               \
        "vcd-cycles", 0, 0, G_OPTION_ARG_FILENAME, &(request)->vcd_cycles,          \
            "Write only these bus cycles; either end may be left out", "FIRST-LAST" \
    }

#define INJECT_OPTION(request)                                                           \
    {                                                                                    \
        "inject", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(request)->faults,                 \
            "Make the hardware fail, as in stalled-bus:tmc_etr0,at=1ms,for=5us", "FAULT" \
    }

/* Finds the mistakes that need no platform. `output` is the run directory, or NULL. */
bool attachment_request_check(const struct attachment_request *request, const char *output,
                              GError **error);

struct attachments;

/* Loads the components, and adds them to `config`. The request is borrowed. */
struct attachments *attachments_new(const struct attachment_request *request,
                                    const struct description *description,
                                    struct cssim_platform_config *config, GError **error);
bool attachments_start(struct attachments *attachments, struct cssim_platform *platform,
                       GError **error);

/* Adds a fault, once they are started. */
bool attachments_inject(struct attachments *attachments, const char *text, GError **error);

/* False once a component has gone wrong or a write has failed. `is_last` at the end of the run. */
bool attachments_check(struct attachments *attachments, bool is_last, GError **error);
void attachments_free(struct attachments *attachments);

#endif
