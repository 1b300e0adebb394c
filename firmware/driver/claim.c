/* The software lock and the claim protocol, which all components share. */
#include "driver/access.h"

#define UNLOCK_KEY 0xC5ACCE55U

enum {
    CLAIMSET = 0xFA0,
    CLAIMCLR = 0xFA4,
    LAR = 0xFB0,

    CLAIM_EXTERNAL = 1 << 0,
    CLAIM_SELF_HOSTED = 1 << 1,
    CLAIM_EITHER = CLAIM_EXTERNAL | CLAIM_SELF_HOSTED,
};

static void set_lock(struct cssim_fw_device device, uint32_t key)
{
    if (!device.has_system_registers) {
        set(device, LAR, key);
    }
}

enum cssim_fw_status cssim_fw_claim(struct cssim_fw_device device)
{
    set_lock(device, UNLOCK_KEY);
    if (get(device, CLAIMCLR) & CLAIM_EITHER) {
        return CSSIM_FW_CLAIMED;
    }
    set(device, CLAIMSET, CLAIM_SELF_HOSTED);
    /* A debugger that claims at the same moment wins. */
    if ((get(device, CLAIMCLR) & CLAIM_EITHER) != CLAIM_SELF_HOSTED) {
        set(device, CLAIMCLR, CLAIM_SELF_HOSTED);
        return CSSIM_FW_CLAIMED;
    }
    return CSSIM_FW_OK;
}

void cssim_fw_release(struct cssim_fw_device device)
{
    set(device, CLAIMCLR, CLAIM_SELF_HOSTED);
    set_lock(device, 0);
}
