/* The Cross Trigger Interface. */
#include "driver/access.h"
#include "driver/system.h"

enum {
    CTICONTROL = 0x000,
    CTIAPPPULSE = 0x01C,
    CTIINEN = 0x020,
    CTIOUTEN = 0x0A0,
    CTIGATE = 0x140,
};

void cssim_fw_cti_map_input(struct cssim_fw_device cti, unsigned trigger, uint32_t channels)
{
    set(cti, CTIINEN + 4 * trigger, channels);
}

void cssim_fw_cti_map_output(struct cssim_fw_device cti, unsigned trigger, uint32_t channels)
{
    set(cti, CTIOUTEN + 4 * trigger, channels);
}

void cssim_fw_cti_enable(struct cssim_fw_device cti, uint32_t shared_channels)
{
    set(cti, CTIGATE, shared_channels);
    set(cti, CTICONTROL, 1);
}

void cssim_fw_cti_disable(struct cssim_fw_device cti)
{
    set(cti, CTICONTROL, 0);
}

void cssim_fw_cti_pulse(struct cssim_fw_device cti, uint32_t channels)
{
    set(cti, CTIAPPPULSE, channels);
}
