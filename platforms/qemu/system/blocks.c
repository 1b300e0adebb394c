/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Makes translated code store an entry in a ring whenever it runs. Translations of different detail
 * differ in their flags, so all stay cached, and a CPU whose trace unit is off pays nothing.
 */
#include "qemu/osdep.h"

#include "adapter.h"

#include "exec/exec-all.h"
#include "exec/helper-head.h.inc"
#include "exec/memory.h"
#include "exec/translation-block.h"
#include "qemu/main-loop.h"
#include "tcg/helper-info.h"
#include "tcg/tcg-temp-internal.h"

/* Translated code needs a pointer in the CPU's state. Only M-profile CPUs use this one. */
#define CURSOR sau.rbar
#define NO_FLAGS UINT32_MAX

enum {
    /* Of the cluster number, inverted: it is all ones on a machine without clusters. */
    DETAIL_BITS = 2,
    RING_BYTES = PLUGIN_MOST_ENTRIES * sizeof(uint64_t),
};

/* Translated code finds the end from one bit of its cursor. A block's events may run past it. */
static uint64_t ring[2 * PLUGIN_MOST_ENTRIES] QEMU_ALIGNED(2 * RING_BYTES);
static uint64_t *first_entry;

enum detail blocks_detail(uint32_t cflags)
{
    return extract32(~cflags, CF_CLUSTER_SHIFT, DETAIL_BITS);
}

void blocks_set_detail(CPUState *cpu, enum detail detail)
{
    uint32_t change = (uint32_t)(detail ^ blocks_detail(cpu->tcg_cflags)) << CF_CLUSTER_SHIFT;

    cpu->tcg_cflags ^= change;
    if (cpu->cflags_next_tb != NO_FLAGS) {
        cpu->cflags_next_tb ^= change;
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

void blocks_emit_event(TCGv_i64 happened, uint32_t word, TCGv_i64 access)
{
    TCGv_i64 cursor = tcg_temp_ebb_new_i64();
    TCGv_i64 length = tcg_temp_ebb_new_i64();
    TCGv_ptr place = temp_tcgv_ptr(tcgv_i64_temp(cursor));

    tcg_gen_ld_i64(cursor, tcg_env, offsetof(CPUArchState, CURSOR));
    tcg_gen_st_i64(tcg_constant_i64((int64_t)((uint64_t)word << 32)), place, 0);
    if (access) {
        tcg_gen_st_i64(access, place, sizeof(uint64_t));
    }
    tcg_gen_muli_i64(length, happened, (int64_t)sizeof(uint64_t) * (access ? 2 : 1));
    tcg_gen_add_i64(cursor, cursor, length);
    tcg_gen_st_i64(cursor, tcg_env, offsetof(CPUArchState, CURSOR));
    tcg_temp_free_i64(length);
    tcg_temp_free_i64(cursor);
}

static void emit_entry(CPUArchState *env, int64_t number, int64_t page_offset)
{
    const unsigned page_shift = PLUGIN_NUMBER_BITS - PLUGIN_PAGE_BITS;
    TCGLabel *resume = gen_new_label();
    TCGLabel *full = gen_new_label();
    TCGv_ptr cursor = tcg_temp_new_ptr();
    TCGv_i64 entry = tcg_temp_new_i64();

    /* After QEMU's check for an exit request, which leaves without running the block. */
    tcg_ctx->emit_before_op = translation_first_instruction();
    if (is_a64(env)) {
        tcg_gen_ld_i64(entry, tcg_env, offsetof(CPUArchState, pc));
    } else {
        tcg_gen_ld32u_i64(entry, tcg_env, offsetof(CPUArchState, regs[15]));
    }
    tcg_gen_shli_i64(entry, entry, page_shift);
    tcg_gen_addi_i64(entry, entry, number - (page_offset << page_shift));
    tcg_gen_ld_ptr(cursor, tcg_env, offsetof(CPUArchState, CURSOR));
    tcg_gen_st_i64(entry, cursor, 0);
    tcg_gen_addi_ptr(cursor, cursor, sizeof(uint64_t));
    tcg_gen_st_ptr(cursor, tcg_env, offsetof(CPUArchState, CURSOR));
    tcg_gen_brcondi_ptr(TCG_COND_TSTNE, cursor, RING_BYTES, full);
    gen_set_label(resume);
    tcg_ctx->emit_before_op = NULL;

    gen_set_label(full);
    tcg_gen_call1(on_full_ring, &full_ring_helper, NULL, tcgv_ptr_temp(tcg_env));
    tcg_gen_br(resume);
}

void blocks_instrument(CPUArchState *env, TranslationBlock *tb, vaddr pc, const void *code)
{
    const unsigned page_offset = extract64(pc, 0, PLUGIN_PAGE_BITS);
    const size_t in_page = -(pc | TARGET_PAGE_MASK);
    bool is_t32 = flow_address(env, pc) != pc;
    uint8_t joined[sizeof(uint32_t) * (DETAIL_INSTRUCTION_MASK + 1)];

    /* A misaligned address gets a block that only raises the fault. A device holds no code. */
    if ((!is_t32 && pc % 4 != 0) || !code || tb_page_addr0(tb) == (tb_page_addr_t)-1) {
        return;
    }
    /* The first T32 instruction may end in the next page, which lies anywhere in RAM. */
    if (tb->size > in_page) {
        memcpy(joined, code, in_page);
        memcpy(joined + in_page, qemu_map_ram_ptr(NULL, tb_page_addr1(tb)), tb->size - in_page);
        code = joined;
    }
    if (!is_a64(env)) {
        translation_add_events(blocks_detail(tb->cflags), is_t32, code);
    }
    struct plugin_code place = {page_offset | is_t32, !is_a64(env),
                                is_t32 ? translation_in_it_block() : 0};
    emit_entry(env, plugin->number_block(place, code, tb->size), page_offset);
}
