/* Runs scenarios and verifies them, each in a process of its own, and shrinks one that fails. */
#ifndef CSSIM_SCENARIO_SOAK_H
#define CSSIM_SCENARIO_SOAK_H

#include "scenario/script.h"
#include "verify/judgement.h"

/* In the order in which a trial can meet them. */
enum trial_result {
    TRIAL_DIED,
    TRIAL_DID_NOT_RUN,
    TRIAL_NOT_JUDGED,
    TRIAL_MISMATCH,
    /* These two are no failures. */
    TRIAL_NOTHING_COMPARED,
    TRIAL_PASSED,
    TRIAL_RESULTS,
};

struct soak {
    struct judge judge;
    uint32_t first_seed;
    guint count;
    guint jobs;
    const char *platform; /* NULL for all */

    guint results[TRIAL_RESULTS];
    uint32_t failed_seed;
    char *failure; /* what went wrong first, or NULL */
};

/* Stops at the first failure. */
bool soak_run(struct soak *soak, GError **error);

/* Returns a small scenario that fails in the same way, with how it fails as a comment. */
char *soak_shrink(const struct judge *judge, const struct script *script, const char *text,
                  GError **error);

#endif
