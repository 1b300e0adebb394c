/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives each guest thread a slot, and reports what it ran up to each exception. */
#include "qemu/osdep.h"

#include "adapter.h"

#include "user-internals.h"

#include "signal-common.h"
#include "target/arm/syndrome.h"

WRAP(void, cpu_loop, (CPUArchState * env));
WRAP(int, cpu_exec, (CPUState * cpu));
WRAP(void, setup_frame,
     (int signal, struct target_sigaction *action, target_sigset_t *mask, CPUArchState *env));
WRAP(void, setup_rt_frame,
     (int signal, struct target_sigaction *action, target_siginfo_t *info, target_sigset_t *mask,
      CPUArchState *env));

static _Atomic bool slot_taken[CHANNEL_SLOTS];
static _Atomic uint32_t threads_started;

static __thread struct channel_slot *slot;
static __thread bool in_kernel;

static void release_slot(void *taken)
{
    *(_Atomic bool *)taken = false;
}

static GPrivate slot_owner = G_PRIVATE_INIT(release_slot);

static void take_slot(CPUArchState *env)
{
    uint32_t index = 0;
    while (atomic_exchange(&slot_taken[index], true)) {
        if (++index == CHANNEL_SLOTS) {
            sender_send((struct channel_message){.type = CHANNEL_TOO_MANY_THREADS}, NULL);
            _exit(EXIT_FAILURE);
        }
    }
    g_private_set(&slot_owner, (void *)&slot_taken[index]);
    slot = &channel->slots[index];
    slot->thread = threads_started++;
    if (slot->generation++ == 0) {
        channel->slots_used++;
    }
    env->BLOCK_CURSOR = slot->words;
}

void thread_cut(CPUArchState *env)
{
    if (env->BLOCK_CURSOR != slot->words) {
        env->BLOCK_CURSOR = blocks_cut_last(slot->words, env->BLOCK_CURSOR, flow_pc(env));
    }
}

void thread_report(CPUArchState *env, enum channel_stop stop, uint64_t address)
{
    size_t words = env->BLOCK_CURSOR - slot->words;
    uint64_t generation = slot->generation;

    sender_send((struct channel_message){.type = CHANNEL_RUN,
                                         .payload_bytes = words * sizeof(uint32_t),
                                         .stop = stop,
                                         .thread = slot->thread,
                                         .slot = slot - channel->slots,
                                         .slot_generation = generation,
                                         .address = address},
                slot->words);
    clock_count_blocks(blocks_count(slot->words, env->BLOCK_CURSOR));
    slot->words[0] = 0;
    atomic_store_explicit(&slot->generation, generation + 1, memory_order_release);
    env->BLOCK_CURSOR = slot->words;
    in_kernel = stop != CHANNEL_STOP_NONE;
}

void wrap_cpu_loop(CPUArchState *env)
{
    if (threads_started == 0) {
        sender_open();
        if (channel) {
            blocks_instrument(env_cpu(env));
        }
        if (channel && channel->repeatable) {
            clock_fix();
            identity_fix();
            random_fix(true);
        }
    }
    if (channel) {
        take_slot(env);
    }
    real_cpu_loop(env);
}

static enum channel_stop stop_for(const CPUArchState *env, int exception)
{
    enum {
        FAULT_STATUS_MASK = IS_AARCH32 ? 0x1f : 0x3f,
        FAULT_STATUS_ALIGNMENT = IS_AARCH32 ? 0x1 : 0x21
    };
    uint32_t syndrome = env->exception.syndrome;

    switch (exception) {
    case EXCP_SWI:
        return CHANNEL_STOP_SYSTEM_CALL;
    case EXCP_UDEF:
    case EXCP_SEMIHOST:
        return CHANNEL_STOP_UNDEFINED;
    case EXCP_BKPT:
        return CHANNEL_STOP_BREAKPOINT;
    case EXCP_KERNEL_TRAP:
        return CHANNEL_STOP_FETCH_FAULT;
    case EXCP_PREFETCH_ABORT:
        return !IS_AARCH32 && syn_get_ec(syndrome) == EC_PCALIGNMENT ? CHANNEL_STOP_ALIGNMENT
                                                                     : CHANNEL_STOP_FETCH_FAULT;
    case EXCP_DATA_ABORT:
        return ((IS_AARCH32 ? env->exception.fsr : syndrome) & FAULT_STATUS_MASK) ==
                       FAULT_STATUS_ALIGNMENT
                   ? CHANNEL_STOP_ALIGNMENT
                   : CHANNEL_STOP_DATA_FAULT;
    default:
        return CHANNEL_STOP_NONE;
    }
}

int wrap_cpu_exec(CPUState *cpu)
{
    CPUArchState *env = cpu_env(cpu);

    in_kernel = false;
    int exception = real_cpu_exec(cpu);
    enum channel_stop stop = stop_for(env, exception);
    if (channel && stop != CHANNEL_STOP_NONE) {
        /* These come after the last block; the others come from an instruction inside it. */
        if (exception != EXCP_SWI && exception != EXCP_PREFETCH_ABORT &&
            exception != EXCP_KERNEL_TRAP) {
            thread_cut(env);
        }
        thread_report(env, stop, flow_pc(env));
    }
    return exception;
}

static void report_signal(CPUArchState *env)
{
    if (channel && !in_kernel) {
        thread_report(env, CHANNEL_STOP_SIGNAL, flow_pc(env));
    }
}

void wrap_setup_frame(int signal, struct target_sigaction *action, target_sigset_t *mask,
                      CPUArchState *env)
{
    report_signal(env);
    real_setup_frame(signal, action, mask, env);
}

void wrap_setup_rt_frame(int signal, struct target_sigaction *action, target_siginfo_t *info,
                         target_sigset_t *mask, CPUArchState *env)
{
    report_signal(env);
    real_setup_rt_frame(signal, action, info, mask, env);
}
