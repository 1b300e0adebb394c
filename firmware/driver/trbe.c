/* The Trace Buffer Unit. */
#include "driver/access.h"

enum {
    TRBLIMITR_EL1 = ENCODING(3, 0, 9, 11, 0),
    TRBPTR_EL1 = ENCODING(3, 0, 9, 11, 1),
    TRBBASER_EL1 = ENCODING(3, 0, 9, 11, 2),
    TRBSR_EL1 = ENCODING(3, 0, 9, 11, 3),
    TRBIDR_EL1 = ENCODING(3, 0, 9, 11, 7),

    LIMIT_ENABLE = 1 << 0,
    LIMIT_CIRCULAR = 3 << 1,
    LIMIT_IGNORE_TRIGGERS = 3 << 3,
    STATUS_STOPPED = 1 << 17,
    STATUS_WRAPPED = 1 << 20,
    ID_OWNED_ABOVE = 1 << 4,
};

enum cssim_fw_status cssim_fw_trbe_enable(struct cssim_fw_device trbe, uint64_t address,
                                          uint64_t size)
{
    if (get_system(trbe, TRBIDR_EL1) & ID_OWNED_ABOVE) {
        return CSSIM_FW_CLAIMED;
    }
    cssim_fw_trbe_disable(trbe);
    set_system(trbe, TRBSR_EL1, 0);
    set_system(trbe, TRBBASER_EL1, address);
    set_system(trbe, TRBPTR_EL1, address);
    set_system(trbe, TRBLIMITR_EL1,
               (address + size) | LIMIT_CIRCULAR | LIMIT_IGNORE_TRIGGERS | LIMIT_ENABLE);
    return CSSIM_FW_OK;
}

void cssim_fw_trbe_flush(struct cssim_fw_device trbe)
{
    trbe.io->trace_barrier(trbe.io->context, trbe.cpu);
}

void cssim_fw_trbe_disable(struct cssim_fw_device trbe)
{
    set_system(trbe, TRBLIMITR_EL1, get_system(trbe, TRBLIMITR_EL1) & ~(uint64_t)LIMIT_ENABLE);
}

uint64_t cssim_fw_trbe_write_offset(struct cssim_fw_device trbe)
{
    uint64_t base = get_system(trbe, TRBBASER_EL1);
    return get_system(trbe, TRBPTR_EL1) - base;
}

bool cssim_fw_trbe_has_wrapped(struct cssim_fw_device trbe)
{
    return get_system(trbe, TRBSR_EL1) & STATUS_WRAPPED;
}

bool cssim_fw_trbe_has_failed(struct cssim_fw_device trbe)
{
    return get_system(trbe, TRBSR_EL1) & STATUS_STOPPED;
}
