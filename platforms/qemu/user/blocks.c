/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers each translated block, and makes it store its number whenever it runs. */
#include "qemu/osdep.h"

#include "adapter.h"

#include "accel/tcg/cpu-ops.h"
#include "exec/helper-head.h.inc"
#include "exec/translation-block.h"
#include "tcg/helper-info.h"
#include "tcg/tcg-temp-internal.h"

#define CURSOR_OFFSET offsetof(CPUArchState, BLOCK_CURSOR)

/* QEMU runs Linux's helpers in this page itself, with no instructions. */
#define KERNEL_HELPERS 0xFFFF0000U

static const TCGCPUOps *qemu_ops;
static TCGCPUOps our_ops;
static enum detail detail;

struct identity {
    uint64_t address;
    uint64_t in_it_block;
    uint8_t code[];
};

/* Identity to number, so that translating the same code again adds nothing. */
static GHashTable *block_numbers;
static GPtrArray *blocks_by_number;

static uint32_t number_block(uint64_t address, unsigned in_it_block, const void *code,
                             uint32_t size)
{
    struct identity *identity = g_malloc(sizeof(*identity) + size);
    *identity = (struct identity){address, in_it_block};
    memcpy(identity->code, code, size);
    g_autoptr(GBytes) key = g_bytes_new_take(identity, sizeof(*identity) + size);

    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(block_numbers, key));
    if (number == 0) {
        number = blocks_by_number->len;
        g_ptr_array_add(blocks_by_number, key);
        g_hash_table_insert(block_numbers, g_bytes_ref(key), GUINT_TO_POINTER(number));
        sender_send((struct channel_message){.type = CHANNEL_BLOCK,
                                             .in_it_block = in_it_block,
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

static void emit_store(uint32_t number, uint64_t address, unsigned event_words)
{
    TCGLabel *retry = gen_new_label();
    TCGLabel *full = gen_new_label();
    TCGv_i64 cursor = tcg_temp_new_i64();
    TCGv_i64 next = tcg_temp_new_i64();
    TCGv_ptr place = temp_tcgv_ptr(tcgv_i64_temp(cursor));

    /* After QEMU's check for an exit request, which leaves without running the block. */
    tcg_ctx->emit_before_op = translation_first_instruction();
    gen_set_label(retry);
    tcg_gen_ld_i64(cursor, tcg_env, CURSOR_OFFSET);
    tcg_gen_addi_i64(next, cursor, (int64_t)sizeof(uint32_t) * (1 + event_words));
    if (event_words == 0) {
        tcg_gen_brcondi_i64(TCG_COND_TSTEQ, next, CHANNEL_SLOT_BYTES - 1, full);
    } else {
        tcg_gen_xor_i64(next, next, cursor);
        tcg_gen_brcondi_i64(TCG_COND_TSTNE, next, CHANNEL_SLOT_BYTES, full);
        tcg_gen_addi_i64(next, cursor, sizeof(uint32_t));
    }
    /* The upper half of this store is the zero that ends the slot. */
    tcg_gen_st_i64(tcg_constant_i64(number), place, 0);
    tcg_gen_st_i64(next, tcg_env, CURSOR_OFFSET);
    tcg_ctx->emit_before_op = NULL;

    gen_set_label(full);
    tcg_gen_call2(on_full_slot, &full_slot_helper, NULL, tcgv_ptr_temp(tcg_env),
                  tcgv_i64_temp(tcg_constant_i64((int64_t)address)));
    tcg_gen_br(retry);
}

/* The first word comes last, and stays zero if nothing happened, so the slot always has its end. */
void blocks_emit_event(TCGv_i64 happened, uint32_t word, TCGv_i64 access)
{
    TCGv_i64 cursor = tcg_temp_ebb_new_i64();
    TCGv_i64 product = tcg_temp_ebb_new_i64();
    TCGv_ptr place = temp_tcgv_ptr(tcgv_i64_temp(cursor));

    tcg_gen_ld_i64(cursor, tcg_env, CURSOR_OFFSET);
    tcg_gen_muli_i64(product, happened, word);
    if (access) {
        tcg_gen_st_i64(access, place, sizeof(uint32_t));
        tcg_gen_st_i32(tcg_constant_i32(0), place, DETAIL_ACCESS_WORDS * sizeof(uint32_t));
        tcg_gen_st32_i64(product, place, 0);
    } else {
        tcg_gen_st_i64(product, place, 0);
    }
    tcg_gen_muli_i64(product, happened, (int64_t)sizeof(uint32_t) * detail_words(word));
    tcg_gen_add_i64(cursor, cursor, product);
    tcg_gen_st_i64(cursor, tcg_env, CURSOR_OFFSET);
    tcg_temp_free_i64(product);
    tcg_temp_free_i64(cursor);
}

static void translate_code(CPUState *cpu, TranslationBlock *tb, int *max_instructions, vaddr pc,
                           void *code)
{
    uint64_t address = flow_address(cpu_env(cpu), pc);
    bool is_t32 = IS_AARCH32 && address != pc;
    /* Anything else gets a block that only raises an exception. */
    bool is_code = (is_t32 || pc % 4 == 0) && !(IS_AARCH32 && pc >= KERNEL_HELPERS);

    if (IS_AARCH32 && is_code) {
        translation_limit(max_instructions, pc, code);
    }
    qemu_ops->translate_code(cpu, tb, max_instructions, pc, code);
    shortcuts_drop_device_checks();
    if (is_code) {
        mappings_report(cpu_env(cpu), pc);
        mappings_report(cpu_env(cpu), pc + tb->size - 1);
        uint32_t number =
            number_block(address, is_t32 ? translation_in_it_block() : 0, code, tb->size);
        emit_store(number, address, translation_add_events(detail, is_t32, code));
    }
}

static unsigned count_instructions(const struct identity *block, uint64_t size)
{
    enum {
        FIRST_WIDE_T32 = 0xE800
    };
    unsigned count = 0;

    for (uint64_t at = 0; at < size; count++) {
        at += block->address & 1 && lduw_le_p(block->code + at) < FIRST_WIDE_T32 ? 2 : 4;
    }
    return count;
}

/* An access has words that look like anything, so the search goes forwards. */
static uint32_t *last_block(uint32_t *words, uint32_t *end)
{
    uint32_t *last = end - 1;

    for (; detail > DETAIL_BLOCKS && words < end; words += detail_words(*words)) {
        last = *words < DETAIL_FAILED_CONDITION ? words : last;
    }
    return last;
}

uint32_t *blocks_cut_last(uint32_t *words, uint32_t *end, uint64_t pc)
{
    uint32_t *last = last_block(words, end);
    gsize size;

    mmap_lock();
    const struct identity *block = g_bytes_get_data(blocks_by_number->pdata[*last], &size);
    uint64_t done = pc - block->address;
    if (done == 0) {
        end = last;
    } else if (done < size - sizeof(*block)) {
        unsigned instructions = count_instructions(block, done);
        uint32_t *kept = last + 1;
        while (kept < end && (*kept & DETAIL_INSTRUCTION_MASK) < instructions) {
            kept += detail_words(*kept);
        }
        end = kept;
        *last = number_block(block->address, block->in_it_block, block->code, done);
    }
    *end = 0;
    mmap_unlock();
    return end;
}

size_t blocks_count(const uint32_t *words, const uint32_t *end)
{
    size_t count = end - words;

    if (detail == DETAIL_CONDITIONS) {
        /* Here every event is one word, which makes for a much faster loop. */
        for (; words < end; words++) {
            count -= *words >= DETAIL_FAILED_CONDITION;
        }
    }
    for (; detail == DETAIL_ACCESSES && words < end; words += detail_words(*words)) {
        count -= *words >= DETAIL_FAILED_CONDITION ? detail_words(*words) : 0;
    }
    return count;
}

/* QEMU abandons a block here: for a fault, an atomic operation or a store to its own code. */
static void restore_state(CPUState *cpu, const TranslationBlock *tb, const uint64_t *data)
{
    qemu_ops->restore_state_to_opc(cpu, tb, data);
    thread_cut(cpu_env(cpu));
    /* With the slot empty, the exception that may follow cuts nothing more. */
    thread_report(cpu_env(cpu), CHANNEL_STOP_NONE, flow_pc(cpu_env(cpu)));
}

void blocks_instrument(CPUState *cpu)
{
    detail = channel->detail;
    block_numbers = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    blocks_by_number = g_ptr_array_new();
    g_ptr_array_add(blocks_by_number, NULL);
    qemu_ops = cpu->cc->tcg_ops;
    our_ops = *qemu_ops;
    our_ops.translate_code = translate_code;
    our_ops.restore_state_to_opc = restore_state;
    cpu->cc->tcg_ops = &our_ops;
}
