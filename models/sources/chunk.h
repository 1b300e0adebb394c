/*
 * Words that a protocol encodes in one tight loop, which notes the tick at which each beat was
 * completed. Ticks count from the start of the chunk, and bytes from the start of its first beat.
 *
 * These loops are most of the cost of tracing. What changes with every word is in a cursor, which
 * fits the host's registers. The rest stays in the chunk, so that it does not compete for them.
 */
#ifndef CSSIM_CHUNK_H
#define CSSIM_CHUNK_H

#include "core/cpu.h"

enum {
    CHUNK_BYTES = 2048,
    CHUNK_MOST_BYTES_PER_WORD = 12,
};

struct chunk {
    struct cpu cpu;
    uint8_t *bytes;
    size_t tail;
    uint32_t last_begun;

    /* No word begins at or past any of these. */
    const uint32_t *end_word;
    size_t end_tail;   /* at most CHUNK_BYTES */
    uint32_t end_tick; /* at most INT32_MAX, so that one more block cannot carry out of 32 bits */

    uint64_t progress_per_instruction;
    uint64_t progress_if_jumped[2];
    struct cssim_block before; /* says only how the code before the chunk ended */
    /* For each byte, which is quicker to index. Only the last of each beat is kept right. */
    uint32_t ticks[CHUNK_BYTES + CHUNK_MOST_BYTES_PER_WORD];
};

struct cursor {
    const uint32_t *word;
    const struct cssim_block *last;
    uint64_t next_address;
    uint64_t progress; /* instructions in the upper half, and ticks in the lower */
    size_t tail;
};

#define PROGRESS_OF_INSTRUCTION (UINT64_C(1) << 32)

ALWAYS_INLINE struct cursor chunk_begin(struct chunk *chunk)
{
    const struct cpu *cpu = &chunk->cpu;

    chunk->before = (struct cssim_block){.ending = (uint8_t)cpu->ending, .is_call = cpu->is_call};
    chunk->progress_per_instruction = PROGRESS_OF_INSTRUCTION + cpu->pace.instruction_ticks;
    chunk->progress_if_jumped[false] = 0;
    chunk->progress_if_jumped[true] = cpu->pace.branch_ticks;
    return (struct cursor){cpu->word, &chunk->before, cpu->next_address, 0, chunk->tail};
}

ALWAYS_INLINE bool chunk_has_word(const struct chunk *chunk, const struct cursor *at)
{
    return LIKELY(at->word < chunk->end_word) && LIKELY((uint32_t)at->progress < chunk->end_tick) &&
           LIKELY(at->tail < chunk->end_tail);
}

ALWAYS_INLINE bool chunk_has_block(const struct chunk *chunk, const struct cursor *at)
{
    return chunk_has_word(chunk, at) && LIKELY(*at->word < chunk->cpu.block_count);
}

/* Before a word adds up to this many bytes. */
ALWAYS_INLINE void chunk_stamp(struct chunk *chunk, const struct cursor *at, unsigned most_bytes)
{
    size_t first = most_bytes == 1 ? at->tail : at->tail | (ATB_BYTES - 1);

#pragma GCC unroll 4
    for (unsigned byte = 0; byte < most_bytes; byte += ATB_BYTES) {
        chunk->ticks[first + byte] = (uint32_t)at->progress;
    }
}

/* Moves past a word that takes no time. */
ALWAYS_INLINE void chunk_run_word(struct chunk *chunk, struct cursor *at)
{
    chunk->last_begun = (uint32_t)at->progress;
    at->word++;
}

/* As cpu_run_block does. */
ALWAYS_INLINE void chunk_run_block(struct chunk *chunk, struct cursor *at,
                                   const struct cssim_block *block, size_t jumped)
{
    chunk_run_word(chunk, at);
    at->progress +=
        block->instructions * chunk->progress_per_instruction + chunk->progress_if_jumped[jumped];
    at->next_address = block->address + block->size;
    at->last = block;
}

ALWAYS_INLINE void chunk_end(struct chunk *chunk, const struct cursor *at)
{
    struct cpu *cpu = &chunk->cpu;

    chunk->tail = at->tail;
    cpu->word = at->word;
    cpu->next_address = at->next_address;
    cpu->time += (uint32_t)at->progress;
    cpu->instructions += at->progress / PROGRESS_OF_INSTRUCTION;
    cpu->ending = at->last->ending;
    cpu->is_call = at->last->is_call;
}

#endif
