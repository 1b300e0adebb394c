/*
 * The elements of ETMv4 and ETE: what a trace says, with no packet format or grouping. The packer
 * here is the last stage of the trace units, so it gives the bytes that they would.
 */
#ifndef CSSIM_ELEMENTS_H
#define CSSIM_ELEMENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An address has bit 0 set for T32. */
enum cssim_element_type {
    CSSIM_ELEMENT_SYNC,
    CSSIM_ELEMENT_TRACE_INFO, /* value: the INFO field; count: speculation depth; cycles: threshold
                               */
    CSSIM_ELEMENT_TRACE_ON,
    CSSIM_ELEMENT_ATOM,           /* value: 1 for E */
    CSSIM_ELEMENT_ADDRESS,        /* value */
    CSSIM_ELEMENT_SOURCE_ADDRESS, /* value */
    CSSIM_ELEMENT_CONTEXT,        /* value: enum cssim_context_bits; the two IDs */
    CSSIM_ELEMENT_SAME_CONTEXT,
    CSSIM_ELEMENT_EXCEPTION, /* value: its number; flag: its address is also where it was taken */
    CSSIM_ELEMENT_EXCEPTION_RETURN,
    CSSIM_ELEMENT_TIMESTAMP, /* value; flag: it has `cycles` */
    CSSIM_ELEMENT_TIMESTAMP_MARKER,
    CSSIM_ELEMENT_CYCLE_COUNT, /* flag: `cycles` is known; count: commits, if counts carry them */
    CSSIM_ELEMENT_EVENT,       /* value: a bit for each of the four */
    CSSIM_ELEMENT_OVERFLOW,
    CSSIM_ELEMENT_DISCARD,
    CSSIM_ELEMENT_COMMIT, /* count */
    CSSIM_ELEMENT_CANCEL, /* count, which may be 0; flag: the atom before those was mispredicted */
    CSSIM_ELEMENT_Q,      /* flag: `count` is known */
    CSSIM_ELEMENT_TRANSACTION_START,
    CSSIM_ELEMENT_TRANSACTION_COMMIT,
};

/* With the exception level in bits 1:0. */
enum cssim_context_bits {
    CSSIM_CONTEXT_NSE = 1 << 3,
    CSSIM_CONTEXT_AARCH64 = 1 << 4,
    CSSIM_CONTEXT_NON_SECURE = 1 << 5,
    CSSIM_CONTEXT_HAS_VMID = 1 << 6,
    CSSIM_CONTEXT_HAS_CONTEXT_ID = 1 << 7,
};

struct cssim_element {
    enum cssim_element_type type;
    bool flag;
    uint64_t value;
    uint32_t count;
    uint32_t cycles;
    uint32_t context_id;
    uint32_t vmid;
};

enum {
    /* More than one element can add. */
    CSSIM_PACKER_ROOM = 64
};

struct cssim_packer;

/* For a unit with these ID registers. NULL if memory runs out. */
struct cssim_packer *cssim_packer_create(bool is_ete, uint32_t trcidr0, uint32_t trcidr2);
void cssim_packer_destroy(struct cssim_packer *packer);

/*
 * Writes the packets that an element completes to `out`, which has CSSIM_PACKER_ROOM bytes, and
 * returns their size. A NULL element ends the trace, and gives what was still held.
 */
size_t cssim_packer_put(struct cssim_packer *packer, const struct cssim_element *element,
                        uint8_t *out);

#endif
