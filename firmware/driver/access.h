/* Register access, for the driver's own files. */
#ifndef CSSIM_FW_ACCESS_H
#define CSSIM_FW_ACCESS_H

#include "driver/driver.h"

#define ENCODING(op0, op1, crn, crm, op2) \
    ((unsigned)((op0) << 14 | (op1) << 11 | (crn) << 7 | (crm) << 3 | (op2)))

static inline uint64_t get_system(struct cssim_fw_device device, unsigned encoding)
{
    return device.io->system_read(device.io->context, device.cpu, encoding);
}

static inline void set_system(struct cssim_fw_device device, unsigned encoding, uint64_t value)
{
    device.io->system_write(device.io->context, device.cpu, encoding, value);
}

/* The system register that stands for an offset in a trace unit's memory map. */
static inline unsigned encoding_of(unsigned offset)
{
    return ENCODING(2, 1, offset >> 9, offset >> 2 & 0xF, offset >> 6 & 7);
}

static inline uint32_t get(struct cssim_fw_device device, unsigned offset)
{
    return device.has_system_registers ? (uint32_t)get_system(device, encoding_of(offset))
                                       : device.io->read(device.io->context, device.base + offset);
}

static inline void set(struct cssim_fw_device device, unsigned offset, uint32_t value)
{
    if (device.has_system_registers) {
        set_system(device, encoding_of(offset), value);
    } else {
        device.io->write(device.io->context, device.base + offset, value);
    }
}

static inline void set_pair(struct cssim_fw_device device, unsigned offset, uint64_t value)
{
    if (device.has_system_registers) {
        set_system(device, encoding_of(offset), value);
    } else {
        set(device, offset, (uint32_t)value);
        set(device, offset + 4, (uint32_t)(value >> 32));
    }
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
