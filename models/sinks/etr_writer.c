#include "sinks/etr_writer.h"

#include <string.h>

void cssim_etr_start(struct etr_writer *writer, const struct trace_buffer *buffer,
                     struct cursor_move first_page, uint32_t burst_size, uint64_t now)
{
    writer->burst_size = (uint32_t)min_u64(burst_size, writer->fifo_size / 2);
    writer->cursor = buffer->write;
    writer->page_ready_at =
        memory_port_read(&writer->port, now, first_page.table_reads, first_page.table_delay);
    writer->staged = 0;
    writer->has_failed = first_page.failed;
}

unsigned cssim_etr_retire(struct etr_writer *writer, struct trace_buffer *buffer, uint64_t now)
{
    unsigned wraps = 0;

    while (etr_next_response(writer) <= now) {
        const struct etr_burst *burst = &writer->queue[writer->first];
        cssim_buffer_note_written(buffer, burst->size, &burst->after, burst->wrapped);
        wraps += burst->wrapped;
        writer->in_flight -= burst->size;
        writer->first = (writer->first + 1) % ETR_MOST_OUTSTANDING;
        writer->outstanding--;
    }
    return wraps;
}

static bool write_memory(const struct etr_writer *writer, const struct trace_buffer *buffer,
                         uint32_t size)
{
    const struct cssim_memory *memory = &buffer->memory;
    return memory->write && !writer->is_refused &&
           memory->write(memory->context, writer->cursor.address, writer->stage, size);
}

/* A trace port sends syncs all the while that it is idle, and a frame waits for the last to end. */
static void sync_frame(struct etr_writer *writer, const struct trace_buffer *buffer, uint64_t now,
                       bool trial)
{
    static const uint8_t sync[FRAME_SYNC_BYTES] = {0xFF, 0xFF, 0xFF, 0x7F};
    struct memory_port *port = &writer->port;
    uint64_t ready = clock_ceiling(port->from_bus, now + 1);
    uint64_t gap = ready - min_u64(ready, port->channel_free_at);

    if (gap > 0 || writer->frames_to_sync == 0) {
        port->channel_free_at += max_u64(divide_up(gap, sizeof(sync)), 1) * sizeof(sync);
        writer->frames_to_sync = writer->sync_period;
        if (!trial) {
            buffer->memory.write(buffer->memory.context, 0, sync, sizeof(sync));
        }
    }
    writer->frames_to_sync--;
}

static void send(struct etr_writer *writer, const struct trace_buffer *buffer, uint64_t now,
                 uint32_t size, uint64_t delay)
{
    uint64_t ready = max_u64(now + 1, writer->page_ready_at);
    bool starts_page = writer->cursor.address % PAGE_BYTES == 0;

    if (starts_page) {
        writer->page_started_at = ready;
    }
    struct cursor_move move = cssim_buffer_move(buffer, &writer->cursor, size);
    writer->queue[(writer->first + writer->outstanding++) % ETR_MOST_OUTSTANDING] =
        (struct etr_burst){memory_port_write(&writer->port, ready, size, delay), writer->cursor,
                           size, move.wrapped};
    if (move.table_reads) {
        writer->page_ready_at = memory_port_read(&writer->port, writer->page_started_at,
                                                 move.table_reads, move.table_delay);
    }
    writer->has_failed = move.failed;
    writer->in_flight += size;
    writer->bursts++;
}

void cssim_etr_issue(struct etr_writer *writer, const struct trace_buffer *buffer, uint64_t now,
                     bool all, bool trial)
{
    while (writer->staged > 0 && !writer->has_failed) {
        uint32_t size = etr_next_burst_size(writer);
        if (writer->staged < size && !all) {
            return;
        }
        writer->peak_level = (uint32_t)max_u64(writer->peak_level, etr_level(writer));
        if (writer->outstanding == writer->most_outstanding) {
            return;
        }
        size = (uint32_t)min_u64(size, writer->staged);
        /* A trial leaves a burst waiting if it cannot tell its timing, so that it is stepped. */
        uint64_t delay = trial ? memory_forecast(&buffer->memory, writer->cursor.address, size) : 0;
        if (delay == NEVER) {
            return;
        }
        if (UNLIKELY(writer->sync_period > 0)) {
            sync_frame(writer, buffer, now, trial);
        }
        if (!trial && !write_memory(writer, buffer, size)) {
            writer->has_failed = true;
            break;
        }
        send(writer, buffer, now, size, trial ? delay : memory_delay(&buffer->memory));
        writer->staged -= size;
        if (!trial && writer->staged > 0) {
            memmove(writer->stage, writer->stage + size, writer->staged);
        }
    }
    /* After an error it makes no more accesses, and drops what it is given. */
    writer->bytes_failed += writer->staged;
    writer->staged = 0;
}
