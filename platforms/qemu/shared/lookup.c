/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every indirect branch looks up its next block. This answers the usual case with no further call,
 * which wins back some of what tracing costs. It suits A-profile CPUs without BTI, as ours are.
 */
#include "qemu/osdep.h"

#include "translation.h"

#include "accel/tcg/tb-hash.h"

enum {
    FPEXC_ENABLED = 1 << 30
};

WRAP(const void *, helper_lookup_tb_ptr, (CPUArchState * env));

/* The state that picks a translation, of which QEMU keeps only a part in `hflags`. */
static CPUARMTBFlags current_flags(CPUArchState *env)
{
    CPUARMTBFlags flags = env->hflags;

    if (!is_a64(env)) {
        DP_TBFLAG_A32(flags, VECLEN, env->vfp.vec_len);
        DP_TBFLAG_A32(flags, VECSTRIDE, env->vfp.vec_stride);
        if (env->vfp.xregs[ARM_VFP_FPEXC] & FPEXC_ENABLED) {
            DP_TBFLAG_A32(flags, VFPEN, 1);
        }
        DP_TBFLAG_AM32(flags, THUMB, env->thumb);
        DP_TBFLAG_AM32(flags, CONDEXEC, env->condexec_bits);
    }
    return flags;
}

static bool is_debugged(CPUState *cpu)
{
    return !QTAILQ_EMPTY(&cpu->breakpoints) || cpu->singlestep_enabled ||
           EX_TBFLAG_ANY(cpu_env(cpu)->hflags, SS_ACTIVE);
}

const void *wrap_helper_lookup_tb_ptr(CPUArchState *env)
{
    CPUState *cpu = env_cpu(env);
    const vaddr pc = is_a64(env) ? env->pc : env->regs[15];
    const uint32_t place = tb_jmp_cache_hash_func(pc);
    const TranslationBlock *tb = qatomic_read(&cpu->tb_jmp_cache->array[place].tb);
    const CPUARMTBFlags flags = current_flags(env);

    if (likely(tb && cpu->tb_jmp_cache->array[place].pc == pc && tb->flags == flags.flags &&
               tb->cs_base == flags.flags2 && tb_cflags(tb) == cpu->tcg_cflags &&
               !is_debugged(cpu))) {
        return tb->tc.ptr;
    }
    return real_helper_lookup_tb_ptr(env);
}
