#include "scenario/code.h"

#include <string.h>

enum {
    NEARBY = 24,
    NARROWEST_WIDE = 0x10000,
};

/* T32's first halfword is the upper. 0 where a set has none. */
static const uint32_t encodings[][OPERATIONS] = {
    [A64] = {[PLAIN] = 0x91000400,
             [MEMORY] = 0xF9400020,
             [SYSTEM_CALL] = 0xD4000001,
             [TRANSACTION_START] = 0xD5233060,
             [TRANSACTION_COMMIT] = 0xD503307F,
             [BARRIER] = 0xD5033FDF,
             [BRANCH] = 0x14000000,
             [CALL] = 0x94000000,
             [JUMP] = 0xD61F0060,
             [CALL_REGISTER] = 0xD63F0060,
             [RETURN] = 0xD65F03C0,
             [EXCEPTION_RETURN] = 0xD69F03E0},
    [A32] = {[PLAIN] = 0xE2800001,
             [WIDE_PLAIN] = 0xE710F211, /* SDIV, whose bits 15:12 are all set */
             [MEMORY] = 0xE891000F,
             [SYSTEM_CALL] = 0xEF000000,
             [BARRIER] = 0xF57FF06F,
             [BRANCH] = 0xEA000000,
             [CALL] = 0xEB000000,
             [CALL_OTHER_SET] = 0xFA000000,
             [JUMP] = 0xE08FF103,
             [CALL_REGISTER] = 0xE12FFF33,
             [RETURN] = 0xE12FFF1E,
             [POP] = 0xE8BD8010,
             [EXCEPTION_RETURN] = 0xE25EF004},
    [T32] = {[PLAIN] = 0x3001,
             [WIDE_PLAIN] = 0xF1000001,
             [MEMORY] = 0xC90F,
             [IF_THEN] = 0xBF08,
             [SYSTEM_CALL] = 0xDF00,
             [BARRIER] = 0xF3BF8F6F,
             [BRANCH] = 0xE000,
             [CALL] = 0xF000F800,
             [CALL_OTHER_SET] = 0xF000E800,
             [JUMP] = 0xE8DFF003,
             [CALL_REGISTER] = 0x4798,
             [RETURN] = 0x4770,
             [POP] = 0xBD10,
             [EXCEPTION_RETURN] = 0xF3DE8F04},
};

static enum operation pick_operation(GRand *random, const struct region *region, int branchiness)
{
    for (;;) {
        enum operation operation =
            chance(random, branchiness)
                ? (chance(random, 50) ? BRANCH : BARRIER + below(random, OPERATIONS - BARRIER))
                : below(random,
                        chance(random, region->set == A64 ? 10 : 3) ? BARRIER : SYSTEM_CALL);
        if (encodings[region->set][operation] &&
            (operation != EXCEPTION_RETURN || region->is_kernel) &&
            (operation != SYSTEM_CALL || !region->is_kernel)) {
            return operation;
        }
    }
}

static bool may_be_conditional(enum operation operation)
{
    return operation != IF_THEN && operation != SYSTEM_CALL && operation != BARRIER &&
           operation != CALL_OTHER_SET;
}

static uint8_t size_of(enum instruction_set set, enum operation operation)
{
    return encodings[set][operation] < NARROWEST_WIDE ? 2 : 4;
}

static void lay_out(struct region *region, GRand *random, uint64_t address)
{
    const int branchiness = 5 + (int)below(random, 50);
    bool is_in_it_block = false;

    region->pass_percent = chance(random, 60) ? 60 : 15;
    for (unsigned i = 0; i < REGION_INSTRUCTIONS; i++) {
        enum operation operation;
        do {
            operation =
                i + 2 < REGION_INSTRUCTIONS ? pick_operation(random, region, branchiness) : RETURN;
        } while (is_in_it_block && !may_be_conditional(operation));
        bool has_condition = region->set == A32
                                 ? may_be_conditional(operation) && chance(random, 40)
                                 : operation == BRANCH && chance(random, 75);
        region->instructions[i] = (struct instruction){
            .region = region,
            .address = address | (region->set == T32),
            .size = size_of(region->set, operation),
            .operation = operation,
            .is_conditional = is_in_it_block || (has_condition && i + 1 < REGION_INSTRUCTIONS),
            .is_in_it_block = is_in_it_block,
        };
        address += region->instructions[i].size;
        is_in_it_block = operation == IF_THEN;
    }
}

/* A branch to the next instruction would look the same, taken or not. */
static const struct instruction *pick_target(const struct region *region, GRand *random,
                                             unsigned from, unsigned reach)
{
    for (;;) {
        unsigned index = from + below(random, 2 * reach) - reach;
        if (index < REGION_INSTRUCTIONS && index != from + 1 &&
            !region->instructions[index].is_in_it_block) {
            return &region->instructions[index];
        }
    }
}

static uint32_t encode_t32(const struct instruction *instruction, uint32_t base, uint32_t distance)
{
    uint32_t offset = distance - 4;

    if (instruction->operation == BRANCH) {
        return instruction->is_conditional && !instruction->is_in_it_block
                   ? 0xD000 | (offset >> 1 & 0xFF)
                   : base | (offset >> 1 & 0x7FF);
    }
    offset += instruction->operation == CALL_OTHER_SET ? (uint32_t)instruction->address & 2 : 0;
    return base | (offset >> 12 & 0x7FF) << 16 | (offset >> 1 & 0x7FF);
}

static bool is_direct(enum operation operation)
{
    return operation >= BRANCH && operation <= CALL_OTHER_SET;
}

static uint32_t encode(enum instruction_set set, const struct instruction *instruction,
                       uint32_t distance)
{
    uint32_t base = encodings[set][instruction->operation];

    if (set == A32 && instruction->is_conditional) {
        base &= 0x0FFFFFFF;
    }
    if (!is_direct(instruction->operation)) {
        return base;
    }
    if (set == T32) {
        return encode_t32(instruction, base, distance);
    }
    if (set == A32) {
        return base | ((distance - 8) >> 2 & 0xFFFFFF) | (distance & 2) << 23;
    }
    return instruction->is_conditional ? 0x54000000 | (distance >> 2 & 0x7FFFF) << 5
                                       : base | (distance >> 2 & 0x3FFFFFF);
}

/* In either direction, less the few bytes by which AArch32 counts from further on. */
static uint64_t reach(enum instruction_set set, const struct instruction *instruction)
{
    bool is_short = instruction->is_conditional && !instruction->is_in_it_block;

    if (set == T32) {
        return (instruction->operation != BRANCH ? 1U << 22 : is_short ? 1U << 8 : 1U << 11) - 4;
    }
    return set == A32 ? (1U << 25) - 8 : (is_short ? 1U << 20 : 1U << 27) - 4;
}

uint32_t code_assemble(enum instruction_set set, const struct instruction *instruction,
                       uint64_t target, uint8_t *bytes)
{
    const uint64_t distance = (target | 1) - (instruction->address | 1);
    const uint32_t size = size_of(set, instruction->operation);

    if (is_direct(instruction->operation) && MIN(distance, -distance) > reach(set, instruction)) {
        return 0;
    }
    uint32_t word = encode(set, instruction, (uint32_t)distance);
    word = set == T32 && size == 4 ? word << 16 | word >> 16 : word;
    memcpy(bytes, &word, size);
    return size;
}

static void assemble(struct region *region, const struct region *other, GRand *random)
{
    uint8_t *out = region->bytes;

    for (unsigned i = 0; i < REGION_INSTRUCTIONS; i++) {
        struct instruction *instruction = &region->instructions[i];
        enum operation operation = instruction->operation;
        if (is_direct(operation)) {
            bool leaves = operation == CALL_OTHER_SET ||
                          (operation == CALL && region->set == A64 && chance(random, 50));
            instruction->target = pick_target(leaves ? other : region, random, i,
                                              operation == BRANCH ? NEARBY : REGION_INSTRUCTIONS);
        }
        out += code_assemble(region->set, instruction,
                             instruction->target ? instruction->target->address : 0, out);
    }
}

struct code *code_new(GRand *random, bool user_is_aarch32, bool kernel_is_aarch32)
{
    struct code *code = g_new0(struct code, 1);
    /* The upper place for user code puts a multiple of 4 GB between its regions. */
    const uint64_t bases[] = {user_is_aarch32 || chance(random, 50) ? 0x400000 : 0xFFFEFFFFF800,
                              kernel_is_aarch32 ? 0xC0008000 : 0xFFFF800080000000};

    for (unsigned i = 0; i < REGIONS; i++) {
        struct region *region = &code->regions[i];
        region->is_kernel = i / 2;
        region->set =
            !(region->is_kernel ? kernel_is_aarch32 : user_is_aarch32) ? A64 : A32 + i % 2;
        lay_out(region, random, bases[i / 2] + (i % 2 ? 0x1000U << below(random, 10) : 0));
    }
    for (unsigned i = 0; i < REGIONS; i++) {
        assemble(&code->regions[i], &code->regions[i ^ 1], random);
    }
    return code;
}

const struct instruction *code_pick(const struct code *code, GRand *random, bool is_kernel)
{
    return pick_target(&code->regions[(is_kernel ? 2 : 0) + below(random, 2)], random,
                       REGION_INSTRUCTIONS, REGION_INSTRUCTIONS);
}

const uint8_t *code_bytes(const struct instruction *instruction)
{
    const struct region *region = instruction->region;
    return region->bytes + (instruction->address - region->instructions[0].address);
}

bool code_holds(const struct code *code, uint64_t address)
{
    for (const struct region *region = code->regions; region < code->regions + REGIONS; region++) {
        if (address >= (region->instructions[0].address & ~UINT64_C(1)) &&
            address <= (region->instructions[REGION_INSTRUCTIONS - 1].address | 1)) {
            return true;
        }
    }
    return false;
}
