/*
 * What a CPU ran, as the models take it: a table of blocks, and a sequence of 32-bit words. A word
 * below CSSIM_EVENT_FIRST is the number of a block that ran from start to end. Any other word
 * starts an event. Which way a branch went follows from the address that comes after it.
 */
#ifndef CSSIM_FLOW_H
#define CSSIM_FLOW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How a block's last instruction hands on control. The trace units rely on this order. */
enum cssim_ending {
    CSSIM_END_CONDITIONAL,
    CSSIM_END_DIRECT,
    CSSIM_END_NONE, /* an ordinary instruction */
    CSSIM_END_INDIRECT,
    CSSIM_END_ISB,
    CSSIM_END_ERET,
    CSSIM_END_EXCEPTION, /* never a block's: the CPU has just entered a handler */
};

/* Instructions in a row, of which only the last may branch. */
struct cssim_block {
    uint64_t address;
    uint16_t size;
    uint16_t instructions;
    uint8_t ending;
    bool is_call; /* its branch is unconditional, and sets the link register */
};

enum {
    CSSIM_BLOCK_MAX_BYTES = 4096,
    CSSIM_A64_INSTRUCTION_BYTES = 4,
};

/* Describes `size` bytes of A64 code: a multiple of 4, from 4 to CSSIM_BLOCK_MAX_BYTES. */
struct cssim_block cssim_block_from_a64(uint64_t address, const uint8_t *code, size_t size);

/* The numbers that ETMv4 gives to A-profile exceptions. */
enum cssim_exception {
    CSSIM_EXCEPTION_CALL = 2,
    CSSIM_EXCEPTION_TRAP = 3,
    CSSIM_EXCEPTION_SYSTEM_ERROR = 4,
    CSSIM_EXCEPTION_INSTRUCTION_DEBUG = 6,
    CSSIM_EXCEPTION_DATA_DEBUG = 7,
    CSSIM_EXCEPTION_ALIGNMENT = 10,
    CSSIM_EXCEPTION_INSTRUCTION_FAULT = 11,
    CSSIM_EXCEPTION_DATA_FAULT = 12,
    CSSIM_EXCEPTION_IRQ = 14,
    CSSIM_EXCEPTION_FIQ = 15,
};

/* The CPU is always in Non-secure state. */
struct cssim_context {
    uint32_t context_id;
    uint32_t context_id_el2;
    uint8_t level;
    bool is_host;  /* HCR_EL2.TGE: EL0 belongs to EL2 */
    uint32_t vmid; /* the 16 bits in VTTBR_EL2 */
};

enum cssim_event_type {
    CSSIM_EVENT_EXCEPTION = 0xF1,
    CSSIM_EVENT_CONTEXT = 0xF2,
};

#define CSSIM_EVENT_FIRST 0xF0000000U

enum {
    CSSIM_EVENT_MAX_WORDS = 5
};

struct cssim_event {
    enum cssim_event_type type;
    /* The new context. An exception changes only the level. */
    struct cssim_context context;
    enum cssim_exception exception;
    uint64_t return_address;
    uint64_t vector;
};

/* Writes an event to `words`, which has room for CSSIM_EVENT_MAX_WORDS. Returns its length. */
size_t cssim_event_pack(const struct cssim_event *event, uint32_t *words);

/* Reads the event that starts `words`. Returns its length, or 0 if it is unknown or cut off. */
size_t cssim_event_unpack(const uint32_t *words, size_t count, struct cssim_event *event);

struct cssim_flow {
    const struct cssim_block *blocks;
    uint32_t block_count;
    const uint32_t *words;
    size_t word_count;
};

#endif
