/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The device `cssim`: it loads the plugin, maps its registers, and keeps it on the virtual clock.
 */
#include "qemu/osdep.h"

#include "adapter.h"

#include "exec/address-spaces.h"
#include "exec/cpu-common.h"
#include "hw/arm/virt.h"
#include "hw/irq.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "qemu/seqlock.h"
#include "system/cpu-timers-internal.h"
#include "system/cpus.h"
#include "system/runstate.h"
#include "system/system.h"
#include <dlfcn.h>

#define TYPE_CSSIM "cssim"
OBJECT_DECLARE_SIMPLE_TYPE(CssimState, CSSIM)

struct CssimState {
    DeviceState parent;
    uint32_t seed;
    Notifier exit;
};

enum {
    VIRT_SHARED_INTERRUPTS = 256,
    FIRST_PPI = 16,
    INTERRUPTS_PER_CPU = 32,
};

const struct plugin *plugin;
/* A table walk for the TRBE could lead back to our own registers. */
static bool is_in_models;

/* Register accesses and stalls take the models' time, and the guest must see it pass. */
static void delay_clock(int64_t nanoseconds)
{
    seqlock_write_lock(&timers_state.vm_clock_seqlock, &timers_state.vm_clock_lock);
    qatomic_set_i64(&timers_state.qemu_icount_bias, timers_state.qemu_icount_bias + nanoseconds);
    seqlock_write_unlock(&timers_state.vm_clock_seqlock, &timers_state.vm_clock_lock);
}

void device_catch_up(void)
{
    CPUState *traced = cpus_traced();
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);

    if (traced) {
        blocks_report(traced);
    }
    is_in_models = true;
    int64_t lead = plugin->catch_up(current_cpu ? current_cpu->cpu_index : 0, now) - now;
    is_in_models = false;
    if (lead > 0) {
        delay_clock(lead);
    }
    if (traced) {
        blocks_open(traced);
    }
}

bool device_access(struct plugin_access *access)
{
    device_catch_up();
    is_in_models = true;
    bool is_there = plugin->access(access);
    is_in_models = false;
    device_catch_up();

    /* The access is the last instruction of its block, so the very next one is traced. */
    if (current_cpu &&
        plugin->detail(current_cpu->cpu_index) != blocks_detail(current_cpu->tcg_cflags)) {
        cpu_exit(current_cpu);
    }
    return is_there;
}

/* With PC-relative translation, the PC is known only to be in the right page. */
static uint64_t pc_of_access(CPUState *cpu)
{
    uint64_t data[TARGET_INSN_START_EXTRA_WORDS + 1];
    uint64_t pc = cpu->cc->get_pc(cpu);

    return cpu_unwind_state_data(cpu, cpu->mem_io_pc, data) ? (pc & TARGET_PAGE_MASK) | data[0]
                                                            : pc;
}

static bool is_from_instruction(void)
{
    return qemu_in_vcpu_thread() && current_cpu->neg.can_do_io;
}

static uint64_t access_memory(uint64_t address, bool is_write, uint64_t value)
{
    struct plugin_access access = {.is_write = is_write, .address = address, .value = value};

    /* The debugger may look too, but not another device or a table walk. */
    if (is_in_models || (!is_from_instruction() && runstate_is_running())) {
        return 0;
    }
    if (is_from_instruction()) {
        access.cpu = current_cpu->cpu_index;
        access.pc = pc_of_access(current_cpu);
    }
    device_access(&access);
    return access.value;
}

static uint64_t read_register(void *base, hwaddr offset, unsigned size)
{
    (void)size;
    return access_memory((uintptr_t)base + offset, false, 0);
}

static void write_register(void *base, hwaddr offset, uint64_t value, unsigned size)
{
    (void)size;
    access_memory((uintptr_t)base + offset, true, value);
}

static void map(const MemoryRegionOps *operations, uint64_t base, uint64_t size)
{
    MemoryRegion *region = g_new(MemoryRegion, 1);

    memory_region_init_io(region, NULL, operations, (void *)(uintptr_t)base, TYPE_CSSIM, size);
    memory_region_add_subregion_overlap(get_system_memory(), base, region, 1);
}

static void map_registers(uint64_t base, uint64_t size)
{
    static const MemoryRegionOps operations = {
        .read = read_register,
        .write = write_register,
        .endianness = DEVICE_LITTLE_ENDIAN,
        .valid = {.min_access_size = 1, .max_access_size = 8},
        .impl = {.min_access_size = 4, .max_access_size = 4},
    };

    map(&operations, base, size);
}

static uint64_t read_stimulus(void *base, hwaddr offset, unsigned size)
{
    (void)base, (void)offset, (void)size;
    return 0;
}

static void write_stimulus(void *base, hwaddr offset, uint64_t value, unsigned size)
{
    if (is_in_models || !is_from_instruction()) {
        return;
    }
    CPUARMState *env = cpu_env(current_cpu);
    const struct plugin_stimulus stimulus = {
        (uintptr_t)base + offset, value,       (uint8_t)size, (uint8_t)current_cpu->cpu_index,
        arm_is_secure(env),       !is_a64(env)};

    device_catch_up();
    is_in_models = true;
    plugin->stimulate(&stimulus);
    is_in_models = false;
    device_catch_up();
}

/* The width of a store is the size of its packet, so it must arrive as it is. */
static void map_stimulus(uint64_t base, uint64_t size)
{
    static const MemoryRegionOps operations = {
        .read = read_stimulus,
        .write = write_stimulus,
        .endianness = DEVICE_LITTLE_ENDIAN,
        .valid = {.min_access_size = 1, .max_access_size = 8, .unaligned = true},
        .impl = {.min_access_size = 1, .max_access_size = 8, .unaligned = true},
    };

    map(&operations, base, size);
}

static void set_interrupt(unsigned cpu, bool level)
{
    unsigned line = VIRT_SHARED_INTERRUPTS + cpu * INTERRUPTS_PER_CPU + FIRST_PPI + PLUGIN_TRBE_PPI;

    qemu_set_irq(qdev_get_gpio_in(VIRT_MACHINE(current_machine)->gic, (int)line), level);
}

static void finish(Notifier *notifier, void *unused)
{
    (void)notifier, (void)unused;
    /* After a failure the CPUs may be anywhere, and nothing is to be kept. */
    if (!runstate_is_running() && !cpus_traced()) {
        struct plugin_ending ending = *firmware_ending();
        if (ending.cause == PLUGIN_STOPPED) {
            ending.value = first_cpu->cc->get_pc(first_cpu);
        }
        plugin->finish(cpus_totals(), ending);
    }
}

static void realize(DeviceState *device, Error **errp)
{
    static struct plugin_host host = {
        NULL,        map_registers, map_stimulus,     memory_is_ram,
        memory_read, memory_write,  memory_translate, set_interrupt,
    };
    CssimState *state = CSSIM(device);
    void *library = dlopen(getenv(PLUGIN_PATH_VARIABLE), RTLD_NOW);
    plugin_start *start = library ? dlsym(library, PLUGIN_START_SYMBOL) : NULL;

    if (!start) {
        error_setg(errp, "cannot load the models: %s", dlerror());
        return;
    }
    host.tree = current_machine->fdt;
    plugin = start(&host);
    cpus_follow(state->seed);
    watchdog_start();
    state->exit.notify = finish;
    qemu_add_exit_notifier(&state->exit);
}

static void init_class(ObjectClass *class, void *unused)
{
    static const Property properties[] = {DEFINE_PROP_UINT32("seed", CssimState, seed, 1)};

    (void)unused;
    DEVICE_CLASS(class)->realize = realize;
    DEVICE_CLASS(class)->hotpluggable = false;
    device_class_set_props(DEVICE_CLASS(class), properties);
}

static const TypeInfo types[] = {{
    .name = TYPE_CSSIM,
    .parent = TYPE_DEVICE,
    .instance_size = sizeof(CssimState),
    .class_init = init_class,
}};

DEFINE_TYPES(types)
