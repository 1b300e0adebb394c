/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the CPUs through their turns, exceptions and returns, by wrapping QEMU's own hooks. */
#include "qemu/osdep.h"

#include "adapter.h"

#include "accel/tcg/cpu-ops.h"
#include "exec/translation-block.h"
#include "internals.h"
#include "qemu/main-loop.h"
#include "system/cpu-timers.h"
#include "system/cpus.h"

enum {
    /* A CPU's turn, in instructions, is picked from this range by the seed. */
    SHORTEST_TURN = 100000,
    LONGEST_TURN = 300000,
    BRIEF_TURN = 1000,
    FAULT_STATUS_MASK = 0x3f,
    FAULT_STATUS_ALIGNMENT = 0x21,
};

static const TCGCPUOps *qemu_ops;
static TCGCPUOps our_ops;
static GRand *turns;
static CPUState *traced;
static bool is_taking_exception;
static CPUState *interrupted; /* by its own broadcast TLB flush: see end_turn */
static int64_t count_at_turn;
static struct plugin_totals totals;

CPUState *cpus_traced(void)
{
    return traced;
}

const struct plugin_totals *cpus_totals(void)
{
    return &totals;
}

static struct plugin_context context_of(CPUARMState *env)
{
    return (struct plugin_context){
        .context_id = env->cp15.contextidr_el[1],
        .context_id_el2 = env->cp15.contextidr_el[2],
        .vmid = extract64(env->cp15.vttbr_el2, 48, 16),
        .level = arm_current_el(env),
        .is_host = (arm_hcr_el2_eff(env) & HCR_TGE) != 0,
        .is_aarch32 = !is_a64(env),
    };
}

void cpus_report_context(void)
{
    if (!traced) {
        return;
    }
    const struct plugin_context context = context_of(cpu_env(traced));
    blocks_report(traced);
    plugin->context(traced->cpu_index, &context);
    blocks_open(traced);
}

static void shorten_turn(CPUState *cpu)
{
    int64_t turn = g_rand_int_range(turns, SHORTEST_TURN, LONGEST_TURN);

    if (interrupted == cpu) {
        interrupted = NULL;
    } else if (interrupted) {
        turn = BRIEF_TURN;
    }
    if (cpu->icount_budget > turn) {
        cpu->icount_budget = turn;
        cpu->neg.icount_decr.u16.low = MIN(turn, UINT16_MAX);
        cpu->icount_extra = turn - cpu->neg.icount_decr.u16.low;
    }
}

static void begin_turn(CPUState *cpu)
{
    shorten_turn(cpu);
    blocks_set_detail(cpu, plugin->detail(cpu->cpu_index));
    if (blocks_detail(cpu->tcg_cflags) != DETAIL_NONE) {
        BQL_LOCK_GUARD();
        device_catch_up();
        traced = cpu;
        count_at_turn = icount_get_raw();
        blocks_open(cpu);
        cpus_report_context();
    }
}

static void end_turn(CPUState *cpu)
{
    /*
     * A broadcast TLB flush ends a turn. A 32-bit kernel makes thousands while the other CPUs spin,
     * with no YIELD, so those get little time until this one goes on.
     */
    if (!cpu_work_list_empty(cpu) && !arm_el_is_aa64(cpu_env(cpu), 1)) {
        interrupted = cpu;
    }
    if (traced == cpu) {
        BQL_LOCK_GUARD();
        device_catch_up();
        totals.instructions += icount_get_raw() - count_at_turn;
        traced = NULL;
    }
    firmware_note_turn(cpu);
}

static void translate_code(CPUState *cpu, TranslationBlock *tb, int *max_instructions, vaddr pc,
                           void *code)
{
    bool is_traced = blocks_detail(tb->cflags) != DETAIL_NONE;

    if (is_traced && !is_a64(cpu_env(cpu))) {
        translation_limit(max_instructions, pc, code);
    }
    qemu_ops->translate_code(cpu, tb, max_instructions, pc, code);
    if (is_traced) {
        blocks_instrument(cpu_env(cpu), tb, pc, code);
    }
}

/* QEMU abandons a block here: for a fault, or to run a device access in a block of its own. */
static void restore_state(CPUState *cpu, const TranslationBlock *tb, const uint64_t *data)
{
    qemu_ops->restore_state_to_opc(cpu, tb, data);
    if (traced) {
        blocks_report(cpu);
        plugin->cut(flow_pc(cpu_env(cpu)));
        blocks_open(cpu);
    }
}

static bool take_interrupt(CPUState *cpu, int requests)
{
    if (requests & CPU_INTERRUPT_CATCH_UP) {
        cpu->interrupt_request &= ~CPU_INTERRUPT_CATCH_UP;
        device_catch_up();
    }
    return qemu_ops->cpu_exec_interrupt(cpu, (int)cpu->interrupt_request);
}

static enum plugin_exception kind_of_synchronous(uint32_t syndrome)
{
    switch (syn_get_ec(syndrome)) {
    case EC_AA32_BKPT:
    case EC_AA64_BKPT:
    case EC_BREAKPOINT:
    case EC_BREAKPOINT_SAME_EL:
    case EC_SOFTWARESTEP:
    case EC_SOFTWARESTEP_SAME_EL:
        return PLUGIN_INSTRUCTION_DEBUG;
    case EC_WATCHPOINT:
    case EC_WATCHPOINT_SAME_EL:
        return PLUGIN_DATA_DEBUG;
    case EC_PCALIGNMENT:
    case EC_SPALIGNMENT:
        return PLUGIN_ALIGNMENT;
    case EC_INSNABORT:
    case EC_INSNABORT_SAME_EL:
        return PLUGIN_INSTRUCTION_FAULT;
    case EC_DATAABORT:
    case EC_DATAABORT_SAME_EL:
        return (syndrome & FAULT_STATUS_MASK) == FAULT_STATUS_ALIGNMENT ? PLUGIN_ALIGNMENT
                                                                        : PLUGIN_DATA_FAULT;
    default:
        return PLUGIN_TRAP;
    }
}

/* A 32-bit kernel knows these only by their vectors. */
static enum plugin_exception kind_in_aarch32(int exception)
{
    switch (exception) {
    case EXCP_BKPT:
        return PLUGIN_INSTRUCTION_DEBUG;
    case EXCP_PREFETCH_ABORT:
        return PLUGIN_INSTRUCTION_FAULT;
    case EXCP_DATA_ABORT:
        return PLUGIN_DATA_FAULT;
    default:
        return PLUGIN_TRAP;
    }
}

static enum plugin_exception kind_of(CPUState *cpu)
{
    switch (cpu->exception_index) {
    case EXCP_SWI:
    case EXCP_HVC:
    case EXCP_SMC:
        return PLUGIN_CALL;
    case EXCP_IRQ:
    case EXCP_VIRQ:
    case EXCP_NMI:
    case EXCP_VINMI:
        return PLUGIN_IRQ;
    case EXCP_FIQ:
    case EXCP_VFIQ:
    case EXCP_VFNMI:
        return PLUGIN_FIQ;
    case EXCP_VSERR:
        return PLUGIN_SYSTEM_ERROR;
    default:
        return arm_el_is_aa64(cpu_env(cpu), 1)
                   ? kind_of_synchronous(cpu_env(cpu)->exception.syndrome)
                   : kind_in_aarch32(cpu->exception_index);
    }
}

static bool comes_from_inside_block(int exception)
{
    return exception == EXCP_UDEF || exception == EXCP_BKPT || exception == EXCP_HYP_TRAP ||
           exception == EXCP_DATA_ABORT;
}

static void take_exception(CPUState *cpu)
{
    CPUARMState *env = cpu_env(cpu);
    int index = cpu->exception_index;
    enum plugin_exception kind = kind_of(cpu);
    uint64_t return_address = flow_pc(env);
    /* QEMU answers these itself, so to the trace they are ordinary instructions. */
    bool is_firmware_call = arm_is_psci_call(ARM_CPU(cpu), index);

    if (index == EXCP_SEMIHOST) {
        semihosting_answer(cpu);
        return;
    }
    if (is_firmware_call) {
        firmware_note_psci_call(cpu);
    }
    /* CPU_SUSPEND does not come back here. */
    is_taking_exception = !is_firmware_call;
    qemu_ops->do_interrupt(cpu);
    is_taking_exception = false;
    watchdog_note_exception(return_address, flow_pc(env));
    firmware_note_exception(cpu, return_address);
    if (!traced || is_firmware_call) {
        return;
    }
    blocks_report(cpu);
    if (comes_from_inside_block(index)) {
        totals.trapped += plugin->cut(return_address);
    }
    const struct plugin_context context = context_of(env);
    plugin->exception(cpu->cpu_index, kind, &context, return_address, flow_pc(env));
    if (plugin->room(cpu->cpu_index) == 0) {
        device_catch_up();
    }
    blocks_open(cpu);
}

static void on_level_change(ARMCPU *cpu, void *unused)
{
    (void)cpu, (void)unused;
    if (!is_taking_exception) {
        cpus_report_context();
    }
}

void cpus_follow(uint32_t seed)
{
    CPUState *cpu;

    turns = g_rand_new_with_seed(seed);
    qemu_ops = first_cpu->cc->tcg_ops;
    our_ops = *qemu_ops;
    our_ops.cpu_exec_enter = begin_turn;
    our_ops.cpu_exec_exit = end_turn;
    our_ops.translate_code = translate_code;
    our_ops.restore_state_to_opc = restore_state;
    our_ops.cpu_exec_interrupt = take_interrupt;
    our_ops.do_interrupt = take_exception;
    first_cpu->cc->tcg_ops = &our_ops;

    CPU_FOREACH(cpu)
    {
        arm_register_el_change_hook(ARM_CPU(cpu), on_level_change, NULL);
        system_registers_define(ARM_CPU(cpu));
    }
}
