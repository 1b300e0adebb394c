/* What `verify` says about one run, and the reports that CI systems read. */
#ifndef CSSIM_VERIFY_JUDGEMENT_H
#define CSSIM_VERIFY_JUDGEMENT_H

#include "support/error.h"

struct judge {
    const char *decoder; /* a command, or NULL for OpenCSD */
    guint jobs;          /* for one run */
};

struct judgement {
    enum exit_status status;
    char *text; /* the totals, the difference or the error */
    double seconds;
};

/* `capture` is as for verify_run. */
struct judgement judge_run(const struct judge *judge, const char *path, const char *capture);
char *judge_name(const struct judge *judge);

/* To hand one from a job to its parent. `result` and `death` are as jobs give them. */
void judgement_pack(const struct judgement *judgement, GString *out);
struct judgement judgement_unpack(const GString *result, const char *death);

void judgement_print_tap(const struct judgement *judgement, guint number, const char *name);
void judgement_add_junit(const struct judgement *judgement, const char *name, GString *cases);

#endif
