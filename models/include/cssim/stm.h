/* What an STM traces: writes to its channels, and hardware events. */
#ifndef CSSIM_STM_PORTS_H
#define CSSIM_STM_PORTS_H

#include "cssim/platform.h"

/* The places in a channel. Add CSSIM_STM_INVARIANT for a write that drops rather than stalls. */
enum {
    CSSIM_STM_DATA_MARKED_TIMESTAMPED = 0x00,
    CSSIM_STM_DATA_MARKED = 0x08,
    CSSIM_STM_DATA_TIMESTAMPED = 0x10,
    CSSIM_STM_DATA = 0x18,
    CSSIM_STM_FLAG_TIMESTAMPED = 0x60,
    CSSIM_STM_FLAG = 0x68,
    CSSIM_STM_TRIGGER_TIMESTAMPED = 0x70,
    CSSIM_STM_TRIGGER = 0x78,
    CSSIM_STM_INVARIANT = 0x80,
    CSSIM_STM_CHANNEL_BYTES = 0x100,
};

enum {
    CSSIM_STM_EVENT_MASTER = 0x80,
    /* How long a guaranteed write waits before the path is taken to be blocked. */
    CSSIM_STM_LONGEST_STALL = 1 << 22,
};

struct cssim_stimulus {
    uint64_t value;
    uint32_t offset; /* from the STM's `stimulus_base` */
    uint8_t size;    /* 1, 2, 4 or 8 bytes */
    uint8_t cpu;     /* its number, from 0 */
    bool is_secure;
    bool is_aarch32;
};

/*
 * Makes writes, one after the other, while time passes: each takes the STM's `write-cycles`, and
 * any stall. One long call is far faster than many short ones, with the same result. A write that
 * the STM does not take up, such as to a disabled or reserved place, counts in `writes_ignored`.
 *
 * Returns `count`; or 0 if the node is no STM; or the index of a write that found the path blocked.
 */
size_t cssim_stm_write(struct cssim_platform *platform, size_t node,
                       const struct cssim_stimulus *writes, size_t count);

/* Raises one of an STM's hardware events. It ignores one that it lacks. */
void cssim_stm_event(struct cssim_platform *platform, size_t node, unsigned event);

/* Makes an STM end its last byte and begin to send all that it holds. Other nodes do nothing. */
void cssim_stm_flush(struct cssim_platform *platform, size_t node);

/* The master that an STM gives to a CPU's writes. */
uint8_t cssim_stm_master(const struct cssim_node_config *stm, unsigned cpu, bool is_secure);

/* The size of an STM's channels in the memory map; 0 for any other node. */
uint64_t cssim_stm_stimulus_bytes(const struct cssim_node_config *node);

/* The STM whose channels hold an address, and the offset in them. False if there is none. */
bool cssim_stm_locate(const struct cssim_platform *platform, uint64_t address,
                      struct cssim_register_place *place);

#endif
