/* Memory for the sinks of a machine that has no guest to give them any. */
#ifndef CSSIM_RAM_H
#define CSSIM_RAM_H

#include "cssim/platform.h"

struct ram;

struct ram *ram_new(void);
void ram_free(struct ram *ram);

/* Adds less than 2 GiB of zeros, and returns their address. */
uint64_t ram_add(struct ram *ram, size_t size);

/* Where these bytes are kept, or NULL if they are not all there. */
uint8_t *ram_find(const struct ram *ram, uint64_t address, size_t size);

struct cssim_memory ram_interface(struct ram *ram);

#endif
