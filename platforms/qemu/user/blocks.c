/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers each translated block, and makes it store its number whenever it runs. */
#include "qemu/osdep.h"

#include "adapter.h"

#include "accel/tcg/cpu-ops.h"
#include "exec/helper-head.h.inc"
#include "exec/translation-block.h"
#include "tcg/helper-info.h"
#include "tcg/tcg-op.h"

static const TCGCPUOps *qemu_ops;
static TCGCPUOps our_ops;

/* Address and code to number, so that translating the same code again adds nothing. */
static GHashTable *block_numbers;
static GPtrArray *blocks_by_number;

static uint32_t number_block(uint64_t address, const void *code, uint32_t size)
{
    GByteArray *identity = g_byte_array_sized_new(sizeof(address) + size);
    g_byte_array_append(identity, (const guint8 *)&address, sizeof(address));
    g_byte_array_append(identity, code, size);
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(identity);

    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(block_numbers, key));
    if (number == 0) {
        number = blocks_by_number->len;
        g_ptr_array_add(blocks_by_number, key);
        g_hash_table_insert(block_numbers, g_bytes_ref(key), GUINT_TO_POINTER(number));
        sender_send((struct channel_message){.type = CHANNEL_BLOCK,
                                             .address = address,
                                             .payload_bytes = size},
                    code);
    }
    return number;
}

static void on_full_slot(CPUArchState *env, uint64_t next_address)
{
    thread_report(env, CHANNEL_STOP_NONE, next_address);
}

static TCGHelperInfo full_slot_helper = {
    .func = on_full_slot,
    .name = "cssim_full_slot",
    .flags = TCG_CALL_NO_RWG,
    .typemask = dh_typemask(void, 0) | dh_typemask(env, 1) | dh_typemask(i64, 2),
};

static TCGOp *first_instruction(void)
{
    TCGOp *op = QTAILQ_FIRST(&tcg_ctx->ops);
    while (op->opc != INDEX_op_insn_start) {
        op = QTAILQ_NEXT(op, link);
    }
    return op;
}

static void emit_store(uint32_t number, uint64_t address)
{
    const tcg_target_long cursor_offset = offsetof(CPUArchState, BLOCK_CURSOR);
    TCGLabel *retry = gen_new_label();
    TCGLabel *full = gen_new_label();
    TCGv_ptr cursor = tcg_temp_new_ptr();
    TCGv_ptr next = tcg_temp_new_ptr();

    /* After QEMU's check for an exit request, which leaves without running the block. */
    tcg_ctx->emit_before_op = first_instruction();
    gen_set_label(retry);
    tcg_gen_ld_ptr(cursor, tcg_env, cursor_offset);
    tcg_gen_addi_ptr(next, cursor, sizeof(uint32_t));
    tcg_gen_brcondi_ptr(TCG_COND_TSTEQ, next, CHANNEL_SLOT_BYTES - 1, full);
    /* The upper half of this store is the zero that ends the slot. */
    tcg_gen_st_i64(tcg_constant_i64(number), cursor, 0);
    tcg_gen_st_ptr(next, tcg_env, cursor_offset);
    tcg_ctx->emit_before_op = NULL;

    gen_set_label(full);
    tcg_gen_call2(on_full_slot, &full_slot_helper, NULL, tcgv_ptr_temp(tcg_env),
                  tcgv_i64_temp(tcg_constant_i64((int64_t)address)));
    tcg_gen_br(retry);
}

static void translate_code(CPUState *cpu, TranslationBlock *tb, int *max_instructions, vaddr pc,
                           void *code)
{
    qemu_ops->translate_code(cpu, tb, max_instructions, pc, code);
    /* A misaligned address gets a block that only raises the fault. */
    if (pc % 4 == 0) {
        mappings_report(cpu_env(cpu), pc);
        emit_store(number_block(pc, code, tb->size), pc);
    }
}

void blocks_cut_last(CPUArchState *env)
{
    uint64_t address;
    gsize size;

    if (!thread_has_blocks(env)) {
        return;
    }
    uint32_t *last = env->BLOCK_CURSOR - 1;
    mmap_lock();
    const uint8_t *identity = g_bytes_get_data(blocks_by_number->pdata[*last], &size);
    memcpy(&address, identity, sizeof(address));
    if (env->pc == address) {
        *last = 0;
        env->BLOCK_CURSOR = last;
    } else if (env->pc - address < size - sizeof(address)) {
        *last = number_block(address, identity + sizeof(address), env->pc - address);
    }
    mmap_unlock();
}

/* QEMU abandons a block here: for a fault, an atomic operation or a store to its own code. */
static void restore_state(CPUState *cpu, const TranslationBlock *tb, const uint64_t *data)
{
    qemu_ops->restore_state_to_opc(cpu, tb, data);
    blocks_cut_last(cpu_env(cpu));
    /* With the slot empty, the exception that may follow cuts nothing more. */
    thread_report(cpu_env(cpu), CHANNEL_STOP_NONE, cpu_env(cpu)->pc);
}

void blocks_instrument(CPUState *cpu)
{
    block_numbers = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    blocks_by_number = g_ptr_array_new();
    g_ptr_array_add(blocks_by_number, NULL);
    qemu_ops = cpu->cc->tcg_ops;
    our_ops = *qemu_ops;
    our_ops.translate_code = translate_code;
    our_ops.restore_state_to_opc = restore_state;
    cpu->cc->tcg_ops = &our_ops;
}
