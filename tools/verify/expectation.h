/* What a decoder should give for one CPU, worked out from the flow alone. */
#ifndef CSSIM_EXPECTATION_H
#define CSSIM_EXPECTATION_H

#include "formats/flow_file.h"
#include "formats/snapshot.h"
#include "verify/view_oracle.h"

/* Instructions that a decoder gives as one range, or else an exception. */
struct expected {
    bool is_exception;
    uint64_t start;
    uint64_t end; /* for an exception, its return address without bit 0, if the trace has that */
    uint64_t instructions;
    bool is_aarch32;
    bool is_taken;      /* its last instruction passed its condition */
    unsigned exception; /* as the protocol numbers it */
    struct traced_context context;
    uint64_t position; /* instructions and exceptions before it */

    /* For an ETMv4, where one element can stand for several ranges. */
    uint64_t target; /* where the CPU went next */
    bool may_be_in_q;
    bool joins_next;
};

enum {
    /* Twice the ranges that an ETE can leave uncommitted. */
    EXPECTED_QUEUE = 8192
};

struct known_block {
    struct cssim_block block;
    guint code_offset;
};

struct expectation;

/* What a protocol makes of the flow. Its own struct starts with a struct expectation. */
struct expectation_rules {
    size_t size;
    void (*init)(struct expectation *expectation, const struct trace_source *source);
    void (*clear)(struct expectation *expectation); /* may be NULL */
    void (*take_write)(struct expectation *expectation, uint32_t offset, uint32_t value);
    /*
     * These two return false if they have only ended what came before, and want the word again.
     * That way no block's code is applied too early.
     */
    bool (*take_block)(struct expectation *expectation, const struct known_block *known);
    bool (*take_event)(struct expectation *expectation, const struct cssim_event *event);
    void (*end_flow)(struct expectation *expectation);
};

/* etm4_expectation.c and etm3_expectation.c */
extern const struct expectation_rules etm4_expectation_rules;
extern const struct expectation_rules etm3_expectation_rules;

struct expectation {
    const struct expectation_rules *rules;
    struct flow_reader *reader;
    size_t node;
    GError *failure;
    GArray *blocks;
    GByteArray *code_bytes;
    const uint32_t *word;
    const uint32_t *end;

    struct cssim_context context;
    bool is_tracing;
    bool has_run; /* instructions that wait for their branch */
    struct expected run;

    struct expected queue[EXPECTED_QUEUE];
    size_t first;
    size_t count;
    uint64_t taken; /* the items that have left it */

    /* The code as the queued instructions found it. */
    struct code_image *code;
    bool code_is_new;
    /* Why a difference would prove nothing: for the queued items, and for all. NULL if it would. */
    const char *doubt;
    const char *lasting_doubt;
    /* The first version of all the code that the flow has named so far. */
    struct code_image *first_code;

    uint64_t position;
    uint64_t instructions;
    uint64_t filtered;
};

struct expectation *expectation_new(GBytes *events, size_t node, const struct trace_source *source,
                                    GError **error);
void expectation_free(struct expectation *expectation);
DEFINE_AUTO(expectation)

/* Reads on until `count` items are queued, or the flow ends or fails. */
void expectation_prepare(struct expectation *expectation, size_t count);

/* Reads a little further. False at the end of the flow, or if the queue is full. */
bool expectation_step(struct expectation *expectation);

/* An item by its number, which is `taken` for the next. NULL if there is none. */
struct expected *expectation_look_at(struct expectation *expectation, uint64_t number);

/* Takes the next item. False at the end of the flow. */
bool expectation_next(struct expectation *expectation, struct expected *item);

struct skipped {
    uint64_t instructions;
    uint64_t items;
    struct expected first;
};

/*
 * Passes over all that comes before a position. Instructions that were still waiting for their
 * branch are skipped too if `is_loss` is set.
 */
struct skipped expectation_skip(struct expectation *expectation, uint64_t position, bool is_loss);

/* Trace goes on only from the next instruction that is viewed. Those that wait are filtered. */
void expectation_drop_run(struct expectation *expectation);

static inline bool mark_is_view(const struct flow_mark *mark)
{
    return mark->type == CSSIM_MARK_VIEW_OFF || mark->type == CSSIM_MARK_VIEW_ON;
}

/* For the rules. */
void expectation_push(struct expectation *expectation, struct expected item);
void expectation_apply_code(struct expectation *expectation, const struct known_block *known);

#endif
