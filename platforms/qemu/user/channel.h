/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The shared memory through which the QEMU adapter tells cssim what ran.
 *
 * Translated code appends words to its thread's slot: block numbers, each followed by its events if
 * cssim asks for them. The adapter moves a slot's contents to the ring when the slot fills or the
 * thread takes an exception. Slots are shared too, so that cssim can read what a killed thread left
 * behind. The address of T32 code is odd.
 */
#ifndef CSSIM_CHANNEL_H
#define CSSIM_CHANNEL_H

#include "../shared/detail.h"

#include <stdatomic.h>
#include <stdint.h>

/* QEMU's environment: the channel's System V ID, and the prefix of the guest's own variables. */
#define CHANNEL_ID_VARIABLE "CSSIM_CHANNEL"
#define CHANNEL_GUEST_PREFIX "CSSIM_GUEST_"

/* The name under which the mapping of QEMU's vDSO is reported. */
#define CHANNEL_VDSO_NAME "[vdso]"

/* Part of the name of a run directory that is still being written. */
#define CHANNEL_DRAFT_MARK ".cssim-draft-"

enum {
    CHANNEL_RING_BYTES = 8 << 20,
    CHANNEL_SLOT_BYTES = 64 << 10,
    CHANNEL_SLOTS = 4096,
    CHANNEL_MESSAGE_ALIGNMENT = 32,
    /* Above Linux's highest process ID, so that it never names a host process. */
    CHANNEL_GUEST_PID = 5000000,
};

enum channel_message_type {
    CHANNEL_PADDING, /* fills the end of the ring */
    CHANNEL_BLOCK,   /* the next block number, from 1, is `address`; payload: its code */
    CHANNEL_MAPPING, /* code lies at `address`; payload: struct channel_mapping */
    CHANNEL_RUN,     /* payload: words; then `stop` happened at `address` */
    CHANNEL_FORK,
    CHANNEL_EXEC, /* payload: the path */
    CHANNEL_EXEC_FAILED,
    CHANNEL_LOAD_FAILED, /* payload: the dynamic loader's message, which was not printed */
    CHANNEL_TOO_MANY_THREADS,
    /* The reader makes these two itself. */
    CHANNEL_LEFTOVER, /* payload: words, up to the number of a block that had only begun */
    CHANNEL_DAMAGED,
};

enum channel_stop {
    CHANNEL_STOP_NONE, /* the thread goes on at `address` */
    CHANNEL_STOP_SYSTEM_CALL,
    CHANNEL_STOP_UNDEFINED,
    CHANNEL_STOP_BREAKPOINT,
    CHANNEL_STOP_ALIGNMENT,
    CHANNEL_STOP_FETCH_FAULT,
    CHANNEL_STOP_DATA_FAULT,
    CHANNEL_STOP_SIGNAL,
    CHANNEL_STOP_COUNT,
};

struct channel_message {
    uint32_t payload_bytes;
    uint8_t type;
    uint8_t stop;
    uint8_t in_it_block; /* of a block, as for cssim_block_from_aarch32 */
    uint32_t thread;     /* from 0, in order of starting */
    uint32_t slot;
    uint64_t slot_generation;
    uint64_t address;
};

struct channel_mapping {
    uint64_t size;
    uint64_t file_offset;
    char path[]; /* empty for memory that no file backs */
};

struct channel_slot {
    uint32_t thread;
    /* Rises once the contents are in the ring and the slot is empty again. */
    _Atomic uint64_t generation;
    /* Ended by a zero. */
    uint32_t words[(CHANNEL_SLOT_BYTES - 16) / 4];
};

struct channel {
    struct channel_slot slots[CHANNEL_SLOTS];
    uint8_t ring[CHANNEL_RING_BYTES];
    _Alignas(64) _Atomic uint64_t written;
    _Alignas(64) _Atomic uint64_t consumed;
    _Alignas(64) _Atomic uint32_t slots_used;
    uint32_t repeatable; /* set by cssim: fix the clocks, random sources and process ID */
    uint32_t detail;     /* set by cssim: enum detail */
};

static inline uint64_t channel_message_bytes(uint32_t payload_bytes)
{
    const uint64_t mask = CHANNEL_MESSAGE_ALIGNMENT - 1;
    return (sizeof(struct channel_message) + payload_bytes + mask) & ~mask;
}

#endif
