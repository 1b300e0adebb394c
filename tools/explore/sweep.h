/* Runs the points of a study, on several threads, and says what came of them. */
#ifndef CSSIM_EXPLORE_SWEEP_H
#define CSSIM_EXPLORE_SWEEP_H

#include "explore/results.h"

/* As on the command line. `shard` and `jobs` may be NULL. */
struct sweep_request {
    struct study_request study;
    char *output;
    char *shard;
    char *jobs;
};

/* `is_found` is false if --find found no value. */
bool sweep(const struct sweep_request *request, bool *is_found, GError **error);

/* The point that loses most. */
size_t sweep_worst_point(json_object *rows);

/* Adds the verdict on a whole sweep to a list of lines. False if --find found no value. */
bool sweep_add_verdict(json_object *lines, const struct study *study, json_object *rows);

/* finder.c: the same, for a study with --find. */
bool finder_add_verdict(json_object *lines, const struct study *study, json_object *rows);

#endif
