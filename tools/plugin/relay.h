/*
 * The models' way to the guest's memory and interrupts, from either thread. Only QEMU's thread
 * touches the guest, and only while it waits for the other, so that runs repeat. Writes and
 * interrupts are held until then. Reads and translations wait for it, and fetch ahead.
 */
#ifndef CSSIM_PLUGIN_RELAY_H
#define CSSIM_PLUGIN_RELAY_H

#include "cssim/platform.h"
#include "plugin/second_thread.h"
#include "qemu/system/plugin.h"

struct relay *relay_new(const struct plugin_host *host, struct second_thread *thread);
struct cssim_memory relay_memory(struct relay *relay);
void relay_set_interrupt(struct relay *relay, unsigned cpu, bool level);

/* These two are for QEMU's thread, while the other is not busy. */
void relay_deliver(struct relay *relay);
/* Drops what was fetched ahead, as the guest may be about to reprogram a sink. */
void relay_forget(struct relay *relay);

#endif
