/*
 * A TMC's buffer as its pointers see it: its own RAM, a flat range of system memory, or the pages
 * of a scatter-gather table.
 */
#ifndef CSSIM_TRACE_BUFFER_H
#define CSSIM_TRACE_BUFFER_H

#include "cssim/platform.h"

enum {
    PAGE_BYTES = 4096
};

struct buffer_cursor {
    uint64_t address;
    uint64_t page_end;   /* of the flat buffer, or of the scatter-gather page */
    uint64_t next_entry; /* the table entry for the page after; 0 on the last page */
};

struct cursor_move {
    bool wrapped;
    bool failed; /* the table could not be read, or is no table */
    unsigned table_reads;
    uint64_t table_delay; /* that memory added to them */
};

struct trace_buffer {
    struct cssim_memory memory;
    uint64_t base;
    uint64_t size; /* with scatter-gather, UINT64_MAX until the first wrap shows it */
    bool scatter_gather;

    struct buffer_cursor write;
    struct buffer_cursor read;
    uint64_t level; /* bytes written and not yet read */
    bool has_wrapped;
};

/* Empties the buffer and puts both pointers at its start. */
struct cursor_move cssim_buffer_restart(struct trace_buffer *buffer);

/* Moves a cursor on by at most the rest of its page. */
struct cursor_move cssim_buffer_move(const struct trace_buffer *buffer,
                                     struct buffer_cursor *cursor, uint64_t size);

/* Accounts for `size` bytes that have arrived, and have brought the write pointer to `after`. */
void cssim_buffer_note_written(struct trace_buffer *buffer, uint64_t size,
                               const struct buffer_cursor *after, bool wrapped);

/* Writes at once, as to the TMC's own RAM. Returns how many times the write pointer wrapped. */
unsigned cssim_buffer_write(struct trace_buffer *buffer, const uint8_t *data, size_t size);

/* Reads a word at the read pointer. Returns false for a bus error. */
bool cssim_buffer_read_word(struct trace_buffer *buffer, uint32_t *word);

/* Puts a cursor at an address that software gave. One outside a flat buffer wraps into it. */
void cssim_buffer_point(const struct trace_buffer *buffer, struct buffer_cursor *cursor,
                        uint64_t address);

#endif
