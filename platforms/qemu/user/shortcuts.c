/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Wins back what tracing costs, from work that QEMU does for debuggers and devices. A traced
 * program has neither. The blocks, and so the flow, stay the same.
 */
#include "qemu/osdep.h"

#include "adapter.h"

#include "exec/translator.h"

WRAP(bool, translator_use_goto_tb, (DisasContextBase * context, vaddr target));

/* With no MMU, a page that goes away takes its blocks with it, and the jumps to them. */
bool wrap_translator_use_goto_tb(DisasContextBase *context, vaddr target)
{
    (void)target;
    return real_translator_use_goto_tb(context, context->pc_first);
}

void shortcuts_drop_device_checks(void)
{
    const intptr_t flag =
        (intptr_t)offsetof(ArchCPU, parent_obj.neg.can_do_io) - (intptr_t)offsetof(ArchCPU, env);

    for (TCGOp *op = QTAILQ_FIRST(&tcg_ctx->ops), *next; op; op = next) {
        next = QTAILQ_NEXT(op, link);
        if (op->opc == INDEX_op_st8_i32 && arg_temp(op->args[1]) == tcgv_ptr_temp(tcg_env) &&
            (intptr_t)op->args[2] == flag) {
            tcg_op_remove(tcg_ctx, op);
        }
    }
}
