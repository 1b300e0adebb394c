/* A sink with its buffer, through the driver. */
#ifndef CSSIM_SINK_H
#define CSSIM_SINK_H

#include "machine/machine.h"
#include "machine/ram.h"

struct sink_plan {
    size_t node;
    bool is_software_fifo; /* a legacy ETB has none, and is stopped for each reading */
    bool wraps;            /* the buffer is read only at the end */
    uint64_t buffer_size;  /* in memory, or of the on-chip RAM */
};

/* `wrap_size` is 0 without -m. */
bool sink_plan_make(const struct description *description, size_t node, bool was_named,
                    uint64_t wrap_size, bool software_fifo, struct sink_plan *plan, GError **error);

struct sink {
    struct sink_plan plan;
    enum cssim_kind kind;
    struct cssim_fw_device device;
    struct ram *ram;
    struct machine *machine;
    int catu;                          /* or -1 */
    GByteArray *port;                  /* of a TPIU: what its probe saw, up to the last reading */
    struct cssim_fw_etr_buffer buffer; /* a TRBE's too */
    uint64_t *pages;
    uint64_t read_offset;
};

bool sink_enable(struct sink *sink, const struct sink_plan *plan, struct machine *machine,
                 struct ram *ram, GError **error);

/* A flush is begun and then polled, so that the caller can empty the buffer in the meantime. */
void sink_begin_flush(struct sink *sink, bool then_stop);
bool sink_has_flushed(struct sink *sink);

/* The most words of flow that may run before `sink_needs_reading` is asked; 0 for any number. */
size_t sink_longest_run(const struct sink *sink);
bool sink_needs_reading(struct sink *sink);

/* Hands over what has not been read yet, oldest first. False if that is more than it stored. */
bool sink_read(struct sink *sink, void (*take)(void *context, const uint8_t *bytes, uint64_t size),
               void *context);

/* False if it could not write to its memory. */
bool sink_disable(struct sink *sink);
void sink_clear(struct sink *sink);

#endif
