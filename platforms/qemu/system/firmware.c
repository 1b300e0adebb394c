/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How bare-metal firmware ends: by its own call, or where it can plainly never go on. */
#include "qemu/osdep.h"

#include "adapter.h"

#include "hw/arm/virt.h"
#include "internals.h"
#include "kvm-consts.h"
#include "qemu/main-loop.h"
#include "semihosting/semihost.h"
#include "system/cpus.h"
#include "system/runstate.h"

#define A64_BRANCH_TO_SELF 0x14000000U
#define A32_BRANCH_TO_SELF 0xEAFFFFFEU
#define T32_BRANCH_TO_SELF 0xE7FEU

static struct plugin_ending ending;

static bool is_firmware(void)
{
    return semihosting_enabled(false);
}

const struct plugin_ending *firmware_ending(void)
{
    return &ending;
}

/* No CPU runs on while QEMU's main loop wakes up, so that the run repeats. */
void firmware_end(enum plugin_end cause, uint64_t value)
{
    CPUState *cpu;

    if (ending.cause != PLUGIN_STOPPED) {
        return;
    }
    ending = (struct plugin_ending){cause, value};
    CPU_FOREACH(cpu)
    {
        cpu_pause(cpu);
    }
    qemu_system_shutdown_request(SHUTDOWN_CAUSE_GUEST_SHUTDOWN);
}

/* All of an ELF file is in RAM, so a vector below that is the one from reset. */
void firmware_note_exception(CPUState *cpu, uint64_t from)
{
    CPUARMState *env = cpu_env(cpu);

    if (plugin->ends_when_stuck && !(arm_sctlr(env, arm_current_el(env)) & SCTLR_M) &&
        flow_pc(env) < VIRT_MACHINE(current_machine)->memmap[VIRT_MEM].base) {
        firmware_end(PLUGIN_NO_VECTORS, from & ~UINT64_C(1));
    }
}

void firmware_note_psci_call(CPUState *cpu)
{
    CPUARMState *env = cpu_env(cpu);
    uint64_t function = is_a64(env) ? env->xregs[0] : env->regs[0];

    if (is_firmware() && function == QEMU_PSCI_0_2_FN_SYSTEM_OFF) {
        firmware_end(PLUGIN_EXITED, 0);
    } else if (is_firmware() && function == QEMU_PSCI_0_2_FN_SYSTEM_RESET) {
        firmware_end(PLUGIN_RESET, cpu->cc->get_pc(cpu));
    }
}

static bool branches_to_itself(CPUState *cpu)
{
    CPUARMState *env = cpu_env(cpu);
    bool is_t32 = flow_pc(env) & 1;
    uint8_t code[sizeof(uint32_t)] = {0};

    return cpu_memory_rw_debug(cpu, cpu->cc->get_pc(cpu), code, is_t32 ? 2 : 4, false) == 0 &&
           (uint32_t)ldl_le_p(code) == (is_a64(env) ? A64_BRANCH_TO_SELF
                                        : is_t32    ? T32_BRANCH_TO_SELF
                                                    : A32_BRANCH_TO_SELF);
}

/* A higher level may take an interrupt that a lower one has masked. */
static bool spins_for_ever(CPUState *cpu)
{
    CPUARMState *env = cpu_env(cpu);

    return (env->daif & (PSTATE_I | PSTATE_F)) == (PSTATE_I | PSTATE_F) &&
           arm_current_el(env) == arm_highest_el(env) && branches_to_itself(cpu);
}

static bool each_is_off_or(bool (*is_stuck)(CPUState *cpu))
{
    CPUState *cpu;

    CPU_FOREACH(cpu)
    {
        bool is_off = ARM_CPU(cpu)->power_state == PSCI_OFF && cpu_work_list_empty(cpu);
        if (!is_off && !is_stuck(cpu)) {
            return false;
        }
    }
    return true;
}

void firmware_note_turn(CPUState *cpu)
{
    if (plugin->ends_when_stuck && spins_for_ever(cpu) && each_is_off_or(spins_for_ever)) {
        BQL_LOCK_GUARD();
        firmware_end(PLUGIN_SPINNING, cpu->cc->get_pc(cpu));
    }
}

bool firmware_may_be_working(void)
{
    return is_firmware() && !(plugin->ends_when_stuck && each_is_off_or(branches_to_itself));
}
