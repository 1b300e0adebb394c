/* Writes to an STM's channels, which the flow keeps too. */
#ifndef CSSIM_MACHINE_STIMULUS_H
#define CSSIM_MACHINE_STIMULUS_H

#include "cssim/stm.h"
#include "machine/machine.h"

/* False if a guaranteed write found the path blocked, and so was not made. */
bool machine_stimulate(struct machine *machine, size_t node, const struct cssim_stimulus *write);

/* Reads from an STM what a decoder must know about it. */
struct trace_source machine_describe_stm(const struct machine *machine, size_t node);

#endif
