/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "qemu/osdep.h"

#include "translation.h"

#include "target/arm/tcg/translate.h"
#include "tcg/tcg-internal.h"
#include "tcg/tcg-temp-internal.h"

enum {
    MOST_INSTRUCTIONS = DETAIL_INSTRUCTION_MASK + 1,
    CONDITION_ALWAYS = 0xE,
    IT_STATE_PARAMETER = 1,
};

/* The same few temporaries serve every event, since a block may have only so many. */
struct instrumenter {
    unsigned instruction;
    unsigned words;
    TCGv_i64 address;
    TCGv_i64 value;
    TCGv_i64 other;
    TCGv_i64 happened;
    TCGv_i64 part;
    TCGv_i64 access;
};

/* A trace unit takes the old CP15ISB for a waypoint, but QEMU would translate on past it. */
static bool may_be_barrier(const uint8_t *code)
{
    uint32_t word = ldl_le_p(code);
    return (word & 0x0FFF0FFF) == 0x0E070F95 || (word & 0x0FFFFFFF) == 0x0F95EE07;
}

void translation_limit(int *max_instructions, vaddr pc, const uint8_t *code)
{
    int in_page = (int)-(pc | TARGET_PAGE_MASK);

    *max_instructions = MIN(*max_instructions, MOST_INSTRUCTIONS);
    for (int at = 0; code && at + 4 <= MIN(in_page, 4 * *max_instructions); at += 2) {
        if (may_be_barrier(code + at)) {
            *max_instructions = at / 4 + 1;
        }
    }
}

TCGOp *translation_first_instruction(void)
{
    TCGOp *op = QTAILQ_FIRST(&tcg_ctx->ops);
    while (op->opc != INDEX_op_insn_start) {
        op = QTAILQ_NEXT(op, link);
    }
    return op;
}

static unsigned it_condition(TCGOp *start)
{
    uint64_t state = tcg_get_insn_start_param(start, IT_STATE_PARAMETER);
    return state & 0xF ? state >> 4 : CONDITION_ALWAYS;
}

unsigned translation_in_it_block(void)
{
    TCGOp *start = translation_first_instruction();

    return it_condition(start) < CONDITION_ALWAYS
               ? 4 - ctz64(tcg_get_insn_start_param(start, IT_STATE_PARAMETER))
               : 0;
}

/* The commonest branches are spared the test, which the next address makes needless. */
static unsigned a32_condition(uint32_t instruction)
{
    return extract32(instruction, 25, 3) == 5 ? CONDITION_ALWAYS : instruction >> 28;
}

static void emit_after(TCGOp *op)
{
    tcg_ctx->emit_before_op = QTAILQ_NEXT(op, link);
}

static void add_condition(struct instrumenter *in, TCGOp *start, unsigned condition)
{
    DisasCompare passes;
    TCGv_i32 fails = tcg_temp_new_i32();

    emit_after(start);
    arm_test_cc(&passes, (int)condition);
    tcg_gen_setcondi_i32(tcg_invert_cond(passes.cond), fails, passes.value, 0);
    tcg_gen_extu_i32_i64(in->happened, fails);
    blocks_emit_event(in->happened, DETAIL_FAILED_CONDITION | in->instruction, NULL);
    in->words++;
}

/* An operand is copied before its operation, which may write over it. */
static void copy(TCGv_i64 to, TCGArg operand)
{
    TCGTemp *from = arg_temp(operand);

    if (from->base_type == TCG_TYPE_I32) {
        tcg_gen_extu_i32_i64(to, temp_tcgv_i32(from));
    } else {
        tcg_gen_mov_i64(to, temp_tcgv_i64(from));
    }
}

static void emit_access(struct instrumenter *in, TCGv_i64 happened, TCGv_i64 value, MemOpIdx how,
                        uint32_t direction)
{
    unsigned whole = memop_size(get_memop(how));
    unsigned size = MIN(whole, sizeof(uint32_t));

    for (unsigned done = 0; done < whole; done += size) {
        unsigned place = get_memop(how) & MO_BSWAP ? whole - size - done : done;
        tcg_gen_extract_i64(in->part, value, 8 * place, 8 * size);
        tcg_gen_addi_i64(in->access, in->address, done);
        tcg_gen_deposit_i64(in->access, in->access, in->part, 32, 32);
        blocks_emit_event(happened,
                          DETAIL_ACCESS | direction | size << DETAIL_SIZE_SHIFT | in->instruction,
                          in->access);
        in->words += DETAIL_ACCESS_WORDS;
    }
}

static bool is_load(const TCGOp *op)
{
    return op->opc == INDEX_op_qemu_ld_i32 || op->opc == INDEX_op_qemu_ld_i64;
}

static bool is_store(const TCGOp *op)
{
    return op->opc == INDEX_op_qemu_st_i32 || op->opc == INDEX_op_qemu_st8_i32 ||
           op->opc == INDEX_op_qemu_st_i64;
}

/* The operands are the value, the address and the kind of access. */
static void add_plain_access(struct instrumenter *in, TCGOp *op)
{
    tcg_ctx->emit_before_op = op;
    copy(in->address, op->args[1]);
    emit_after(op);
    copy(in->value, op->args[0]);
    emit_access(in, tcg_constant_i64(1), in->value, op->args[2], is_store(op) ? DETAIL_STORE : 0);
}

/* With one thread, a store-exclusive is a load, a choice of the old or new value, and a store. */
static bool starts_exclusive(TCGOp *load)
{
    TCGOp *choice = QTAILQ_NEXT(load, link);

    return (choice->opc == INDEX_op_movcond_i32 || choice->opc == INDEX_op_movcond_i64) &&
           choice->args[1] == load->args[0] && is_store(QTAILQ_NEXT(choice, link));
}

static void add_exclusive(struct instrumenter *in, TCGOp *choice, TCGOp *store)
{
    tcg_ctx->emit_before_op = choice;
    copy(in->happened, choice->args[1]);
    copy(in->other, choice->args[2]);
    tcg_gen_setcond_i64(TCG_COND_EQ, in->happened, in->happened, in->other);
    emit_after(store);
    copy(in->address, store->args[1]);
    copy(in->value, store->args[0]);
    emit_access(in, in->happened, in->value, store->args[2], DETAIL_STORE);
}

/*
 * With several, it is a call, and so is SWP. The operands are the old value, the CPU, the address,
 * the expected value unless it is SWP, the new value and the kind of access.
 */
static void add_atomic(struct instrumenter *in, TCGOp *call, bool is_swap)
{
    const TCGArg *rest = call->args + (is_swap ? 3 : 4);
    MemOpIdx how = arg_temp(rest[1])->val;

    tcg_ctx->emit_before_op = call;
    copy(in->address, call->args[2]);
    copy(in->happened, call->args[3]);
    copy(in->value, rest[0]);
    emit_after(call);
    copy(in->other, call->args[0]);
    if (is_swap) {
        tcg_gen_movi_i64(in->happened, 1);
        emit_access(in, in->happened, in->other, how, 0);
    } else {
        tcg_gen_setcond_i64(TCG_COND_EQ, in->happened, in->happened, in->other);
    }
    emit_access(in, in->happened, in->value, how, DETAIL_STORE);
}

static bool calls(TCGOp *op, const char *prefix)
{
    return op->opc == INDEX_op_call && g_str_has_prefix(tcg_call_info(op)->name, prefix);
}

/* Returns QEMU's next operation. */
static TCGOp *add_accesses(struct instrumenter *in, TCGOp *op)
{
    TCGOp *next = QTAILQ_NEXT(op, link);

    if (is_load(op) && starts_exclusive(op)) {
        add_exclusive(in, next, QTAILQ_NEXT(next, link));
        return tcg_ctx->emit_before_op;
    }
    if (is_load(op) || is_store(op)) {
        add_plain_access(in, op);
    } else if (calls(op, "atomic_cmpxchg") || calls(op, "atomic_xchg")) {
        add_atomic(in, op, calls(op, "atomic_xchg"));
    }
    return next;
}

unsigned translation_add_events(enum detail detail, bool is_t32, const uint8_t *code)
{
    if (detail < DETAIL_CONDITIONS) {
        return 0;
    }
    struct instrumenter in = {
        .address = tcg_temp_new_i64(),
        .value = tcg_temp_new_i64(),
        .other = tcg_temp_new_i64(),
        .happened = tcg_temp_new_i64(),
        .part = tcg_temp_new_i64(),
        .access = tcg_temp_new_i64(),
    };
    unsigned started = 0;

    /* What QEMU has freed by now may be in use where our code goes. */
    tcg_temp_ebb_reset_freed(tcg_ctx);
    for (TCGOp *op = translation_first_instruction(), *next; op; op = next) {
        next = QTAILQ_NEXT(op, link);
        if (op->opc == INDEX_op_insn_start) {
            in.instruction = started++;
            unsigned condition =
                is_t32 ? it_condition(op)
                       : a32_condition(ldl_le_p(code + sizeof(uint32_t) * in.instruction));
            if (condition < CONDITION_ALWAYS) {
                add_condition(&in, op, condition);
            }
        } else if (detail == DETAIL_ACCESSES) {
            next = add_accesses(&in, op);
        }
    }
    tcg_ctx->emit_before_op = NULL;
    return in.words;
}
