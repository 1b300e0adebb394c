/*
 * The Trace Buffer Unit (TRBE) of Armv9. Enabled, it writes its ETE's bytes to memory. Disabled, it
 * passes them on to the trace bus, if it has a link there.
 *
 * Left out: external mode, and the attributes in TRBMAR_EL1, which are only stored.
 *
 * Chosen: it takes a beat in every cycle, and memory sees it at once. Any byte is a legal pointer.
 * Memory with a timing of its own holds it back for that long at the end of each 64-byte line.
 * A pointer outside the buffer stops collection with the implementation-defined class.
 */
#ifndef CSSIM_TRBE_H
#define CSSIM_TRBE_H

#include "core/inlet.h"
#include "core/node.h"

enum {
    TRBE_LATENCY = 1,
    TRBE_DEPTH = 2,
};

struct trbe {
    struct node node;
    struct inlet inlet;
    struct inlet_entry entries[TRBE_DEPTH];
    bool flush_is_for_output;
    bool flush_is_for_stop;
    bool wants_stop; /* a trigger event has come, and collection stops after a flush */

    /* The page that it last wrote to. A register write drops it. */
    bool has_page;
    uint64_t page;
    uint64_t physical_page;

    uint64_t store_cycle; /* of the bytes being stored, which in a burst is ahead of the present */
    uint64_t ready_at;    /* when memory has taken the last line */
    uint32_t spilt_bytes; /* that an erratum has let through since the buffer filled */
    bool interrupt;
    uint64_t bytes_stored;
    uint64_t bytes_dropped;
    uint64_t wraps;
    uint64_t interrupts;
    uint64_t faults;
    uint64_t triggers; /* taken from the bus, and not stored */
};

/* trbe_buffer.c */
extern const struct register_table cssim_trbe_registers;
void cssim_trbe_reset(struct trbe *trbe, uint64_t alignment);
bool cssim_trbe_is_enabled(const struct trbe *trbe);
/* `burst` is the one that the bytes come in, or NULL. */
void cssim_trbe_store(struct trbe *trbe, const uint8_t *data, size_t size,
                      const struct atb_burst *burst);
void cssim_trbe_detect_trigger(struct trbe *trbe);
void cssim_trbe_stop_for_trigger(struct trbe *trbe);
/* The bytes that it can surely store with no delay from memory. */
uint64_t cssim_trbe_room_without_delay(const struct trbe *trbe);
/* See cssim_platform_peek_sink. Returns whether it has wrapped. */
bool cssim_trbe_peek(const struct node *node,
                     void (*take)(void *context, const uint8_t *data, size_t size), void *context);
/* See cssim_platform_room. Faults cannot be foreseen. */
uint64_t cssim_trbe_room(const struct node *node);

#endif
