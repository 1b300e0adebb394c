/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What both adapters do to a block that QEMU translates. Include it after qemu/osdep.h. */
#ifndef CSSIM_TRANSLATION_H
#define CSSIM_TRANSLATION_H

#include "cpu.h"
#include "tcg/tcg-op.h"

#include "detail.h"

/* Declares QEMU's own function and our replacement, under the names that --wrap gives them. */
#define WRAP(type, name, parameters)                      \
    type real_##name parameters __asm__("__real_" #name); \
    type wrap_##name parameters __asm__("__wrap_" #name)

/* An address as the flow has it: odd if the CPU is running T32. */
static inline uint64_t flow_address(CPUArchState *env, uint64_t address)
{
    return address | (!is_a64(env) && env->thumb);
}

static inline uint64_t flow_pc(CPUArchState *env)
{
    return flow_address(env, is_a64(env) ? env->pc : env->regs[15]);
}

/* Before translating AArch32 code, which may be NULL: makes the block end where the flow's must. */
void translation_limit(int *max_instructions, vaddr pc, const uint8_t *code);

/* The rest are for the block that has just been translated. */
TCGOp *translation_first_instruction(void);

/* As for cssim_block_from_aarch32. */
unsigned translation_in_it_block(void);

/* Makes AArch32 code report its events. Returns the most words that they can take. */
unsigned translation_add_events(enum detail detail, bool is_t32, const uint8_t *code);

/*
 * Each adapter has its own. It emits code, with no branch, that keeps an event if `happened` is 1
 * and not 0. `access` is NULL, or has the address in its lower half and the value in its upper.
 */
void blocks_emit_event(TCGv_i64 happened, uint32_t word, TCGv_i64 access);

#endif
