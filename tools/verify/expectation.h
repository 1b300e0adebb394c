/* What a decoder should give for one CPU, worked out from the flow alone. */
#ifndef CSSIM_EXPECTATION_H
#define CSSIM_EXPECTATION_H

#include "formats/code_image.h"
#include "formats/flow_file.h"
#include "verify/view_oracle.h"

/* Instructions up to a branch or an exception, or else an exception. */
struct expected {
    bool is_exception;
    uint64_t start;
    uint64_t end; /* for an exception, its return address */
    bool is_taken;
    enum cssim_exception exception;
    struct traced_context context;
    uint64_t position; /* instructions and exceptions before it */
};

enum {
    /* More than the atoms of one packet. */
    EXPECTED_QUEUE = 64
};

struct expectation {
    struct flow_reader *reader;
    size_t node;
    GError *failure;
    GArray *blocks;
    GByteArray *code_bytes;
    const uint32_t *word;
    const uint32_t *end;

    struct view_oracle view;
    struct cssim_context context;
    bool is_tracing;
    bool has_run;
    struct expected run;
    enum cssim_ending run_ending;

    struct expected queue[EXPECTED_QUEUE];
    size_t first;
    size_t count;

    /* The code as the queued instructions found it. */
    struct code_image *code;
    bool code_is_new;
    bool code_is_ambiguous; /* the queue holds two versions of some address */
    /* The first version of all the code that the flow has named so far. */
    struct code_image *first_code;

    uint64_t position;
    uint64_t instructions;
    uint64_t filtered;
};

struct expectation *expectation_new(GBytes *events, size_t node, bool is_ete, GError **error);
void expectation_free(struct expectation *expectation);
DEFINE_AUTO(expectation)

/* Reads on until `count` items are queued, or the flow ends or fails. */
void expectation_prepare(struct expectation *expectation, size_t count);

/* Takes the next item. False at the end of the flow. */
bool expectation_next(struct expectation *expectation, struct expected *item);

struct skipped {
    uint64_t instructions;
    uint64_t items;
    struct expected first;
};

/*
 * Passes over all that comes before a position. Instructions that were still waiting for their
 * branch are skipped too if `is_loss` is set, and count as filtered otherwise.
 */
struct skipped expectation_skip(struct expectation *expectation, uint64_t position, bool is_loss);

/* The trace unit has begun afresh, and traces only from the next instruction that it views. */
void expectation_restart(struct expectation *expectation);

static inline uint64_t expected_instructions(const struct expected *item)
{
    return item->is_exception ? 0 : (item->end - item->start) / CSSIM_A64_INSTRUCTION_BYTES;
}

#endif
