/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives a CPU the system registers of ETE, TRFCR, TRBE and CP14, and watches those that make its
 * context.
 */
#include "qemu/osdep.h"

#include "adapter.h"

#include "cpregs.h"
#include "internals.h"

enum {
    TRACE_REGISTERS = 1024,
    BUFFER_REGISTERS = 8,
    TRBIDR_OP2 = 7,
    TRBIDR_NOT_PROGRAMMABLE = 1 << 4,
    MDCR_E2TB_EL1_ACCESS = 1 << 24,
    ROM_ADDRESS_VALID = 3,
    OP1_EL2 = 4,
    OP1_EL12 = 5,
};

/* QEMU's own write function for each register that we watch. */
static GHashTable *watched;

static bool is_buffer_register(const ARMCPRegInfo *info)
{
    return info->opc0 == 3 && info->crn == 9;
}

static bool is_trace_filter(const ARMCPRegInfo *info)
{
    return info->opc0 == 3 && info->crn == 1;
}

static bool has_vhe(CPUARMState *env)
{
    return arm_current_el(env) == 2 && (arm_hcr_el2_eff(env) & HCR_E2H);
}

static uint64_t access_register(CPUARMState *env, const ARMCPRegInfo *info, bool is_write,
                                uint64_t value)
{
    unsigned op1 = info->opc1;

    if (is_trace_filter(info) && has_vhe(env)) {
        op1 = op1 == OP1_EL12 ? 0 : OP1_EL2;
    }
    struct plugin_access access = {
        .cpu = env_cpu(env)->cpu_index,
        .pc = env_cpu(env)->cc->get_pc(env_cpu(env)),
        .is_system_register = true,
        .is_write = is_write,
        .address = info->opc0 << 14 | op1 << 11 | info->crn << 7 | info->crm << 3 | info->opc2,
        .value = value,
    };
    if (device_access(&access)) {
        return access.value;
    }
    /* All CPUs must advertise the same features, so one without a TRBE says that EL3 owns it. */
    return is_buffer_register(info) && info->opc2 == TRBIDR_OP2 ? TRBIDR_NOT_PROGRAMMABLE : 0;
}

static uint64_t read_register(CPUARMState *env, const ARMCPRegInfo *info)
{
    return access_register(env, info, false, 0);
}

static void write_register(CPUARMState *env, const ARMCPRegInfo *info, uint64_t value)
{
    access_register(env, info, true, value);
}

static bool traps_to_el2(CPUARMState *env, const ARMCPRegInfo *info)
{
    if (is_buffer_register(info)) {
        return info->opc2 != TRBIDR_OP2 && !(env->cp15.mdcr_el2 & MDCR_E2TB_EL1_ACCESS);
    }
    if (is_trace_filter(info)) {
        return env->cp15.mdcr_el2 & MDCR_TTRF;
    }
    return env->cp15.cptr_el[2] &
           (arm_hcr_el2_eff(env) & HCR_E2H ? R_CPTR_EL2_TTA_MASK : R_HCPTR_TTA_MASK);
}

static CPAccessResult check_access(CPUARMState *env, const ARMCPRegInfo *info, bool is_read)
{
    bool is_at_el1 = arm_current_el(env) == 1;

    (void)is_read;
    if (info->opc1 == OP1_EL12 && !has_vhe(env)) {
        return CP_ACCESS_UNDEFINED;
    }
    if (is_at_el1 && info->opc0 == 2 && (env->cp15.cpacr_el1 & R_CPACR_EL1_TTA_MASK)) {
        return CP_ACCESS_TRAP_EL1;
    }
    return is_at_el1 && arm_is_el2_enabled(env) && traps_to_el2(env, info) ? CP_ACCESS_TRAP_EL2
                                                                           : CP_ACCESS_OK;
}

/* With a check to make, QEMU brings the PC up to date, which the register log needs. */
static CPAccessResult allow_access(CPUARMState *env, const ARMCPRegInfo *info, bool is_read)
{
    (void)env, (void)info, (void)is_read;
    return CP_ACCESS_OK;
}

static void define(ARMCPU *cpu, unsigned op0, unsigned op1, unsigned crn, unsigned crm,
                   unsigned op2)
{
    g_autofree char *name = g_strdup_printf("S%u_%u_C%u_C%u_%u", op0, op1, crn, crm, op2);
    const ARMCPRegInfo info = {
        .name = name,
        .state = ARM_CP_STATE_AA64,
        .opc0 = op0,
        .opc1 = op1,
        .crn = crn,
        .crm = crm,
        .opc2 = op2,
        .access = op1 >= OP1_EL2 ? PL2_RW : PL1_RW,
        .type = ARM_CP_IO | ARM_CP_NO_RAW | ARM_CP_NO_GDB,
        .accessfn = check_access,
        .readfn = read_register,
        .writefn = write_register,
    };

    define_one_arm_cp_reg(cpu, &info);
}

static void define_coprocessor_register(ARMCPU *cpu, unsigned crn, unsigned crm, unsigned op2)
{
    g_autofree char *name = g_strdup_printf("P14_1_C%u_C%u_%u", crn, crm, op2);
    const ARMCPRegInfo info = {
        .name = name,
        .cp = 14,
        .opc1 = 1,
        .crn = crn,
        .crm = crm,
        .opc2 = op2,
        .access = PL1_RW,
        .type = ARM_CP_IO | ARM_CP_NO_RAW | ARM_CP_NO_GDB,
        .accessfn = allow_access,
        .readfn = read_register,
        .writefn = write_register,
    };

    define_one_arm_cp_reg(cpu, &info);
}

static void write_watched(CPUARMState *env, const ARMCPRegInfo *info, uint64_t value)
{
    CPWriteFn *write = g_hash_table_lookup(watched, info);

    (write ? write : raw_write)(env, info, value);
    /* QEMU also writes registers on reset and for the debugger. */
    if (!current_cpu || !qemu_cpu_is_self(current_cpu)) {
        return;
    }
    if (info->opc0 == 2) {
        write_register(env, info, value);
    } else {
        cpus_report_context();
    }
}

static void reset_counter_frequency(CPUARMState *env, const ARMCPRegInfo *info)
{
    (void)info;
    env->cp15.c14_cntfrq = plugin->counter_hertz;
}

static void adjust(void *key, void *value, void *unused)
{
    static const char *const context_registers[] = {
        "CONTEXTIDR_EL1", "CONTEXTIDR_EL12", "CONTEXTIDR_EL2", "VTTBR_EL2", "VTTBR", NULL};
    ARMCPRegInfo *info = value;
    bool is_os_lock = plugin->has_trace_registers && info->state == ARM_CP_STATE_AA64 &&
                      strcmp(info->name, "OSLAR_EL1") == 0;

    (void)key, (void)unused;
    if (is_os_lock || g_strv_contains(context_registers, info->name)) {
        g_hash_table_insert(watched, info, info->writefn);
        if (!info->raw_writefn) {
            info->raw_writefn = info->writefn ? info->writefn : raw_write;
        }
        info->writefn = write_watched;
        info->type |= is_os_lock ? ARM_CP_IO : 0;
    } else if (strcmp(info->name, "CNTFRQ_EL0") == 0) {
        info->resetfn = reset_counter_frequency;
    } else if (strcmp(info->name, "MDRAR_EL1") == 0 || strcmp(info->name, "DBGDRAR") == 0) {
        info->resetvalue = plugin->rom_table ? plugin->rom_table | ROM_ADDRESS_VALID : 0;
    } else if (strcmp(info->name, "ID_AA64DFR0_EL1") == 0) {
        uint64_t id = info->resetvalue;
        id = FIELD_DP64(id, ID_AA64DFR0, TRACEVER, plugin->has_trace_registers);
        id = FIELD_DP64(id, ID_AA64DFR0, TRACEFILT, plugin->has_trace_registers);
        info->resetvalue = FIELD_DP64(id, ID_AA64DFR0, TRACEBUFFER, plugin->has_trace_buffer);
    }
}

void system_registers_define(ARMCPU *cpu)
{
    if (!watched) {
        watched = g_hash_table_new(NULL, NULL);
    }
    g_hash_table_foreach(cpu->cp_regs, adjust, NULL);
    for (unsigned word = 0; plugin->has_coprocessor_registers && word < TRACE_REGISTERS; word++) {
        define_coprocessor_register(cpu, word >> 7, word & 15, word >> 4 & 7);
    }
    if (plugin->has_trace_registers) {
        for (unsigned word = 0; word < TRACE_REGISTERS; word++) {
            define(cpu, 2, 1, word >> 7, word & 15, word >> 4 & 7);
        }
        define(cpu, 3, 0, 1, 2, 1);
        define(cpu, 3, OP1_EL2, 1, 2, 1);
        define(cpu, 3, OP1_EL12, 1, 2, 1);
    }
    for (unsigned op2 = 0; plugin->has_trace_buffer && op2 < BUFFER_REGISTERS; op2++) {
        define(cpu, 3, 0, 9, 11, op2);
    }
}
