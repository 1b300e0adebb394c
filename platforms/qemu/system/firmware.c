/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How bare-metal firmware ends: by its own call, or where it can plainly never go on. */
#include "qemu/osdep.h"

#include "adapter.h"

#include "hw/arm/virt.h"
#include "internals.h"
#include "qemu/main-loop.h"
#include "system/runstate.h"

#define A64_BRANCH_TO_SELF 0x14000000U
#define A32_BRANCH_TO_SELF 0xEAFFFFFEU
#define T32_BRANCH_TO_SELF 0xE7FEU

static struct plugin_ending ending;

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

static bool is_spinning(CPUState *cpu)
{
    CPUARMState *env = cpu_env(cpu);
    bool is_t32 = flow_pc(env) & 1;
    uint8_t code[sizeof(uint32_t)] = {0};

    /* A higher level may take what a lower one has masked. */
    return (env->daif & (PSTATE_I | PSTATE_F)) == (PSTATE_I | PSTATE_F) &&
           arm_current_el(env) == arm_highest_el(env) &&
           cpu_memory_rw_debug(cpu, cpu->cc->get_pc(cpu), code, is_t32 ? 2 : 4, false) == 0 &&
           (uint32_t)ldl_le_p(code) == (is_a64(env) ? A64_BRANCH_TO_SELF
                                        : is_t32    ? T32_BRANCH_TO_SELF
                                                    : A32_BRANCH_TO_SELF);
}

void firmware_note_turn(CPUState *cpu)
{
    CPUState *other;

    if (!plugin->ends_when_stuck || !is_spinning(cpu)) {
        return;
    }
    CPU_FOREACH(other)
    {
        bool is_off = ARM_CPU(other)->power_state == PSCI_OFF && cpu_work_list_empty(other);
        if (!is_off && !is_spinning(other)) {
            return;
        }
    }
    BQL_LOCK_GUARD();
    firmware_end(PLUGIN_SPINNING, cpu->cc->get_pc(cpu));
}
