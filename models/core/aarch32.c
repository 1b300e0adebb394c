/* Classifies blocks of A32 and T32 code (DDI 0406, chapters A5 and A6). */
#include "cssim/flow.h"

#include "core/util.h"

#include <string.h>

enum {
    CONDITION_ALWAYS = 0xE,
    NO_CONDITION = 0xF,
};

struct pattern {
    uint32_t mask;
    uint32_t value;
    enum cssim_ending ending;
    bool is_call;
};

/* In each table the first match counts, and the last row matches all. */
static const struct pattern a32_unconditional[] = {
    {0x0E000000, 0x0A000000, CSSIM_END_DIRECT, true}, /* BLX */
    {0x0E500000, 0x08100000, CSSIM_END_ERET},         /* RFE */
    {0x0FFFFFF0, 0x057FF060, CSSIM_END_ISB},
    {0, 0, CSSIM_END_NONE},
};

static const struct pattern a32_conditional[] = {
    {0x0F000000, 0x0A000000, CSSIM_END_DIRECT},         /* B */
    {0x0F000000, 0x0B000000, CSSIM_END_DIRECT, true},   /* BL */
    {0x0FF000F0, 0x01200030, CSSIM_END_INDIRECT, true}, /* BLX */
    {0x0FF000F0, 0x01200010, CSSIM_END_INDIRECT},       /* BX */
    {0x0FF000F0, 0x01200020, CSSIM_END_INDIRECT},       /* BXJ */
    {0x0FF000F0, 0x01600060, CSSIM_END_ERET},
    {0x0E508000, 0x08508000, CSSIM_END_ERET},     /* LDM with the PC and ^ */
    {0x0E108000, 0x08108000, CSSIM_END_INDIRECT}, /* LDM with the PC */
    {0x0E000010, 0x06000010, CSSIM_END_NONE},     /* media, where 15 means no register */
    {0x0C50F000, 0x0410F000, CSSIM_END_INDIRECT}, /* LDR to the PC */
    {0x0FFF0FFF, 0x0E070F95, CSSIM_END_ISB},      /* CP15ISB */
    {0x0D800000, 0x01000000, CSSIM_END_NONE},     /* comparisons, MSR and hints */
    {0x0E000090, 0x00000090, CSSIM_END_NONE},     /* multiplies, and other loads */
    {0x0C10F000, 0x0010F000, CSSIM_END_ERET},     /* SUBS to the PC, and the like */
    {0x0C10F000, 0x0000F000, CSSIM_END_INDIRECT}, /* any other result in the PC */
    {0, 0, CSSIM_END_NONE},
};

static const struct pattern t32_narrow[] = {
    {0xFE00, 0xDE00, CSSIM_END_NONE},           /* UDF, SVC */
    {0xF000, 0xD000, CSSIM_END_CONDITIONAL},    /* B.cond */
    {0xF800, 0xE000, CSSIM_END_DIRECT},         /* B */
    {0xF500, 0xB100, CSSIM_END_CONDITIONAL},    /* CBZ, CBNZ */
    {0xFF80, 0x4700, CSSIM_END_INDIRECT},       /* BX */
    {0xFF80, 0x4780, CSSIM_END_INDIRECT, true}, /* BLX */
    {0xFF00, 0xBD00, CSSIM_END_INDIRECT},       /* POP with the PC */
    {0xFD87, 0x4487, CSSIM_END_INDIRECT},       /* ADD or MOV to the PC */
    {0, 0, CSSIM_END_NONE},
};

/* The first halfword is the upper. */
static const struct pattern t32_wide[] = {
    {0xF800C000, 0xF000C000, CSSIM_END_DIRECT, true}, /* BL, BLX */
    {0xF800D000, 0xF0009000, CSSIM_END_DIRECT},       /* B */
    {0xFFF0D000, 0xF3D08000, CSSIM_END_ERET},         /* SUBS to the PC, ERET */
    {0xFFF0D000, 0xF3C08000, CSSIM_END_INDIRECT},     /* BXJ */
    {0xFFFFFFF0, 0xF3BF8F60, CSSIM_END_ISB},
    {0xFB80D000, 0xF3808000, CSSIM_END_NONE},        /* other system instructions */
    {0xF800D000, 0xF0008000, CSSIM_END_CONDITIONAL}, /* B.cond */
    {0xFFF0FFE0, 0xE8D0F000, CSSIM_END_INDIRECT},    /* TBB, TBH */
    {0xFFD00000, 0xE8100000, CSSIM_END_ERET},        /* RFEDB */
    {0xFFD00000, 0xE9900000, CSSIM_END_ERET},        /* RFEIA */
    {0xFE508000, 0xE8108000, CSSIM_END_INDIRECT},    /* LDM with the PC */
    {0xFF70F000, 0xF850F000, CSSIM_END_INDIRECT},    /* LDR to the PC */
    {0xFFFF0FFF, 0xEE070F95, CSSIM_END_ISB},         /* CP15ISB */
    {0, 0, CSSIM_END_NONE},
};

static void classify(struct cssim_block *block, const struct pattern *pattern, uint32_t instruction,
                     bool is_conditional)
{
    static const uint8_t conditional[] = {
        [CSSIM_END_CONDITIONAL] = CSSIM_END_CONDITIONAL,
        [CSSIM_END_DIRECT] = CSSIM_END_CONDITIONAL,
        [CSSIM_END_NONE] = CSSIM_END_NONE,
        [CSSIM_END_INDIRECT] = CSSIM_END_CONDITIONAL_INDIRECT,
        [CSSIM_END_ISB] = CSSIM_END_ISB,
        [CSSIM_END_ERET] = CSSIM_END_CONDITIONAL_ERET,
    };

    while ((instruction & pattern->mask) != pattern->value) {
        pattern++;
    }
    block->ending = is_conditional ? conditional[pattern->ending] : (uint8_t)pattern->ending;
    block->is_call = pattern->is_call;
}

static size_t take_a32(struct cssim_block *block, const uint8_t *code, size_t size)
{
    uint32_t instruction = 0;

    memcpy(&instruction, code, min_u64(size, sizeof(instruction)));
    uint32_t condition = instruction >> 28;
    classify(block, condition == NO_CONDITION ? a32_unconditional : a32_conditional, instruction,
             condition < CONDITION_ALWAYS);
    return sizeof(instruction);
}

static size_t take_t32(struct cssim_block *block, const uint8_t *code, size_t size,
                       unsigned *in_it_block)
{
    uint16_t halves[2] = {0};
    bool is_conditional = *in_it_block > 0;

    memcpy(halves, code, min_u64(size, sizeof(halves)));
    *in_it_block -= is_conditional;
    if (halves[0] >= 0xE800) {
        classify(block, t32_wide, (uint32_t)halves[0] << 16 | halves[1], is_conditional);
        return sizeof(halves);
    }
    if (halves[0] >> 8 == 0xBF && field(halves[0], 3, 0) != 0 &&
        field(halves[0], 7, 4) < CONDITION_ALWAYS) {
        *in_it_block = 4 - (unsigned)__builtin_ctz(halves[0]);
    }
    block->narrow |= (uint16_t)BIT(block->instructions);
    classify(block, t32_narrow, halves[0], is_conditional);
    return sizeof(halves[0]);
}

struct cssim_block cssim_block_from_aarch32(uint64_t address, const uint8_t *code, size_t size,
                                            unsigned in_it_block)
{
    struct cssim_block block = {.address = address, .size = (uint16_t)size};
    size_t done = 0;

    for (; done < size && block.instructions < CSSIM_AARCH32_BLOCK_INSTRUCTIONS;
         block.instructions++) {
        done += address & 1 ? take_t32(&block, code + done, size - done, &in_it_block)
                            : take_a32(&block, code + done, size - done);
    }
    return done == size ? block : (struct cssim_block){0};
}
