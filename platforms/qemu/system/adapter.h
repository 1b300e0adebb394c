/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The adapter for QEMU's `virt` machine, under -icount. Include it after qemu/osdep.h. */
#ifndef CSSIM_SYSTEM_ADAPTER_H
#define CSSIM_SYSTEM_ADAPTER_H

#include "../shared/translation.h"
#include "plugin.h"

/* device.c */
extern const struct plugin *plugin;
/* Brings the models up to the virtual clock, and the clock up to them. Needs the BQL. */
void device_catch_up(void);
bool device_access(struct plugin_access *access);

/* blocks.c */
enum detail blocks_detail(uint32_t cflags);
/* Only between runs of the CPU, so that different kinds of translation are never chained. */
void blocks_set_detail(CPUState *cpu, enum detail detail);
void blocks_instrument(CPUArchState *env, TranslationBlock *tb, vaddr pc, const void *code);
/* Hands the ring's entries to the plugin. Call `blocks_open` before the CPU runs on. */
void blocks_report(CPUState *cpu);
void blocks_open(CPUState *cpu);

/* QEMU's Arm CPUs leave this one free. It asks for a catch-up before the next block. */
#define CPU_INTERRUPT_CATCH_UP CPU_INTERRUPT_TGT_INT_2

/* cpus.c */
void cpus_follow(uint32_t seed);
/* The CPU whose execution is being reported, or NULL. */
CPUState *cpus_traced(void);
void cpus_report_context(void);
const struct plugin_totals *cpus_totals(void);

/* firmware.c */
/* Stops every CPU, and shuts down. Needs the BQL. */
void firmware_end(enum plugin_end cause, uint64_t value);
const struct plugin_ending *firmware_ending(void);
void firmware_note_exception(CPUState *cpu, uint64_t from);
void firmware_note_psci_call(CPUState *cpu);
void firmware_note_turn(CPUState *cpu);
/* Unlike a kernel, firmware can compute for any time with no exception. */
bool firmware_may_be_working(void);

/* memory.c */
bool memory_is_ram(uint64_t address, size_t size);
void memory_read(uint64_t address, void *data, size_t size);
void memory_write(uint64_t address, const void *data, size_t size);
struct plugin_translation memory_translate(unsigned cpu, uint64_t address);

/* semihosting.c */
void semihosting_answer(CPUState *cpu);

/* system_registers.c */
void system_registers_define(ARMCPU *cpu);

/* watchdog.c */
void watchdog_start(void);
void watchdog_note_exception(uint64_t from, uint64_t vector);

#endif
