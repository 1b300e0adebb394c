/* Funnels and replicators. */
#include "driver/access.h"

enum {
    FUNCTL = 0x000,
    PRICTL = 0x004,
    IDFILTER0 = 0x000,
    IDFILTER1 = 0x004,

    DROP_ALL_IDS = 0xFF,
};

void cssim_fw_funnel_set(struct cssim_fw_device funnel, uint8_t enabled_inputs, unsigned hold_time,
                         uint32_t priorities)
{
    set(funnel, PRICTL, priorities);
    set(funnel, FUNCTL, hold_time << 8 | enabled_inputs);
}

void cssim_fw_replicator_set(struct cssim_fw_device replicator, unsigned open_outputs)
{
    set(replicator, IDFILTER0, open_outputs & 1 ? 0 : DROP_ALL_IDS);
    set(replicator, IDFILTER1, open_outputs & 2 ? 0 : DROP_ALL_IDS);
}
