/* Random code of A64, A32 or T32, with real encodings for a decoder to follow. */
#ifndef CSSIM_SCENARIO_CODE_H
#define CSSIM_SCENARIO_CODE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum instruction_set {
    A64,
    A32,
    T32,
};

enum operation {
    PLAIN,
    WIDE_PLAIN,
    MEMORY,
    IF_THEN,
    SYSTEM_CALL,
    TRANSACTION_START,
    TRANSACTION_COMMIT,
    /* From here on, each ends a block. */
    BARRIER,
    BRANCH,
    CALL,
    CALL_OTHER_SET,
    JUMP,
    CALL_REGISTER,
    RETURN,
    POP,
    EXCEPTION_RETURN,
    OPERATIONS,
};

enum {
    /* Two of user code, then two of kernel code. */
    REGIONS = 4,
    REGION_INSTRUCTIONS = 300,
};

struct region;

struct instruction {
    const struct region *region;
    uint64_t address; /* odd for T32 */
    uint8_t size;
    enum operation operation;
    bool is_conditional;
    bool is_in_it_block;
    const struct instruction *target; /* of a direct branch */
};

struct region {
    enum instruction_set set;
    bool is_kernel;
    int pass_percent; /* of its conditions */
    struct instruction instructions[REGION_INSTRUCTIONS];
    uint8_t bytes[4 * REGION_INSTRUCTIONS];
};

struct code {
    struct region regions[REGIONS];
};

static inline bool chance(GRand *random, int percent)
{
    return g_rand_int_range(random, 0, 100) < percent;
}

static inline uint32_t below(GRand *random, uint32_t limit)
{
    return (uint32_t)g_rand_int_range(random, 0, (int32_t)limit);
}

struct code *code_new(GRand *random, bool user_is_aarch32, bool kernel_is_aarch32);

/* One that can be jumped to. */
const struct instruction *code_pick(const struct code *code, GRand *random, bool is_kernel);
const uint8_t *code_bytes(const struct instruction *instruction);
bool code_holds(const struct code *code, uint64_t address);

/*
 * Writes an instruction that belongs to no region, and returns its size. `target` is for a direct
 * branch, and the result is 0 if that is out of reach.
 */
uint32_t code_assemble(enum instruction_set set, const struct instruction *instruction,
                       uint64_t target, uint8_t *bytes);

#endif
