/* What a benchmark needs around a platform: memory for an ETR, and a way for the driver. */
#ifndef CSSIM_BENCHMARK_RIG_H
#define CSSIM_BENCHMARK_RIG_H

#include "cssim/cssim.h"
#include "driver/system.h"

#include <string.h>
#include <time.h>

enum {
    RIG_BUFFER_BYTES = 1 << 20
};

static inline bool rig_write_memory(void *context, uint64_t address, const void *data, size_t size)
{
    return address + size <= RIG_BUFFER_BYTES && memcpy((uint8_t *)context + address, data, size);
}

static inline struct cssim_memory rig_memory(void)
{
    static uint8_t bytes[RIG_BUFFER_BYTES];
    return (struct cssim_memory){bytes, NULL, rig_write_memory};
}

static inline uint32_t rig_read_register(void *platform, uint64_t address)
{
    uint32_t value;

    cssim_platform_read(platform, address, &value);
    return value;
}

static inline void rig_write_register(void *platform, uint64_t address, uint32_t value)
{
    cssim_platform_write(platform, address, value);
}

static inline struct cssim_fw_io rig_io(struct cssim_platform *platform)
{
    return (struct cssim_fw_io){platform, rig_read_register, rig_write_register, UINT32_MAX};
}

static inline struct cssim_fw_device rig_claim(const struct cssim_fw_io *io, uint64_t base)
{
    struct cssim_fw_device device = {io, base};

    cssim_fw_claim(device);
    return device;
}

static inline void rig_enable_etr(struct cssim_fw_device etr)
{
    cssim_fw_tmc_enable(etr, CSSIM_FW_TMC_CIRCULAR,
                        &(struct cssim_fw_etr_buffer){0, RIG_BUFFER_BYTES, NULL, 15});
}

static inline void rig_flush(struct cssim_fw_device etr)
{
    for (cssim_fw_tmc_begin_flush(etr, true); !cssim_fw_tmc_has_flushed(etr);) {
    }
}

static inline double rig_seconds_since(clock_t start)
{
    return (double)(clock() - start) / CLOCKS_PER_SEC;
}

#endif
