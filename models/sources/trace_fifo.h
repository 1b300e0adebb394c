/*
 * A trace unit's FIFO and its ATB output. Whole beats leave as soon as they can; a part of one
 * leaves only when pushed by a flush or by disabling.
 *
 * The bytes lie in a row, far longer than the FIFO, so that packets are written with plain stores
 * and a burst is handed on where it lies. The beat on offer is no longer part of the level.
 */
#ifndef CSSIM_TRACE_FIFO_H
#define CSSIM_TRACE_FIFO_H

#include "core/atb.h"

enum {
    /* More than one word of the flow can write. */
    FIFO_SLACK = 256,
    /* The bytes that one burst can hold beyond a full FIFO. */
    FIFO_BURST_BYTES = 32 << 10,
};

struct trace_fifo {
    uint8_t *bytes;
    int32_t *lag;     /* for each beat of a burst */
    size_t last_tail; /* a word of the flow may begin while `tail` is below this */
    size_t head;
    size_t tail;
    size_t offered;
    uint64_t sent;
    uint64_t push_until; /* counted as `sent` is */
    uint8_t id;
    /* An ATB trigger follows the bytes that were there before it. */
    bool has_trigger;
    bool offers_trigger;
    uint64_t trigger_at;
    uint64_t triggers_sent;
};

size_t cssim_fifo_storage_size(size_t fifo_size);
void cssim_fifo_init(struct trace_fifo *fifo, void *storage, size_t fifo_size);

/* Moves the contents to the start of the row. */
void cssim_fifo_rewind(struct trace_fifo *fifo);

void cssim_fifo_tick(struct trace_fifo *fifo, const struct atb_wire *wire);

/* Returns true if it needs a tick to put a beat on offer. */
bool cssim_fifo_drive(const struct trace_fifo *fifo, struct atb_wire *wire);

/* Commits a burst that lies at the start of the row. */
void cssim_fifo_send_burst(struct trace_fifo *fifo, struct atb_wire *wire, struct atb_burst *burst);

static inline size_t fifo_level(const struct trace_fifo *fifo)
{
    return fifo->tail - fifo->head - fifo->offered;
}

/* All the bytes that have ever gone in. */
static inline uint64_t fifo_written(const struct trace_fifo *fifo)
{
    return fifo->sent + (fifo->tail - fifo->head);
}

static inline void fifo_push_out(struct trace_fifo *fifo)
{
    fifo->push_until = fifo_written(fifo);
}

static inline bool fifo_is_pushing(const struct trace_fifo *fifo)
{
    return fifo->sent < fifo->push_until || fifo->has_trigger;
}

/* One that still waits stands for this one too. */
static inline void fifo_add_trigger(struct trace_fifo *fifo)
{
    fifo->trigger_at = fifo->has_trigger ? fifo->trigger_at : fifo_written(fifo);
    fifo->has_trigger = true;
}

/* Where to write the packets of one word of the flow. */
static inline uint8_t *fifo_reserve(struct trace_fifo *fifo)
{
    if (fifo->tail >= fifo->last_tail) {
        cssim_fifo_rewind(fifo);
    }
    return fifo->bytes + fifo->tail;
}

#endif
