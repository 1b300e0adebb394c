/* Decodes one source's trace, and compares it with the flow. */
#ifndef CSSIM_COMPARISON_H
#define CSSIM_COMPARISON_H

#include "verify/decoder.h"
#include "verify/expectation.h"
#include "verify/locator.h"

struct stm_tally {
    uint64_t compared;
    uint64_t dropped;
    uint64_t ignored; /* writes, to a place that was off or reserved */
    uint64_t lost;    /* in a buffer that wrapped, or outside the pieces */
};

struct tally {
    uint64_t run;
    uint64_t compared;
    uint64_t filtered;
    uint64_t lost;
    uint64_t exceptions;
    uint64_t accesses; /* in data trace */
    struct stm_tally messages;
};

#define NO_SEAM UINT64_MAX

/* A comparison as it stands at a sync, or at the end. */
struct seam {
    bool was_reached;
    uint64_t state[6];
    struct tally tally;
    uint64_t overflows;
    uint64_t triggers;
};

/* Some of a source's trace. All but `start` are the offsets of syncs in what the source wrote. */
struct part {
    uint64_t start; /* in the buffer */
    uint64_t first_sync;
    uint64_t from;
    uint64_t until;
    /* The comparison fills these in, at `from` and at `until`. */
    struct seam first;
    struct seam last;
};

struct comparison_input {
    const struct trace_source *source;
    struct expectation *expectation;
    GBytes *events; /* the flow that it reads */
    GBytes *buffer;
    const GArray *pieces; /* struct piece: the parts of a raw buffer to decode; NULL for all */
    GBytes *marks;
    GBytes *symbols;
    /* What the run's counters say. */
    bool sink_wrapped;
    uint64_t bytes_written;
    uint64_t overflows;
    /* Sees each packet, unless it is NULL. */
    void (*watch_packet)(void *watcher, const struct decoder_packet *packet);
    void *watcher;
    struct part *part; /* NULL for the whole */
};

/*
 * Adds to `tally`, and sets `difference` to the first one, or to NULL. Returns false if it cannot
 * judge.
 */
bool compare_source(const struct comparison_input *input, struct tally *tally, char **difference,
                    GError **error);

/* The same in steps. The input and the tally must outlast it. */
struct comparison;

struct comparison *comparison_new(const struct comparison_input *input, struct tally *tally,
                                  GError **error);
void comparison_free(struct comparison *comparison);
DEFINE_AUTO(comparison)

/* Moves on, without comparing, to the first sync of a part. */
void comparison_pass(struct comparison *c, uint64_t source_offset);
/* Once only. */
bool comparison_run(struct comparison *c, char **difference, GError **error);

#endif
