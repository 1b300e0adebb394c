/* The power of a CPU's trace unit. */
#ifndef CSSIM_POWER_H
#define CSSIM_POWER_H

#include "cssim/platform.h"

/*
 * Removes or restores the power of the CPU that an ETMv4 or an ETE belongs to. Returns whether the
 * unit has power now: TRCPDCR can keep an ETMv4's on, and other nodes never lose theirs.
 *
 * A unit that loses power first puts out its trace, which takes time. Its registers and claim tags
 * are then reset, the OS lock is set, and its CPU's TRBE is disabled. Until the power is back,
 * accesses fail, but for those to an ETMv4's TRCPDCR, TRCPDSR, software lock and management IDs.
 */
bool cssim_platform_set_power(struct cssim_platform *platform, size_t node, bool is_on);

#endif
