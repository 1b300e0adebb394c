/* Runs jobs side by side. Each has a process of its own, since OpenCSD is not safe in threads. */
#ifndef CSSIM_VERIFY_JOBS_H
#define CSSIM_VERIFY_JOBS_H

#include "support/error.h"

struct jobs {
    guint count;
    guint at_once;
    void *context;
    /* Adds its result to `out`. It changes nothing in the caller's memory. */
    void (*work)(void *context, guint index, GString *out);
    /*
     * Gets the results in order, and returns false to have no more. If the process died, `result`
     * is NULL and `death` says how.
     */
    bool (*take)(void *context, guint index, const GString *result, const char *death);
    /* Unless it is NULL, runs in the caller's process before each job, while earlier ones work. */
    void (*prepare)(void *context, guint index);
};

bool jobs_run(const struct jobs *jobs, GError **error);

/* The option -j. 0 stands for all processors. */
#define JOBS_OPTION(place)                                                                   \
    {                                                                                        \
        "jobs", 'j', 0, G_OPTION_ARG_INT, (place), "Use this many cores (default: all)", "N" \
    }

static inline guint jobs_at_once(int option)
{
    return option > 0 ? (guint)option : g_get_num_processors();
}

#endif
