/*
 * What the four trace units share: a CPU's flow going in, a FIFO and an ATB port going out,
 * stalling, overflow and the pace of syncs. A unit's struct starts with a struct trace_unit.
 *
 * Chosen: the packets of one word of the flow enter the FIFO together.
 */
#ifndef CSSIM_TRACE_UNIT_H
#define CSSIM_TRACE_UNIT_H

#include "sources/chunk.h"
#include "sources/trace_fifo.h"

enum {
    UNIT_FIFO_SIZE = 0, /* the first setting of each kind */
    UNIT_PENDING_MARKS = 16,
    UNIT_INPUTS = 4,
    UNIT_COUNTERS = 11,
};

#define UNIT_FIFO_SETTING              \
    [UNIT_FIFO_SIZE] = {               \
        "fifo-size", CSSIM_UNIT_BYTES, \
        256,         16,               \
        1 << 20,     .meaning = "FIFO between the packet generator and the trace bus"}

/* With the protocol's own state, all that running the flow changes. */
struct unit_state {
    struct cpu cpu;
    struct trace_fifo fifo;
    bool overflowed;   /* packets are dropped until the FIFO has drained */
    uint64_t sync_due; /* in bytes written */
    struct cssim_mark marks[UNIT_PENDING_MARKS];
    size_t mark_count;
    size_t peak_level;
    uint64_t bytes_lost;
    unsigned outputs; /* trigger outputs to pulse at the end of this cycle; a burst ends there */
};

enum unit_flush {
    UNIT_FLUSH_NONE,
    UNIT_FLUSH_PUSHING,
    UNIT_FLUSH_DONE,
};

/* A chunk that was encoded ahead of time. See trace_unit_lead.c. */
struct lead {
    size_t words; /* 0 for none */
    size_t first_tail;
    size_t end_beat;
    uint64_t from;       /* the FIFO's `lag` has the cycle of each beat, counted from here */
    uint64_t last_cycle; /* in which its last word begins */
};

struct trace_unit {
    struct node node;
    const struct protocol *protocol;
    struct unit_state state;

    /* From the registers. */
    bool active;
    bool stalls;
    size_t stall_level;       /* the CPU waits while the FIFO holds more */
    uint64_t sync_period;     /* in bytes; 0 for none */
    bool must_step;           /* it does something that a burst cannot carry */
    unsigned trigger_outputs; /* the outputs that also put a trigger on the ATB */

    unsigned inputs; /* external inputs that were pulsed since the last tick */
    enum unit_flush flush;
    uint64_t flush_until;
    uint64_t stream_window;
    struct lead lead;
    size_t lead_words;
    uint64_t overflows;
    uint64_t syncs;
    uint64_t bytes_reported;
};

/* The packets of one word, as they are written. */
struct writer {
    struct trace_unit *unit;
    uint8_t *start;
    uint8_t *out;
    uint64_t now;
    size_t level;
};

/* The cycles that a burst may cover. See trace_unit_stream.c. */
struct window {
    uint64_t from;
    uint64_t until;
    uint64_t end_tick; /* words that begin at or after this are outside */
    int64_t lag;
    uint64_t last_begun; /* the bus cycle of the last word */
    size_t chunk_words;
    size_t careful_words; /* to run one at a time before the next chunk */
    bool is_for_lead;
};

/* A chunk has at most this many words, and none begins at or past the tick or the FIFO's tail. */
struct chunk_limits {
    size_t words;
    uint64_t end_tick;
    size_t end_tail;
};

struct protocol {
    /* Its state, and room for a copy, so that a burst that is refused can be taken back. */
    size_t state_offset;
    size_t spare_offset;
    size_t state_size;
    /* Failed conditions and accesses pass with their block, and so cannot change its timing. */
    bool ignores_details;

    /* These are called only while the unit is active. The CPU has yet to move past the word. */
    void (*restart)(struct writer *writer);
    void (*trace_block)(struct writer *writer, const struct cssim_block *block);
    void (*trace_event)(struct writer *writer, const struct cssim_event *event);
    /* The atoms that wait for a packet, in a form of its own. */
    unsigned (*held_atoms)(const struct trace_unit *unit);
    /* Puts out atoms that were held before the word that overflows, and marks the overflow. */
    void (*overflow)(struct writer *writer, unsigned held_atoms, uint64_t position);
    /* Puts out all that it holds back. */
    void (*flush)(struct writer *writer);
    /* The next three are optional. This one takes the place of `flush` when the unit stops. */
    void (*finish)(struct writer *writer);
    /* Acts between words: on the `inputs` of cssim_unit_signal, or at the bus cycle `deadline`. */
    void (*attend)(struct writer *writer, unsigned inputs);
    uint64_t (*deadline)(const struct trace_unit *unit);

    /* Runs the words that need no care, if there are any, with the two functions below. */
    void (*run_quickly)(struct trace_unit *unit, struct window *window, bool last_was_silent);
    /* Encodes from its state into a draft, and makes the draft its state. */
    void (*encode_chunk)(struct trace_unit *unit, struct chunk *chunk);
    void (*keep_chunk)(struct trace_unit *unit);
};

static inline size_t unit_fifo_size(const struct trace_unit *unit)
{
    return unit->node.config.settings[UNIT_FIFO_SIZE];
}

/* True while all that it does is to turn words into whole beats. */
static inline bool unit_can_run_ahead(const struct trace_unit *unit)
{
    const struct trace_fifo *fifo = &unit->state.fifo;

    return !unit->must_step && unit->flush == UNIT_FLUSH_NONE && !fifo_is_pushing(fifo) &&
           fifo->offered % ATB_BYTES == 0 && !unit->inputs && !unit->state.outputs;
}

/* Call after the CPU has moved past a block. */
static inline void unit_skip_details(const struct trace_unit *unit, struct cpu *cpu)
{
    if (cpu_is_at_detail(cpu) && unit->protocol->ignores_details) {
        cssim_cpu_skip_details(cpu);
    }
}

/* trace_unit.c */
extern const char *const cssim_unit_counters[UNIT_COUNTERS];
extern const struct source_type cssim_unit_source;
size_t cssim_unit_storage_size(const struct cssim_node_config *config);
void cssim_unit_init(struct trace_unit *unit, const struct protocol *protocol);
/* Call after running words. True if they were the last, and the observer has added more. */
bool cssim_unit_extend_flow(struct trace_unit *unit);
bool cssim_unit_is_idle(const struct node *node);
void cssim_unit_tick(struct node *node, uint64_t now);
uint64_t cssim_unit_drive(struct node *node, uint64_t now);
void cssim_unit_signal(struct node *node, enum cssim_signal signal);
uint64_t cssim_unit_counter(const struct node *node, size_t index);

#define TRACE_UNIT_INFO .outputs = 1, .belongs_to_cpu = true, KIND_COUNTERS(cssim_unit_counters)
#define TRACE_UNIT_BEHAVIOUR                                                           \
    .source = &cssim_unit_source, .storage_size = cssim_unit_storage_size,             \
    .is_idle = cssim_unit_is_idle, .tick = cssim_unit_tick, .drive = cssim_unit_drive, \
    .counter = cssim_unit_counter

/* trace_unit_writer.c */
/* Makes the unit active, with a sync; or idle, with a flush. */
void cssim_unit_start(struct trace_unit *unit, uint8_t trace_id);
void cssim_unit_stop(struct trace_unit *unit);
/* Puts out what the protocol holds, and pushes the FIFO's contents out. */
void cssim_unit_flush(struct trace_unit *unit);
/* Lets the protocol act on the unit's `inputs` and on its deadline. */
void cssim_unit_attend(struct trace_unit *unit);
/* Begins the next word of the flow, in bus cycle `now`, with `level` bytes in the FIFO. */
void cssim_unit_run_word(struct trace_unit *unit, uint64_t now, size_t level);
/* Tells the observer of the marks and bytes since the last call. */
void cssim_unit_report(struct trace_unit *unit);

void cssim_writer_mark(const struct writer *writer, enum cssim_mark_type type, uint64_t position);
/* Call just before an A-sync packet. */
void cssim_writer_begin_sync(const struct writer *writer, enum cssim_mark_type type);
bool cssim_writer_wants_sync(const struct writer *writer);

/* Sync and timestamp packets wait for a quiet moment, as they do in Cortex-A76. */
static inline bool writer_is_quiet(const struct writer *writer)
{
    return writer->level <= unit_fifo_size(writer->unit) / 4;
}

/* trace_unit_stream.c */
uint64_t cssim_unit_stream(struct node *node, uint64_t now, uint64_t until);
/* Passes over blocks that lie from `low` to `last`, and make no trace. */
void cssim_unit_run_untraced(struct trace_unit *unit, struct window *window, uint64_t low,
                             uint64_t last);
/* Runs chunks up to a tick, of words that each add at most `word_bytes`. */
void cssim_unit_run_chunks(struct trace_unit *unit, struct window *window, uint64_t end_tick,
                           size_t word_bytes);
/* False if the chunk has no words. The unit's state changes only once it is kept. */
bool cssim_unit_encode_chunk(struct trace_unit *unit, struct chunk_limits limits,
                             struct chunk *chunk);
void cssim_unit_keep_chunk(struct trace_unit *unit, const struct chunk *chunk);

/* trace_unit_lead.c */
/* Call just after the words of a cycle have begun. The protocol may then begin a lead. */
void cssim_unit_try_lead(struct trace_unit *unit, uint64_t now);
void cssim_unit_begin_lead(struct trace_unit *unit, uint64_t now, struct chunk_limits limits);
/* In place of beginning a cycle's words. False if the lead has ended, and some may be left. */
bool cssim_unit_follow_lead(struct trace_unit *unit, uint64_t now);
uint64_t cssim_unit_lead_wake(const struct trace_unit *unit);
/* Makes the state that after the words which begin before the cycle `until`. */
void cssim_unit_end_lead(struct node *node, uint64_t until);

#endif
