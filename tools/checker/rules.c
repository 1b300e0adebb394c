#include "checker/rules.h"

#include <glib.h>

const char *const rule_names[RULE_COUNT + 1] = {
    [RULE_LOCKED] = "write-while-locked",
    [RULE_RUNNING] = "write-while-running",
    [RULE_EARLY_READ] = "read-while-running",
    [RULE_READ_ONLY] = "read-only",
    [RULE_NO_REGISTER] = "no-register",
    [RULE_NO_ANSWER] = "no-answer",
    [RULE_RESERVED_VALUE] = "reserved-value",
    [RULE_RESERVED_ID] = "reserved-trace-id",
    [RULE_DUPLICATE_ID] = "duplicate-trace-id",
    [RULE_UNFRAMED] = "mixed-without-frames",
    [RULE_NO_PATH] = "no-path",
    [RULE_NO_TRACE] = "no-trace",
    [RULE_NO_FLUSH] = "stop-without-flush",
    [RULE_BAD_BUFFER] = "bad-buffer",
    [RULE_BAD_TABLE] = "bad-table",
};

int rule_find(const char *name)
{
    for (int rule = 0; rule < RULE_COUNT; rule++) {
        if (g_ascii_strcasecmp(name, rule_names[rule]) == 0) {
            return rule;
        }
    }
    return -1;
}
