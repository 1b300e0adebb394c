/* Which registers a unit has, by its IDs, and when they answer. */
#include "sources/etm4_registers.h"

#include "core/platform.h"

enum {
    TRCSTATR_IDLE = BIT(0),
    TRCSTATR_PMSTABLE = BIT(1),
    TRCOSLSR_OSLK = BIT(1),
    TRCOSLSR_OWN_LOCK = BIT(3),
    TRCOSLSR_CPU_LOCK = BIT(4),
    TRCPDSR_POWER = BIT(0),
    TRCPDSR_OSLK = BIT(5),
};

static bool is_os_locked(const struct node *node)
{
    return REG(node, TRCOSLAR) || REG(node, OFFSET_OSLAR_EL1);
}

static void control_written(struct node *node, uint32_t old)
{
    struct etm4 *etm = (struct etm4 *)node;
    bool active = (REG(node, TRCPRGCTLR) & TRCPRGCTLR_EN) && !is_os_locked(node);

    (void)old;
    if (active && !etm->unit.active) {
        cssim_etm4_start(etm);
    } else if (!active && etm->unit.active) {
        cssim_etm4_stop(etm);
    }
}

static void trace_filter_written(struct node *node, uint32_t old)
{
    struct etm4 *etm = (struct etm4 *)node;

    (void)old;
    cssim_etm4_enter(etm, &etm->unit.state.cpu.context);
}

static void view_control_written(struct node *node, uint32_t old)
{
    (void)old;
    ((struct etm4 *)node)->state.view.started = REG(node, TRCVICTLR) & TRCVICTLR_SSSTATUS;
}

static void power_control_written(struct node *node, uint32_t old)
{
    (void)old;
    cssim_etm4_settle_power((struct etm4 *)node);
}

static uint32_t read_status(struct node *node)
{
    const struct etm4 *etm = (const struct etm4 *)node;

    if (etm->unit.active) {
        return 0;
    }
    return TRCSTATR_PMSTABLE | (fifo_is_pushing(&etm->unit.state.fifo) ? 0 : TRCSTATR_IDLE);
}

static uint32_t read_view_control(struct node *node)
{
    bool started = ((struct etm4 *)node)->state.view.started;
    return (REG(node, TRCVICTLR) & ~(uint32_t)TRCVICTLR_SSSTATUS) |
           (started ? TRCVICTLR_SSSTATUS : 0);
}

static uint32_t read_os_lock(struct node *node)
{
    return (etm4_is_ete((struct etm4 *)node) ? TRCOSLSR_CPU_LOCK : TRCOSLSR_OWN_LOCK) |
           (is_os_locked(node) ? TRCOSLSR_OSLK : 0);
}

static uint32_t read_power_status(struct node *node)
{
    uint32_t status = REG(node, TRCPDSR) | (is_os_locked(node) ? TRCPDSR_OSLK : 0);

    if (((struct etm4 *)node)->is_unpowered) {
        return status;
    }
    REG(node, TRCPDSR) = 0;
    return status | TRCPDSR_POWER;
}

const struct register_table cssim_etm4_registers =
    REGISTER_TABLE(COMMON_REGISTERS(REGISTER_INFO) ETM4_REGISTERS(REGISTER_INFO));
const struct register_table cssim_ete_registers =
    REGISTER_TABLE(COMMON_REGISTERS(REGISTER_INFO) ETE_REGISTERS(REGISTER_INFO));

/* Bits of a register that need a bit in an ID register. All the cores have the other features. */
static const struct {
    uint16_t offset;
    uint16_t id_offset;
    uint32_t bits;
    uint32_t id_bits;
} options[] = {
    {TRCCONFIGR, TRCIDR0, TRCCONFIGR_RS, TRCIDR0_RETSTACK},
    {TRCCONFIGR, TRCIDR0, TRCCONFIGR_QE, TRCIDR0_QSUPP},
    {TRCCONFIGR, TRCIDR2, TRCCONFIGR_VMIDOPT, TRCIDR2_VMIDOPT},
    {TRCEVENTCTL1R, TRCIDR5, TRCEVENTCTL1R_ATB, TRCIDR5_ATBTRIG},
    {TRCEVENTCTL1R, TRCIDR5, TRCEVENTCTL1R_LPOVERRIDE, TRCIDR5_LPOVERRIDE},
    {TRCSTALLCTLR, TRCIDR3, ALL_BITS, TRCIDR3_STALLCTL},
    {TRCQCTLR, TRCIDR0, ALL_BITS, TRCIDR0_QFILT},
    {TRCVICTLR, TRCIDR3, TRCVICTLR_TRCERR, TRCIDR3_TRCERR},
};

/* None for a register that the unit lacks. */
static uint32_t implemented_bits(const struct etm4 *etm, unsigned offset)
{
    const struct node *node = &etm->unit.node;
    const unsigned lacking_events = ETM4_EVENTS - 1 - field(REG(node, TRCIDR0), 11, 10);
    const bool has_wide_vmid = field(REG(node, TRCIDR2), 14, 10) > 1;
    uint32_t bits = ALL_BITS;

    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (options[i].offset == offset &&
            !(REG(node, options[i].id_offset) & options[i].id_bits)) {
            bits &= ~options[i].bits;
        }
    }
    switch (offset) {
    case TRCEVENTCTL0R:
        return bits >> 8 * lacking_events;
    case TRCEVENTCTL1R:
        return bits & (~(uint32_t)OUTCOME_EVENTS | OUTCOME_EVENTS >> lacking_events);
    case TRCVMIDCVR0:
        return has_wide_vmid ? bits : 0xFF;
    case TRCVMIDCCTLR0:
        return has_wide_vmid ? bits : 0;
    case TRCLAR:
        return etm4_faults_under_os_lock(etm) ? 0 : bits;
    default:
        return bits;
    }
}

/* The registers that lie outside the CPU's power domain. */
static bool is_always_on(const struct etm4 *etm, unsigned offset)
{
    return !etm4_is_ete(etm) && (offset == TRCPDCR || offset == TRCPDSR ||
                                 (offset >= FIRST_MANAGEMENT_REGISTER && offset != TRCCLAIMSET &&
                                  offset != TRCCLAIMCLR));
}

static bool answers(const struct etm4 *etm, unsigned offset)
{
    if (etm->is_unpowered) {
        return is_always_on(etm, offset);
    }
    return !etm4_faults_under_os_lock(etm) || !is_os_locked(&etm->unit.node) ||
           offset >= FIRST_MANAGEMENT_REGISTER || (offset >= TRCOSLAR && offset <= TRCPDSR);
}

bool cssim_etm4_access(struct node *node, unsigned offset, bool is_write, uint32_t *value)
{
    struct etm4 *etm = (struct etm4 *)node;
    const uint32_t bits = implemented_bits(etm, offset);

    if (!answers(etm, offset)) {
        return false;
    }
    if (!is_write) {
        cssim_etm4_show_resources(etm);
        *value = cssim_registers_read(node, offset);
    } else if (bits) {
        cssim_registers_write(node, offset, *value & bits);
    } else {
        node->ignored_writes++;
    }
    cssim_engine_refresh(node);
    return true;
}
