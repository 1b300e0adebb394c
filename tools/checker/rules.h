/* The rules that a driver can break. */
#ifndef CSSIM_CHECKER_RULES_H
#define CSSIM_CHECKER_RULES_H

enum rule {
    RULE_LOCKED,
    RULE_RUNNING,
    RULE_EARLY_READ,
    RULE_READ_ONLY,
    RULE_NO_REGISTER,
    RULE_NO_ANSWER,
    RULE_RESERVED_VALUE,
    RULE_RESERVED_ID,
    RULE_DUPLICATE_ID,
    RULE_UNFRAMED,
    RULE_NO_PATH,
    RULE_NO_TRACE,
    RULE_NO_FLUSH,
    RULE_BAD_BUFFER,
    RULE_BAD_TABLE,
    RULE_COUNT,
};

/* Ends with NULL. */
extern const char *const rule_names[RULE_COUNT + 1];

/* In any letter case. -1 if there is none of that name. */
int rule_find(const char *name);

#endif
