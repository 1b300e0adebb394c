/*
 * The elements of PTM and ETMv3: what a trace says, with no packet format or grouping. The packer
 * here is the last stage of those trace units, so it gives the bytes that they would.
 */
#ifndef CSSIM_ETM3_ELEMENTS_H
#define CSSIM_ETM3_ELEMENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An instruction's address has bit 0 set for T32. A cycle-accurate PTM sends `cycles` with most. */
enum cssim_etm3_element_type {
    CSSIM_ETM3_SYNC,
    /* address, state; number: the reason; value: the context ID; flag: an ETMv3 sends `cycles` */
    CSSIM_ETM3_INSTRUCTION_SYNC,
    CSSIM_ETM3_ATOM,        /* flag: it is E */
    CSSIM_ETM3_WAIT,        /* an ETMv3's W: the start of a cycle */
    CSSIM_ETM3_CYCLE_COUNT, /* cycles */
    CSSIM_ETM3_BRANCH,      /* address */
    /* address, state, number; flag: it cancels an instruction; value: M-profile's resume code */
    CSSIM_ETM3_EXCEPTION,
    CSSIM_ETM3_EXCEPTION_ENTRY,
    CSSIM_ETM3_EXCEPTION_RETURN,
    CSSIM_ETM3_WAYPOINT_UPDATE, /* address */
    CSSIM_ETM3_CONTEXT_ID,      /* value */
    CSSIM_ETM3_VMID,            /* value */
    CSSIM_ETM3_TIMESTAMP,       /* value, as it is sent; flag: the clock has changed */
    CSSIM_ETM3_TRIGGER,
    CSSIM_ETM3_DATA,         /* value; flag: it has an address */
    CSSIM_ETM3_DATA_ADDRESS, /* flag: it has an address */
    CSSIM_ETM3_DATA_SUPPRESSED,
};

enum cssim_etm3_sync_reason {
    CSSIM_ETM3_PERIODIC,
    CSSIM_ETM3_TRACE_ON,
    CSSIM_ETM3_AFTER_OVERFLOW,
    CSSIM_ETM3_DEBUG_EXIT,
};

enum cssim_etm3_state {
    CSSIM_ETM3_HYP = 1 << 1,
    CSSIM_ETM3_THUMBEE = 1 << 2,
    CSSIM_ETM3_NON_SECURE = 1 << 3,
};

struct cssim_etm3_element {
    enum cssim_etm3_element_type type;
    bool flag;
    uint8_t state;
    uint16_t number;
    uint32_t address;
    uint32_t cycles;
    uint64_t value;
};

enum {
    /* More than one element can add. */
    CSSIM_ETM3_PACKER_ROOM = 32
};

struct cssim_etm3_packer;

/* For a unit with these registers, a PTM or an ETMv3 as ETMIDR says. NULL if memory runs out. */
struct cssim_etm3_packer *cssim_etm3_packer_create(uint32_t etmcr, uint32_t etmidr,
                                                   uint32_t etmccer);
void cssim_etm3_packer_destroy(struct cssim_etm3_packer *packer);

/*
 * Writes the packets that an element completes to `out`, which has CSSIM_ETM3_PACKER_ROOM bytes,
 * and returns their size. A NULL element gives the atoms that were still held.
 */
size_t cssim_etm3_packer_put(struct cssim_etm3_packer *packer,
                             const struct cssim_etm3_element *element, uint8_t *out);

#endif
