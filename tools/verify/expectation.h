/* What a decoder should give for one CPU, worked out from the flow alone. */
#ifndef CSSIM_EXPECTATION_H
#define CSSIM_EXPECTATION_H

#include "formats/flow_file.h"
#include "formats/snapshot.h"
#include "verify/view_oracle.h"

/* Instructions that a decoder gives as one range, or else an exception. */
struct expected {
    uint64_t start;
    uint64_t end; /* for an exception, its return address without bit 0, if the trace has that */
    uint64_t instructions;
    uint64_t position; /* instructions and exceptions before it */
    struct traced_context context;
    uint16_t exception; /* as the protocol numbers it */
    bool is_exception;
    bool is_aarch32;
    bool is_taken; /* its last instruction passed its condition */

    /* For an ETMv4, where one element can stand for several ranges. */
    bool may_be_in_q;
    bool joins_next;
    uint64_t target; /* where the CPU went next */
};

enum {
    /* Twice the ranges that an ETE can leave uncommitted. */
    EXPECTED_QUEUE = 8192
};

struct known_block {
    struct cssim_block block;
    guint code_offset;
    uint64_t code_version; /* the last that is known to hold it */
};

/*
 * The usual case, which needs no rules: no run waits, and each block that ends in a branch is one
 * range, if it lies from `first` up to `end`.
 */
struct plain_stretch {
    bool holds; /* the rules set this at the end of a range, and any step clears it */
    uint64_t first;
    uint64_t end;
};

struct expectation;

/* What a protocol makes of the flow. Its own struct starts with a struct expectation. */
struct expectation_rules {
    size_t size;
    void (*init)(struct expectation *expectation, const struct trace_source *source);
    void (*clear)(struct expectation *expectation); /* may be NULL */
    void (*take_write)(struct expectation *expectation, uint32_t offset, uint32_t value);
    /* Calls expectation_take_blocks. */
    void (*take_blocks)(struct expectation *expectation, size_t count, uint64_t position);
    /*
     * False if it has only ended what came before, and wants the word again. That way no block's
     * code is applied too early.
     */
    bool (*take_event)(struct expectation *expectation, const struct cssim_event *event);
    /* False if what it makes of a block cannot depend on blocks long before. */
    bool (*remembers_blocks)(const struct expectation *expectation);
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
    struct traced_context traced_context;
    struct plain_stretch plain;
    bool is_tracing;
    bool has_run; /* instructions that wait for their branch */

    struct expected queue[EXPECTED_QUEUE];
    size_t first;
    size_t count;
    uint64_t taken; /* the items that have left it */

    /* The code as the queued instructions found it. */
    struct code_image *code;
    bool code_is_new;
    uint64_t code_version; /* from 1; it moves on when code is replaced */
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

static inline bool expectation_falls_short(const struct expectation *e, size_t count,
                                           uint64_t position)
{
    return e->count < count && e->position < position;
}

/* Reads on until `count` items are queued or a position is reached, if it can. */
void expectation_read(struct expectation *expectation, size_t count, uint64_t position);

static inline void expectation_prepare(struct expectation *expectation, size_t count)
{
    if (expectation->count < count) {
        expectation_read(expectation, count, UINT64_MAX);
    }
}

/* Reads a little further. False at the end of the flow, or if the queue is full. */
bool expectation_step(struct expectation *expectation);

/* An item by its number, which is `taken` for the next. NULL if there is none. */
static inline struct expected *expectation_look_at(struct expectation *e, uint64_t number)
{
    const uint64_t index = number - e->taken;

    expectation_prepare(e, index + 1);
    return index < e->count ? &e->queue[(e->first + index) % EXPECTED_QUEUE] : NULL;
}

/* The instructions that wait for their branch are put together at the end of the queue. */
static inline struct expected *expectation_run(struct expectation *e)
{
    return &e->queue[(e->first + e->count) % EXPECTED_QUEUE];
}

/* Takes the next item, which lasts until more is read. NULL at the end of the flow. */
static inline const struct expected *expectation_next(struct expectation *e)
{
    const struct expected *item = expectation_look_at(e, e->taken);

    if (item) {
        e->count--;
        e->taken++;
        e->first = (e->first + 1) % EXPECTED_QUEUE;
    }
    return item;
}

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

/*
 * A quicker way to a position, for one who has no use for what comes before it. Afterwards only the
 * growth of `taken`, `instructions` and `filtered` has a meaning.
 */
void expectation_leap(struct expectation *expectation, uint64_t position);

/* Trace goes on only from the next instruction that is viewed. Those that wait are filtered. */
void expectation_drop_run(struct expectation *expectation);

static inline bool mark_is_view(const struct flow_mark *mark)
{
    return mark->type == CSSIM_MARK_VIEW_OFF || mark->type == CSSIM_MARK_VIEW_ON;
}

/* For the rules. */

/* While there is no run: the place for one, or for another item. Raising `count` queues it. */
static inline struct expected *expectation_open(struct expectation *e)
{
    /* Going back to the start keeps the queue in the cache. */
    e->first = e->count > 0 ? e->first : 0;
    return expectation_run(e);
}

void expectation_add_code(struct expectation *expectation, struct known_block *known);

static inline void expectation_apply_code(struct expectation *e, struct known_block *known)
{
    if (known->code_version != e->code_version) {
        expectation_add_code(e, known);
    }
}

static inline struct known_block *expectation_block(const struct expectation *e, uint32_t word)
{
    return &g_array_index(e->blocks, struct known_block, word);
}

static inline bool expectation_is_at_block(const struct expectation *e)
{
    return e->word<e->end && * e->word> 0 && *e->word < e->blocks->len;
}

/*
 * Offers the next word, which is a block, and then more blocks. `take_block` returns as
 * `take_event` does. This is inline so that each protocol has a loop without calls.
 */
static inline void expectation_take_blocks(struct expectation *e, size_t count, uint64_t position,
                                           bool (*take_block)(struct expectation *e, uint32_t word))
{
    do {
        e->word += take_block(e, *e->word);
    } while (expectation_falls_short(e, count, position) && expectation_is_at_block(e) &&
             !e->plain.holds);
}

#endif
