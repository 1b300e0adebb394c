/* What becomes of the driver checker's results: its options, its messages and its files. */
#ifndef CSSIM_CHECKER_REPORT_H
#define CSSIM_CHECKER_REPORT_H

#include "formats/stats.h"

#define RUN_FINDINGS "findings.json"
#define RUN_COVERAGE "coverage.txt"
#define CHECK_FAILURE "--strict: the driver broke a rule"

/* As on the command line. */
struct check_request {
    gboolean strict;
    char **allowed;
    char *coverage;
    bool is_linux; /* so that the known mistakes of its own drivers are allowed */
};

#define CHECK_OPTIONS(request)                                              \
    {"strict",                                                              \
     0,                                                                     \
     0,                                                                     \
     G_OPTION_ARG_NONE,                                                     \
     &(request)->strict,                                                    \
     "Fail if the driver checker finds a mistake",                          \
     NULL},                                                                 \
        {"allow",                                                           \
         0,                                                                 \
         0,                                                                 \
         G_OPTION_ARG_FILENAME_ARRAY,                                       \
         &(request)->allowed,                                               \
         "Pass over a rule's findings, or those of one caller",             \
         "RULE[:CALLER]"},                                                  \
    {                                                                       \
        "coverage", 0, 0, G_OPTION_ARG_FILENAME, &(request)->coverage,      \
            "List the registers and fields that the driver touched", "FILE" \
    }

/* Finds mistakes in the options, before anything runs. `output` is the run directory, or NULL. */
bool check_request_validate(const struct check_request *request, const char *output,
                            GError **error);

/* Turns what checker_set_caller was given into text. */
struct caller_namer {
    const void *context;
    void (*append)(const void *context, uint64_t caller, GString *text);
};

/*
 * Prints the findings in `results`, which it changes. Writes the request's file, and the run's
 * unless `run` is NULL. `has_failed` says whether --strict fails the run.
 */
bool check_report(json_object *results, const struct check_request *request,
                  struct caller_namer namer, const struct run_directory *run, bool *has_failed,
                  GError **error);

#endif
