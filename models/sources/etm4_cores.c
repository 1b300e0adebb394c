/* The ID registers of known cores. docs/components/etm4.md says which were seen or assumed. */
#include "sources/etm4_registers.h"

struct core {
    uint32_t idr[6];
    uint32_t revision; /* of the architecture, as in TRCDEVARCH */
    uint32_t peripheral_id;
};

#define CORTEX_RESOURCES 0x0D7B0004, 0x11170004, 0x28C7081E
#define ETE_RESOURCES 0x0C700004, 0x11170004, 0x28C709FF

#define ETM4_CORE_LIST(CORE)                                                                       \
    CORE("generic", {0x28000EA1, 0x4100F420, 0x20001088, 0x0C700004, 0x11170004, 0x28C70804}, 2,   \
         0xBBD0C)                                                                                  \
    CORE("cortex-a53", {0x28000EA1, 0x4100F403, 0x00000488, CORTEX_RESOURCES}, 0, 0xBB95D)         \
    CORE("cortex-a57", {0x28000EA1, 0x4100F402, 0x00000488, CORTEX_RESOURCES}, 0, 0xBB95E)         \
    CORE("cortex-a72", {0x28000EA1, 0x4100F400, 0x00000488, CORTEX_RESOURCES}, 0, 0xBB95A)         \
    CORE("cortex-a55", {0x28000EA1, 0x4100F422, 0x20001088, CORTEX_RESOURCES}, 2, 0xBBD05)         \
    CORE("cortex-a76", {0x28000EA1, 0x4100F423, 0x20001088, CORTEX_RESOURCES}, 2, 0xBBD0B)         \
    CORE("cortex-a78", {0x28000EA1, 0x4100F422, 0x20001088, CORTEX_RESOURCES}, 2, 0xBBD41)         \
    CORE("cortex-x1", {0x28000EA1, 0x4100F421, 0x20001088, CORTEX_RESOURCES}, 2, 0xBBD44)          \
    CORE("thunderx2", {0x08000CA1, 0x4200F410, 0x20001088, 0x007B0004, 0x11170004, 0x28070804}, 1, \
         0xCC0AF)

/* Arm's models also set TRCIDR2.WFXMODE, which this unit lacks. */
#define ETE_CORE_LIST(CORE)                                                      \
    CORE("generic", {0x28000EA1, 0x4100FFF0, 0x40001088, ETE_RESOURCES}, 0)      \
    CORE("arm-model-r0", {0x2801CEA1, 0x4100FFF0, 0x50001088, ETE_RESOURCES}, 0) \
    CORE("arm-model-r1", {0x2881CEA1, 0x4100FFF0, 0x50001088, ETE_RESOURCES}, 1) \
    CORE("arm-fvp", {0x288006A1, 0x4100FFF0, 0x40001088, ETE_RESOURCES}, 1)

#define CORE_NAME(name, ...) name,
#define CORE_IDS(name, ...) {__VA_ARGS__},

const char *const cssim_etm4_core_names[ETM4_CORES] = {ETM4_CORE_LIST(CORE_NAME)};
const char *const cssim_ete_core_names[ETE_CORES] = {ETE_CORE_LIST(CORE_NAME)};
static const struct core etm4_cores[ETM4_CORES] = {ETM4_CORE_LIST(CORE_IDS)};
static const struct core ete_cores[ETE_CORES] = {ETE_CORE_LIST(CORE_IDS)};

static struct core core_of(const struct etm4 *etm)
{
    struct core core = (etm4_is_ete(etm) ? ete_cores : etm4_cores)[etm4_setting(etm, ETM4_CORE)];

    if (etm4_setting(etm, ETM4_Q_ELEMENTS)) {
        core.idr[0] |= TRCIDR0_QSUPP | TRCIDR0_QFILT;
    }
    if (etm4_setting(etm, ETM4_COMMITS_IN_COUNTS)) {
        core.idr[0] &= ~(uint32_t)TRCIDR0_COMMOPT;
    }
    if (etm4_is_ete(etm) && etm4_setting(etm, ETE_TIMESTAMP_MARKERS)) {
        core.idr[0] |= TRCIDR0_TSMARK;
        core.revision = 1;
    }
    return core;
}

void cssim_etm4_identify(struct etm4 *etm)
{
    struct node *node = &etm->unit.node;
    const struct core core = core_of(etm);

    for (unsigned i = 0; i < COUNT_OF(core.idr); i++) {
        REG(node, TRCIDR0 + 4 * i) = core.idr[i];
    }
    REG(node, TRCIDR8) = (uint32_t)etm4_setting(etm, ETM4_SPECULATION_DEPTH);
    REG(node, TRCDEVARCH) = (REG(node, TRCDEVARCH) & ~0xF0000U) | core.revision << 16;
    for (unsigned byte = 0; byte < 4; byte++) {
        REG(node, TRCPIDR0 + 4 * byte) = core.peripheral_id >> 8 * byte & 0xFF;
    }
    if (etm4_faults_under_os_lock(etm)) {
        REG(node, TRCLSR) = 0;
    }
}
