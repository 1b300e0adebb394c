/* Accesses that the hardware did not take. */
#include "checker/state.h"

static void blame_lock(struct checker *checker, struct history *history)
{
    if (history->missed_unlock) {
        history->missed_unlock->count++;
        checker->counts[RULE_LOCKED]++;
    } else {
        history->missed_unlock = finding_add(checker, RULE_LOCKED, &checker->now,
                                             "ignored, since the software lock is set; write "
                                             "0xc5acce55 to LAR first");
    }
}

void check_access(struct checker *checker)
{
    const struct moment *now = &checker->now;
    struct history *history = &checker->histories[now->access.node];

    switch (now->access.result) {
    case CSSIM_ACCESS_TAKEN:
        history->missed_unlock = now->access.is_write ? NULL : history->missed_unlock;
        break;
    case CSSIM_ACCESS_LOCKED:
        blame_lock(checker, history);
        break;
    case CSSIM_ACCESS_RUNNING:
        finding_add(checker, RULE_RUNNING, now, "ignored, since it is not idle");
        break;
    case CSSIM_ACCESS_READ_ONLY:
        finding_add(checker, RULE_READ_ONLY, now, "ignored, since the register is read-only");
        break;
    case CSSIM_ACCESS_NO_REGISTER:
        finding_add(checker, RULE_NO_REGISTER, now, "ignored, since it has no such register");
        break;
    case CSSIM_ACCESS_BUS_ERROR:
        finding_add(checker, RULE_NO_ANSWER, now,
                    "a bus error, since it has no power or its OS lock is set");
        break;
    }
}
