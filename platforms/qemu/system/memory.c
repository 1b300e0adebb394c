/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sinks' way to memory. Anything but the guest's RAM gives a bus error. */
#include "qemu/osdep.h"

#include "adapter.h"

#include "exec/address-spaces.h"
#include "hw/arm/virt.h"
#include "internals.h"

enum {
    MDCR_E2TB_EL1_OWNS = 1 << 25
};

bool memory_is_ram(uint64_t address, size_t size)
{
    uint64_t offset = address - VIRT_MACHINE(current_machine)->memmap[VIRT_MEM].base;

    return offset < current_machine->ram_size && size <= current_machine->ram_size - offset;
}

void memory_read(uint64_t address, void *data, size_t size)
{
    address_space_read(&address_space_memory, address, MEMTXATTRS_UNSPECIFIED, data, size);
}

void memory_write(uint64_t address, const void *data, size_t size)
{
    address_space_write(&address_space_memory, address, MEMTXATTRS_UNSPECIFIED, data, size);
}

struct plugin_translation memory_translate(unsigned cpu, uint64_t address)
{
    CPUARMState *env = cpu_env(qemu_get_cpu((int)cpu));
    ARMMMUIdx regime = ARMMMUIdx_E10_1;
    GetPhysAddrResult result = {0};
    ARMMMUFaultInfo fault = {0};

    if (arm_is_el2_enabled(env) && !(env->cp15.mdcr_el2 & MDCR_E2TB_EL1_OWNS)) {
        regime = arm_hcr_el2_eff(env) & HCR_E2H ? ARMMMUIdx_E20_2 : ARMMMUIdx_E2;
    }
    if (get_phys_addr(env, address, MMU_DATA_STORE, MO_8, regime, &result, &fault)) {
        return (struct plugin_translation){0, fault.stage2 ? 2 : 1, arm_fi_to_lfsc(&fault)};
    }
    return (struct plugin_translation){result.f.phys_addr};
}
