/* The checker from the inside. */
#ifndef CSSIM_CHECKER_STATE_H
#define CSSIM_CHECKER_STATE_H

#include "checker/checker.h"
#include "checker/coverage.h"
#include "checker/rules.h"
#include "cssim/tap.h"

/* An access, with who made it and when. */
struct moment {
    struct cssim_register_access access;
    uint64_t cycle;
    uint64_t caller;
};

struct finding {
    enum rule rule;
    struct moment first;
    uint64_t count;
    char *message;
};

/* What the rules remember of a node. */
struct history {
    struct finding *missed_unlock; /* which the writes that follow it are put down to */
};

struct checker {
    const struct description *description;
    struct cssim_platform *platform;
    struct cssim_memory memory;
    struct moment now;
    struct history *histories;
    struct coverage *coverage;
    GPtrArray *findings;
    uint64_t counts[RULE_COUNT];
};

static inline const struct cssim_node_config *checker_node(const struct checker *checker,
                                                           size_t node)
{
    return description_node(checker->description, node);
}

static inline uint32_t checker_peek(const struct checker *checker, size_t node, unsigned offset)
{
    return cssim_platform_peek_node(checker->platform, node, offset);
}

/* findings.c. One caller's repeats of a mistake at one register are one finding, with a count. */
struct finding *finding_add(struct checker *checker, enum rule rule, const struct moment *moment,
                            const char *format, ...) G_GNUC_PRINTF(4, 5);
void finding_free(void *finding);
json_object *finding_describe(const struct checker *checker, const struct finding *finding);

/* access_rules.c. For an access that has been made. */
void check_access(struct checker *checker);

#endif
