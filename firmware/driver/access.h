/* Register access, for the driver's own files. */
#ifndef CSSIM_FW_ACCESS_H
#define CSSIM_FW_ACCESS_H

#include "driver/driver.h"

static inline uint32_t get(struct cssim_fw_device device, unsigned offset)
{
    return device.io->read(device.io->context, device.base + offset);
}

static inline void set(struct cssim_fw_device device, unsigned offset, uint32_t value)
{
    device.io->write(device.io->context, device.base + offset, value);
}

static inline void set_pair(struct cssim_fw_device device, unsigned offset, uint64_t value)
{
    set(device, offset, (uint32_t)value);
    set(device, offset + 4, (uint32_t)(value >> 32));
}

/* Waits until the bits of `mask` read as `value`. */
static inline enum cssim_fw_status await(struct cssim_fw_device device, unsigned offset,
                                         uint32_t mask, uint32_t value)
{
    for (uint32_t reads = 0; reads < device.io->poll_limit; reads++) {
        if ((get(device, offset) & mask) == value) {
            return CSSIM_FW_OK;
        }
    }
    return CSSIM_FW_TIMEOUT;
}

#endif
