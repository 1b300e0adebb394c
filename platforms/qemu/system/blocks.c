/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Makes translated code store an entry in a ring whenever it runs. Traced and untraced translations
 * differ in a flag, so both stay cached, and a CPU whose trace unit is off pays nothing.
 */
#include "qemu/osdep.h"

#include "adapter.h"

#include "exec/helper-head.h.inc"
#include "exec/translation-block.h"
#include "qemu/main-loop.h"
#include "tcg/helper-info.h"
#include "tcg/tcg-op.h"

/* Translated code needs a pointer in the CPU's state. Only M-profile CPUs use this one. */
#define CURSOR sau.rbar
/* A bit of the cluster number, which is all ones on a machine without clusters. */
#define CF_UNTRACED (1U << CF_CLUSTER_SHIFT)
#define NO_FLAGS UINT32_MAX

/* Translated code finds the end from the low bits of its cursor. */
static uint64_t ring[PLUGIN_MOST_ENTRIES] QEMU_ALIGNED(PLUGIN_MOST_ENTRIES * sizeof(uint64_t));
static uint64_t *first_entry;

bool blocks_are_traced(const CPUState *cpu)
{
    return !(cpu->tcg_cflags & CF_UNTRACED);
}

void blocks_set_traced(CPUState *cpu, bool traced)
{
    if (traced == blocks_are_traced(cpu)) {
        return;
    }
    cpu->tcg_cflags ^= CF_UNTRACED;
    if (cpu->cflags_next_tb != NO_FLAGS) {
        cpu->cflags_next_tb ^= CF_UNTRACED;
    }
}

void blocks_report(CPUState *cpu)
{
    uint64_t *cursor = (uint64_t *)cpu_env(cpu)->CURSOR;

    plugin->ran(cpu->cpu_index, first_entry, cursor - first_entry);
    first_entry = cursor;
}

void blocks_open(CPUState *cpu)
{
    size_t room = plugin->room(cpu->cpu_index);

    first_entry = ring + PLUGIN_MOST_ENTRIES - CLAMP(room, 1, PLUGIN_MOST_ENTRIES);
    cpu_env(cpu)->CURSOR = (uint32_t *)first_entry;
}

/* Inside a block the clock cannot be read, nor an interrupt raised, so the models wait. */
static void on_full_ring(CPUArchState *env)
{
    CPUState *cpu = env_cpu(env);

    BQL_LOCK_GUARD();
    blocks_report(cpu);
    blocks_open(cpu);
    cpu->interrupt_request |= CPU_INTERRUPT_CATCH_UP;
    qatomic_set(&cpu->neg.icount_decr.u16.high, -1);
}

static TCGHelperInfo full_ring_helper = {
    .func = on_full_ring,
    .name = "cssim_full_ring",
    .flags = TCG_CALL_NO_RWG,
    .typemask = dh_typemask(void, 0) | dh_typemask(env, 1),
};

void blocks_instrument(TranslationBlock *tb, vaddr pc, const void *code)
{
    const unsigned page_shift = PLUGIN_NUMBER_BITS - PLUGIN_PAGE_BITS;
    const int64_t page_offset = (int64_t)extract64(pc, 0, PLUGIN_PAGE_BITS);

    /* A misaligned address gets a block that only raises the fault. A device holds no code. */
    if ((tb->cflags & CF_UNTRACED) || pc % 4 != 0 || !code) {
        return;
    }
    int64_t number = plugin->number_block(page_offset, code, tb->size);
    TCGLabel *resume = gen_new_label();
    TCGLabel *full = gen_new_label();
    TCGv_ptr cursor = tcg_temp_new_ptr();
    TCGv_i64 entry = tcg_temp_new_i64();

    /* After QEMU's check for an exit request, which leaves without running the block. */
    QTAILQ_FOREACH(tcg_ctx->emit_before_op, &tcg_ctx->ops, link)
    {
        if (tcg_ctx->emit_before_op->opc == INDEX_op_insn_start) {
            break;
        }
    }
    tcg_gen_ld_i64(entry, tcg_env, offsetof(CPUArchState, pc));
    tcg_gen_shli_i64(entry, entry, page_shift);
    tcg_gen_addi_i64(entry, entry, number - (page_offset << page_shift));
    tcg_gen_ld_ptr(cursor, tcg_env, offsetof(CPUArchState, CURSOR));
    tcg_gen_st_i64(entry, cursor, 0);
    tcg_gen_addi_ptr(cursor, cursor, sizeof(uint64_t));
    tcg_gen_st_ptr(cursor, tcg_env, offsetof(CPUArchState, CURSOR));
    tcg_gen_brcondi_ptr(TCG_COND_TSTEQ, cursor, sizeof(ring) - 1, full);
    gen_set_label(resume);
    tcg_ctx->emit_before_op = NULL;

    gen_set_label(full);
    tcg_gen_call1(on_full_ring, &full_ring_helper, NULL, tcgv_ptr_temp(tcg_env));
    tcg_gen_br(resume);
}
