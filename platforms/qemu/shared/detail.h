/* SPDX-License-Identifier: BSD-3-Clause */
/* How much an adapter tells cssim about the code that runs. */
#ifndef CSSIM_DETAIL_H
#define CSSIM_DETAIL_H

#include <stdint.h>

/* Each has all of the one before. The last two exist only in AArch32. */
enum detail {
    DETAIL_NONE,
    DETAIL_BLOCKS,
    DETAIL_CONDITIONS,
    DETAIL_ACCESSES,
};

/* The first words of the flow's events for those two, as cssim_event_pack makes them. */
#define DETAIL_FAILED_CONDITION 0xF3000000U
#define DETAIL_ACCESS 0xF4000000U

enum {
    DETAIL_INSTRUCTION_MASK = 0xF,
    DETAIL_SIZE_SHIFT = 4,
    DETAIL_STORE = 1 << 7,
    DETAIL_ACCESS_WORDS = 3, /* with its address and value */
};

/* The length of the block number or event that starts with this word. */
static inline unsigned detail_words(uint32_t word)
{
    return word >= DETAIL_ACCESS ? DETAIL_ACCESS_WORDS : 1;
}

#endif
