/* The checker from the inside. */
#ifndef CSSIM_CHECKER_STATE_H
#define CSSIM_CHECKER_STATE_H

#include "checker/checker.h"
#include "checker/coverage.h"
#include "checker/map.h"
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
    int links_out[CSSIM_MAX_PORTS]; /* -1 for none */
    bool was_written;

    /* A source. It is `enabled` as soon as software asks, and `on` once nothing prevents it. */
    bool is_enabled;
    bool is_on;
    bool has_path;
    uint8_t trace_id;
    const char *obstacle; /* why it has been unable to trace ever since it was enabled, or NULL */
    struct moment enabling;

    /* A TMC or an ETB. */
    bool was_fed;
    uint64_t flushes_when_fed;
    bool has_new_size;

    /* What was last found to be sound, since a driver may start a sink at each context switch. */
    GArray *sound_pages;
    uint64_t sound_base;
    uint64_t sound_limit;
};

struct checker {
    const struct description *description;
    struct cssim_platform *platform;
    struct cssim_memory memory;
    struct moment now;
    uint32_t old_value; /* of the register being written, where a rule needs it */
    struct history *histories;
    struct coverage *coverage;
    GPtrArray *findings;
    GHashTable *finding_index;
    GHashTable *stop_pointers; /* the lower half of each that a TRBE has stopped at */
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

static inline uint64_t checker_peek_pair(const struct checker *checker, size_t node, unsigned low)
{
    return (uint64_t)checker_peek(checker, node, low + 4) << 32 | checker_peek(checker, node, low);
}

/* A trace unit can also go off with no write, when it loses power. */
static inline bool source_is_on(const struct checker *checker, size_t node)
{
    return checker->histories[node].is_on && (checker_node(checker, node)->kind == CSSIM_KIND_STM ||
                                              cssim_platform_is_tracing(checker->platform, node));
}

static inline bool sink_is_circular(const struct checker *checker, size_t node)
{
    const enum cssim_kind kind = checker_node(checker, node)->kind;
    const bool is_tmc = kind == CSSIM_KIND_ETB || kind == CSSIM_KIND_ETF || kind == CSSIM_KIND_ETR;

    return is_tmc ? checker_peek(checker, node, TMC_MODE) == MODE_CIRCULAR
                  : kind == CSSIM_KIND_ETB10;
}

/* findings.c. One caller's repeats of a mistake at one register are one finding, with a count. */
void finding_add(struct checker *checker, enum rule rule, const struct moment *moment,
                 const char *format, ...) G_GNUC_PRINTF(4, 5);
GHashTable *finding_index_new(void);
void finding_free(void *finding);
json_object *finding_describe(const struct checker *checker, const struct finding *finding);

/* access_rules.c. For any access that has been made. */
void check_access(struct checker *checker);

/* source_rules.c. For a write that a source took; after a change to a path; and at the end. */
void check_source_write(struct checker *checker);
void check_paths(struct checker *checker, bool may_be_cut);
void check_sources_at_end(struct checker *checker);

/* sink_rules.c. Before a write to a sink; and after an access that it took. */
void check_sink_before_write(struct checker *checker);
void check_sink_access(struct checker *checker);

/* memory_rules.c. For a sink that has just been enabled. */
void check_etr_buffer(struct checker *checker, size_t etr);
void check_trbe_buffer(struct checker *checker, size_t trbe);

#endif
