/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The calls of Arm's semihosting that a console and an exit need. QEMU's own would let the firmware
 * reach the host's files and shell, and would exit before the models had finished.
 */
#include "qemu/osdep.h"

#include "adapter.h"

#include "chardev/char.h"
#include "system/system.h"

#define FAILED UINT64_MAX

enum call {
    SYS_OPEN = 0x01,
    SYS_CLOSE = 0x02,
    SYS_WRITEC = 0x03,
    SYS_WRITE0 = 0x04,
    SYS_WRITE = 0x05,
    SYS_READ = 0x06,
    SYS_ISTTY = 0x09,
    SYS_SEEK = 0x0A,
    SYS_FLEN = 0x0C,
    SYS_EXIT = 0x18,
    SYS_EXIT_EXTENDED = 0x20,
};

enum {
    HANDLE_CONSOLE = 1,
    HANDLE_FEATURES,
    APPLICATION_EXIT = 0x20026,
    LONGEST_NAME = 32,
};

/* It tells a C library that SYS_EXIT_EXTENDED is there, and standard error too. */
static const uint8_t features[] = {'S', 'H', 'F', 'B', 3};
static uint64_t features_position;

static bool fetch(CPUState *cpu, uint64_t address, void *data, size_t size)
{
    return cpu_memory_rw_debug(cpu, address, data, size, false) == 0;
}

static uint64_t field(CPUState *cpu, uint64_t block, size_t index)
{
    size_t size = is_a64(cpu_env(cpu)) ? sizeof(uint64_t) : sizeof(uint32_t);
    uint8_t bytes[sizeof(uint64_t)];

    return fetch(cpu, block + index * size, bytes, size) ? ldn_le_p(bytes, (int)size) : FAILED;
}

/* Returns the bytes that it did not print. */
static uint64_t print(CPUState *cpu, uint64_t address, uint64_t size, bool ends_at_zero)
{
    for (uint8_t byte; size > 0 && fetch(cpu, address++, &byte, 1) && (byte || !ends_at_zero);
         size--) {
        qemu_chr_write_all(serial_hd(0), &byte, 1);
    }
    return size;
}

static uint64_t open_name(CPUState *cpu, uint64_t address, uint64_t length)
{
    char name[LONGEST_NAME + 1] = "";

    if (length > LONGEST_NAME || !fetch(cpu, address, name, length)) {
        return FAILED;
    }
    if (strcmp(name, ":semihosting-features") == 0) {
        features_position = 0;
        return HANDLE_FEATURES;
    }
    return strcmp(name, ":tt") == 0 ? HANDLE_CONSOLE : FAILED;
}

static uint64_t use_features(CPUState *cpu, enum call call, uint64_t block)
{
    if (call == SYS_SEEK) {
        features_position = MIN(field(cpu, block, 1), sizeof(features));
    } else if (call == SYS_READ) {
        uint64_t wanted = field(cpu, block, 2);
        uint64_t size = MIN(wanted, sizeof(features) - features_position);
        cpu_memory_rw_debug(cpu, field(cpu, block, 1), (void *)(features + features_position), size,
                            true);
        features_position += size;
        return wanted - size;
    }
    return call == SYS_FLEN ? sizeof(features) : call == SYS_WRITE ? FAILED : 0;
}

/* A read finds the end of the input. */
static uint64_t use_console(CPUState *cpu, enum call call, uint64_t block)
{
    if (call == SYS_WRITE) {
        return print(cpu, field(cpu, block, 1), field(cpu, block, 2), false);
    }
    return call == SYS_READ ? field(cpu, block, 2) : call == SYS_ISTTY;
}

static int exit_status(CPUState *cpu, enum call call, uint64_t parameter)
{
    if (call == SYS_EXIT && !is_a64(cpu_env(cpu))) {
        return parameter != APPLICATION_EXIT;
    }
    return field(cpu, parameter, 0) == APPLICATION_EXIT ? (uint8_t)field(cpu, parameter, 1) : 1;
}

static uint64_t answer(CPUState *cpu, enum call call, uint64_t parameter)
{
    switch (call) {
    case SYS_OPEN:
        return open_name(cpu, field(cpu, parameter, 0), field(cpu, parameter, 2));
    case SYS_WRITEC:
    case SYS_WRITE0:
        print(cpu, parameter, call == SYS_WRITEC ? 1 : UINT64_MAX, call == SYS_WRITE0);
        return 0;
    case SYS_CLOSE:
    case SYS_WRITE:
    case SYS_READ:
    case SYS_ISTTY:
    case SYS_SEEK:
    case SYS_FLEN:
        return field(cpu, parameter, 0) == HANDLE_CONSOLE    ? use_console(cpu, call, parameter)
               : field(cpu, parameter, 0) == HANDLE_FEATURES ? use_features(cpu, call, parameter)
                                                             : FAILED;
    case SYS_EXIT:
    case SYS_EXIT_EXTENDED:
        firmware_end(PLUGIN_EXITED, (uint64_t)exit_status(cpu, call, parameter));
        return 0;
    default:
        return FAILED;
    }
}

void semihosting_answer(CPUState *cpu)
{
    CPUARMState *env = cpu_env(cpu);

    if (is_a64(env)) {
        env->xregs[0] = answer(cpu, (uint32_t)env->xregs[0], env->xregs[1]);
        env->pc += 4;
    } else {
        env->regs[0] = (uint32_t)answer(cpu, env->regs[0], env->regs[1]);
        env->regs[15] += env->thumb ? 2 : 4;
    }
}
