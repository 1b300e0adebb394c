/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The adapter for QEMU's user mode. Include it after qemu/osdep.h. */
#ifndef CSSIM_ADAPTER_H
#define CSSIM_ADAPTER_H

#include "qemu.h"

#include "../shared/translation.h"
#include "channel.h"

/* QEMU compiles the adapter twice. Some system calls exist only on armhf. */
#ifdef TARGET_AARCH64
#define IS_AARCH32 false
#define IS_ARMHF_CALL(number, name) ((void)(number), (void)#name, false)
#else
#define IS_AARCH32 true
#define IS_ARMHF_CALL(number, name) ((number) == TARGET_NR_##name)
#endif

/* Translated code needs a pointer in the CPU's state. Only M-profile CPUs use this one. */
#define BLOCK_CURSOR sau.rbar

/* sender.c. There is no channel in a program that the traced program executes. */
extern struct channel *channel;
void sender_open(void);
/* False if nobody listens. */
bool sender_send(struct channel_message message, const void *payload);
void sender_leave(void);

/* blocks.c */
void blocks_instrument(CPUState *cpu);
/* The last block of these words ran only up to `pc`. Returns their new end, and puts a zero there.
 */
uint32_t *blocks_cut_last(uint32_t *words, uint32_t *end, uint64_t pc);
size_t blocks_count(const uint32_t *words, const uint32_t *end);

/* shortcuts.c. Edits the block that has just been translated. */
void shortcuts_drop_device_checks(void);

/* threads.c */
void thread_report(CPUArchState *env, enum channel_stop stop, uint64_t address);
/* The thread's last block ran only up to the PC. */
void thread_cut(CPUArchState *env);

/* mappings.c. The caller holds the mmap lock. */
void mappings_report(CPUArchState *env, uint64_t address);
void mappings_forget(uint64_t address, uint64_t size);

/* clock.c */
void clock_fix(void);
void clock_count_blocks(size_t blocks);
void clock_follow_host(void);
void clock_answer(int number, const abi_long *arguments, abi_long *result);
long clock_wait(int *pending, long number, long *arguments);

/* identity.c */
void identity_fix(void);
void identity_to_host(int number, abi_long *arguments);
void identity_to_guest(int number, const abi_long *arguments, abi_long *result);

/* listing.c. Edits what getdents64 gave, and returns the size that is left. */
abi_long listing_hide_drafts(abi_ulong address, abi_long size);

/* random.c */
void random_fix(bool fixed);
void random_answer(int number, const abi_long *arguments, abi_long result);

/* exec.c */
/* Given writev's arguments on the host, sends the text to cssim instead if it is that failure. */
bool exec_divert_load_failure(const long *arguments);
long exec_program(int *pending, long number, long *arguments);

/* syscalls.c. A system call on the host that a pending signal interrupts; -1 and errno. */
long host_syscall(int *pending, long number, const long *arguments);

#endif
