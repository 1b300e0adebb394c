/*
 * What a CPU ran, as the models take it: a table of blocks, and a sequence of 32-bit words. A word
 * below CSSIM_EVENT_FIRST is the number of a block that ran from start to end. Any other word
 * starts an event. Which way a branch went follows from the address that comes after it.
 *
 * The address of T32 code has bit 0 set, wherever it appears.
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
    /* Only in AArch32. */
    CSSIM_END_CONDITIONAL_INDIRECT,
    CSSIM_END_CONDITIONAL_ERET,
};

static inline bool cssim_ending_is_conditional(enum cssim_ending ending)
{
    return ending == CSSIM_END_CONDITIONAL || ending >= CSSIM_END_CONDITIONAL_INDIRECT;
}

static inline bool cssim_ending_is_eret(enum cssim_ending ending)
{
    return ending == CSSIM_END_ERET || ending == CSSIM_END_CONDITIONAL_ERET;
}

static inline bool cssim_ending_is_indirect(enum cssim_ending ending)
{
    return ending == CSSIM_END_INDIRECT || ending == CSSIM_END_CONDITIONAL_INDIRECT ||
           cssim_ending_is_eret(ending);
}

/* Instructions in a row, of which only the last may branch. */
struct cssim_block {
    uint64_t address;
    uint16_t size;
    uint16_t instructions;
    uint8_t ending;
    bool is_call;    /* its branch sets the link register, if it is taken */
    uint16_t narrow; /* a bit for each instruction of 2 bytes, from the first */
};

enum {
    CSSIM_BLOCK_MAX_BYTES = 4096,
    CSSIM_A64_INSTRUCTION_BYTES = 4,
    CSSIM_AARCH32_BLOCK_INSTRUCTIONS = 16,
};

/* Describes `size` bytes of A64 code: a multiple of 4, from 4 to CSSIM_BLOCK_MAX_BYTES. */
struct cssim_block cssim_block_from_a64(uint64_t address, const uint8_t *code, size_t size);

/*
 * The same for A32 code, or for T32 if the address is odd, of which the first `in_it_block`
 * instructions belong to an IT block that began earlier. The result has no instructions unless the
 * code is from 1 to CSSIM_AARCH32_BLOCK_INSTRUCTIONS whole ones.
 */
struct cssim_block cssim_block_from_aarch32(uint64_t address, const uint8_t *code, size_t size,
                                            unsigned in_it_block);

/* Where an instruction of a block lies. The one after the last is at its size. */
static inline unsigned cssim_block_offset(const struct cssim_block *block, unsigned index)
{
    unsigned before = index < 16 ? block->narrow & ((1U << index) - 1) : block->narrow;
    return 4 * index - (before ? 2 * (unsigned)__builtin_popcount(before) : 0);
}

static inline uint64_t cssim_block_last_address(const struct cssim_block *block)
{
    return block->address + cssim_block_offset(block, block->instructions - 1U);
}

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
    bool is_host;    /* HCR_EL2.TGE: EL0 belongs to EL2 */
    uint32_t vmid;   /* the 16 bits in VTTBR_EL2 */
    bool is_aarch32; /* its User mode is level 0, Hyp mode is 2, and the other modes are 1 */
};

enum cssim_event_type {
    CSSIM_EVENT_EXCEPTION = 0xF1,
    CSSIM_EVENT_CONTEXT = 0xF2,
    /*
     * Only an ETMv3 needs these two. They follow their block, in the order of its instructions.
     * A branch that is not taken needs none.
     */
    CSSIM_EVENT_FAILED_CONDITION = 0xF3,
    CSSIM_EVENT_ACCESS = 0xF4,
    /*
     * Only an ETE shows transactions. The first two follow a block that ends with TSTART or
     * TCOMMIT, nested ones too. A failure ends them all, and the CPU goes on at `vector`.
     */
    CSSIM_EVENT_TRANSACTION_START = 0xF5,
    CSSIM_EVENT_TRANSACTION_COMMIT = 0xF6,
    CSSIM_EVENT_TRANSACTION_FAILURE = 0xF7,
    /* Bytes that an active unit puts out as they are, such as a packer's. */
    CSSIM_EVENT_PACKETS = 0xF8,
};

#define CSSIM_EVENT_FIRST 0xF0000000U

enum {
    CSSIM_EVENT_MAX_WORDS = 5,
    CSSIM_EVENT_PACKET_BYTES = 16,
};

/* A load or a store of 1, 2 or 4 bytes. A longer one is several. */
struct cssim_access {
    uint32_t address;
    uint32_t value;
    uint8_t size;
    bool is_store;
};

struct cssim_event {
    enum cssim_event_type type;
    /* The new context. An exception changes only the level and `is_aarch32`. */
    struct cssim_context context;
    enum cssim_exception exception;
    uint64_t return_address;
    uint64_t vector;
    uint8_t instruction; /* that failed or made the access: its index in the block */
    struct cssim_access access;
    uint8_t packets[CSSIM_EVENT_PACKET_BYTES];
    uint8_t packet_bytes; /* at least 1 */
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
