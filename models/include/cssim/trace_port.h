/* What a probe on a TPIU's port sees. */
#ifndef CSSIM_TRACE_PORT_H
#define CSSIM_TRACE_PORT_H

#include "cssim/platform.h"

/*
 * Takes bytes out of the probe's memory, oldest first, and returns their number: 0 if there are
 * none, or the node is no TPIU. They are whole frames, with frame syncs (FF FF FF 7F) between them.
 * Of the syncs that fill an idle port the probe keeps one.
 *
 * The memory holds the last `probe-size` bytes. What it had to let go counts in
 * `probe_overwritten`.
 */
size_t cssim_trace_port_read(struct cssim_platform *platform, size_t node, uint8_t *bytes,
                             size_t room);

#endif
