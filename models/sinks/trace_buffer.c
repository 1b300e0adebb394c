#include "sinks/trace_buffer.h"

#include "core/memory_port.h"

enum {
    ENTRY_LAST_PAGE = 1,
    ENTRY_PAGE = 2,
    ENTRY_LINK = 3,
    /* More links in a row than this are taken for a loop. */
    MOST_TABLE_READS = 8,
};

static bool read_memory(const struct trace_buffer *buffer, uint64_t address, uint32_t *word)
{
    const struct cssim_memory *memory = &buffer->memory;
    return memory->read && memory->read(memory->context, address, word, sizeof(*word));
}

static struct cursor_move enter_page(const struct trace_buffer *buffer,
                                     struct buffer_cursor *cursor, uint64_t entry_address)
{
    struct cursor_move move = {0};
    uint32_t entry;

    while (move.table_reads++ < MOST_TABLE_READS && read_memory(buffer, entry_address, &entry)) {
        uint64_t target = (uint64_t)field(entry, 31, 4) * PAGE_BYTES;
        uint32_t type = field(entry, 1, 0);
        move.table_delay += memory_delay(&buffer->memory);
        if (type == ENTRY_PAGE || type == ENTRY_LAST_PAGE) {
            *cursor = (struct buffer_cursor){target, target + PAGE_BYTES,
                                             type == ENTRY_PAGE ? entry_address + 4 : 0};
            return move;
        }
        if (type != ENTRY_LINK) {
            break;
        }
        entry_address = target;
    }
    *cursor = (struct buffer_cursor){entry_address, entry_address + PAGE_BYTES, 0};
    move.failed = true;
    return move;
}

static struct cursor_move go_to_start(const struct trace_buffer *buffer,
                                      struct buffer_cursor *cursor)
{
    if (buffer->scatter_gather) {
        return enter_page(buffer, cursor, buffer->base);
    }
    *cursor = (struct buffer_cursor){buffer->base, buffer->base + buffer->size, 0};
    return (struct cursor_move){0};
}

struct cursor_move cssim_buffer_restart(struct trace_buffer *buffer)
{
    struct cursor_move move = go_to_start(buffer, &buffer->write);

    buffer->read = buffer->write;
    buffer->level = 0;
    buffer->has_wrapped = false;
    return move;
}

struct cursor_move cssim_buffer_move(const struct trace_buffer *buffer,
                                     struct buffer_cursor *cursor, uint64_t size)
{
    cursor->address += size;
    if (cursor->address < cursor->page_end) {
        return (struct cursor_move){0};
    }
    if (cursor->next_entry) {
        return enter_page(buffer, cursor, cursor->next_entry);
    }
    struct cursor_move move = go_to_start(buffer, cursor);
    move.wrapped = true;
    return move;
}

void cssim_buffer_note_written(struct trace_buffer *buffer, uint64_t size,
                               const struct buffer_cursor *after, bool wrapped)
{
    buffer->write = *after;
    buffer->level += size;
    if (wrapped && buffer->size == UINT64_MAX) {
        buffer->size = buffer->level;
    }
    buffer->has_wrapped |= wrapped;
    if (buffer->level >= buffer->size) {
        buffer->level = buffer->size;
        buffer->read = buffer->write;
    }
}

unsigned cssim_buffer_write(struct trace_buffer *buffer, const uint8_t *data, size_t size)
{
    const struct cssim_memory *memory = &buffer->memory;
    unsigned wraps = 0;

    while (size > 0) {
        struct buffer_cursor cursor = buffer->write;
        size_t part = min_u64(size, cursor.page_end - cursor.address);
        if (memory->write) {
            memory->write(memory->context, cursor.address, data, part);
        }
        bool wrapped = cssim_buffer_move(buffer, &cursor, part).wrapped;
        cssim_buffer_note_written(buffer, part, &cursor, wrapped);
        wraps += wrapped;
        data += part;
        size -= part;
    }
    return wraps;
}

bool cssim_buffer_read_word(struct trace_buffer *buffer, uint32_t *word)
{
    bool succeeded = read_memory(buffer, buffer->read.address, word);

    buffer->level -= min_u64(buffer->level, sizeof(*word));
    return !cssim_buffer_move(buffer, &buffer->read, sizeof(*word)).failed && succeeded;
}

void cssim_buffer_point(const struct trace_buffer *buffer, struct buffer_cursor *cursor,
                        uint64_t address)
{
    if (buffer->scatter_gather) {
        cursor->address = address;
        cursor->page_end = (address | (PAGE_BYTES - 1)) + 1;
    } else {
        cursor->address = buffer->base + (address - buffer->base) % buffer->size;
        cursor->page_end = buffer->base + buffer->size;
    }
}
