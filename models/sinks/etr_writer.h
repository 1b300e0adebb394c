/*
 * The ETR's write buffer. It gathers frames into AXI bursts, which stay inside a 4 KiB page. A
 * burst holds its room in the FIFO, and the write pointer does not pass it, until its response.
 * The next scatter-gather entry is read while the current page fills.
 *
 * A TPIU has one too, whose bursts are single frames with frame syncs between them.
 */
#ifndef CSSIM_ETR_WRITER_H
#define CSSIM_ETR_WRITER_H

#include "core/memory_port.h"
#include "sinks/formatter.h"
#include "sinks/trace_buffer.h"

enum {
    ETR_MOST_OUTSTANDING = 32,
    ETR_LONGEST_BURST = 16 * 32,
    FRAME_SYNC_BYTES = 4,
};

struct etr_burst {
    uint64_t response_at;
    struct buffer_cursor after;
    uint32_t size;
    bool wrapped;
};

struct etr_writer {
    struct memory_port port;
    uint32_t fifo_size;
    uint32_t most_outstanding;
    uint32_t burst_size;
    uint32_t sync_period; /* in frames; 0 unless it is a TPIU's */
    uint32_t frames_to_sync;

    struct buffer_cursor cursor; /* where the next burst goes */
    uint64_t page_ready_at;
    uint64_t page_started_at;
    uint32_t staged;
    uint32_t in_flight;
    uint32_t first;
    uint32_t outstanding;
    bool has_failed;
    bool is_refused; /* by an injected fault, each write fails */

    uint64_t bursts;
    uint64_t bytes_failed;
    uint32_t peak_level;

    struct etr_burst queue[ETR_MOST_OUTSTANDING];
    uint8_t stage[ETR_LONGEST_BURST + 4 * FRAME_BYTES];
};

void cssim_etr_start(struct etr_writer *writer, const struct trace_buffer *buffer,
                     struct cursor_move first_page, uint32_t burst_size, uint64_t now);

/* Takes in the responses that have come by cycle `now`. Returns how many wrapped the buffer. */
unsigned cssim_etr_retire(struct etr_writer *writer, struct trace_buffer *buffer, uint64_t now);

/*
 * Sends the bursts that are full, as far as the port allows, and with `all` a short one too.
 * A trial writes nothing to memory.
 */
void cssim_etr_issue(struct etr_writer *writer, const struct trace_buffer *buffer, uint64_t now,
                     bool all, bool trial);

/* The size at which the next burst is full. */
static inline uint32_t etr_next_burst_size(const struct etr_writer *writer)
{
    uint64_t address = writer->cursor.address;
    uint64_t room = min_u64(writer->cursor.page_end - address, PAGE_BYTES - address % PAGE_BYTES);
    return (uint32_t)min_u64(writer->burst_size, room);
}

static inline uint32_t etr_level(const struct etr_writer *writer)
{
    return writer->staged + writer->in_flight;
}

/* Whether `size` more bytes fit, with no full burst waiting for the port. */
static inline bool etr_has_room(const struct etr_writer *writer, size_t size)
{
    return writer->staged < etr_next_burst_size(writer) &&
           etr_level(writer) + size <= writer->fifo_size;
}

static inline uint64_t etr_next_response(const struct etr_writer *writer)
{
    return writer->outstanding ? writer->queue[writer->first].response_at : NEVER;
}

#endif
