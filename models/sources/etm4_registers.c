/* The ETMv4's registers, and what enabling takes from them. */
#include "sources/etm4.h"

enum {
    TRCPRGCTLR_EN = BIT(0),
    TRCSTATR_IDLE = BIT(0),
    TRCSTATR_PMSTABLE = BIT(1),
    TRCCONFIGR_CCI = BIT(4),
    TRCCONFIGR_CID = BIT(6),
    TRCCONFIGR_VMID = BIT(7),
    TRCCONFIGR_TS = BIT(11),
    TRCCONFIGR_VMIDOPT = BIT(15),
    TRCSTALLCTLR_ISTALL = BIT(8),
    TRCVICTLR_SSSTATUS = BIT(9),
    TRCCNTCTLR_RLDSELF = BIT(16),
    TRCOSLSR_MODEL = BIT(3),
    TRCOSLSR_OSLK = BIT(1),
    TRCPDSR_POWER = BIT(0),
    TRCPDSR_STICKYPD = BIT(1),
    TRCPDSR_OSLK = BIT(5),

    EVENT_ALWAYS = 1,
    SELECTORS = 16,
    SELECTOR_GROUP_COUNTERS = 2,
    COUNTERS = 2,
    SHORTEST_SYNC_PERIOD = 8,
    LONGEST_SYNC_PERIOD = 20,
    SMALLEST_CYCLE_THRESHOLD = 4,
    ALL_LEVELS = 0xF,
};

static void control_written(struct node *node, uint32_t old);
static void view_control_written(struct node *node, uint32_t old);
static uint32_t read_status(struct node *node);
static uint32_t read_view_control(struct node *node);
static uint32_t read_os_lock(struct node *node);
static uint32_t read_power_status(struct node *node);

#define SETTING(mask) .writable = (mask), .rules = RULE_WHEN_IDLE

#define ETM4_REGISTERS(ROW)                                                                   \
    ROW(TRCPRGCTLR, 0x004, .writable = TRCPRGCTLR_EN, .written = control_written)             \
    ROW(TRCSTATR, 0x00C, .read = read_status)                                                 \
    ROW(TRCCONFIGR, 0x010, .reset = 1,                                                        \
        SETTING(TRCCONFIGR_CCI | TRCCONFIGR_CID | TRCCONFIGR_VMID | TRCCONFIGR_TS |           \
                TRCCONFIGR_VMIDOPT))                                                          \
    ROW(TRCAUXCTLR, 0x018, SETTING(ALL_BITS))                                                 \
    ROW(TRCEVENTCTL0R, 0x020, SETTING(ALL_BITS))                                              \
    ROW(TRCEVENTCTL1R, 0x024, SETTING(0x180F))                                                \
    ROW(TRCSTALLCTLR, 0x02C, SETTING(0x10C))                                                  \
    ROW(TRCTSCTLR, 0x030, SETTING(0x9F))                                                      \
    ROW(TRCSYNCPR, 0x034, SETTING(0x1F))                                                      \
    ROW(TRCCCCTLR, 0x038, SETTING(0xFFF))                                                     \
    ROW(TRCBBCTLR, 0x03C, SETTING(0x10F))                                                     \
    ROW(TRCTRACEIDR, 0x040, SETTING(0x7F))                                                    \
    ROW(TRCVICTLR, 0x080, SETTING(0x7B0E9F), .read = read_view_control,                       \
        .written = view_control_written)                                                      \
    ROW(TRCVIIECTLR, 0x084, SETTING(0xF000F))                                                 \
    ROW(TRCVISSCTLR, 0x088, SETTING(0xFF00FF))                                                \
    ROW(TRCCNTRLDVR, 0x140, .repeat = COUNTERS - 1, SETTING(0xFFFF))                          \
    ROW(TRCCNTCTLR, 0x150, .repeat = COUNTERS - 1, SETTING(0x39F9F))                          \
    ROW(TRCCNTVR, 0x160, .repeat = COUNTERS - 1, SETTING(0xFFFF))                             \
    ROW(TRCIDR8, 0x180, .repeat = 5)                                                          \
    ROW(TRCIDR0, 0x1E0, .reset = 0x28000081)                                                  \
    ROW(TRCIDR1, 0x1E4, .reset = 0x4100F420)                                                  \
    ROW(TRCIDR2, 0x1E8, .reset = 0x20001088)                                                  \
    ROW(TRCIDR3, 0x1EC, .reset = 0x0C700000 | SMALLEST_CYCLE_THRESHOLD)                       \
    ROW(TRCIDR4, 0x1F0, .reset = (SELECTORS / 2 - 1) << 16 | ETM4_COMPARATORS / 2)            \
    ROW(TRCIDR5, 0x1F4, .reset = COUNTERS << 28 | 0x00070000)                                 \
    ROW(TRCRSCTLR, 0x208, .repeat = SELECTORS - 3, SETTING(0x3FFFFF))                         \
    ROW(TRCOSLAR, 0x300, .reset = 1, .writable = 1, .rules = RULE_WRITE_ONLY,                 \
        .written = control_written)                                                           \
    ROW(TRCOSLSR, 0x304, .read = read_os_lock)                                                \
    ROW(TRCPDCR, 0x310, .writable = BIT(3))                                                   \
    ROW(TRCPDSR, 0x314, .reset = TRCPDSR_POWER | TRCPDSR_STICKYPD, .read = read_power_status) \
    ROW(TRCACVR, 0x400, .repeat = 2 * ETM4_COMPARATORS - 1, SETTING(ALL_BITS))                \
    ROW(TRCACATR, 0x480, .repeat = 2 * ETM4_COMPARATORS - 1, SETTING(0x7B7C))                 \
    ROW(TRCCIDCCTLR0, 0x680, SETTING(ALL_BITS))                                               \
    ROW(TRCVMIDCCTLR0, 0x688, SETTING(ALL_BITS))

enum {
    ETM4_REGISTERS(REGISTER_OFFSET)
};
const struct register_table cssim_etm4_registers = REGISTER_TABLE(ETM4_REGISTERS(REGISTER_INFO));

static struct view_config read_view(const struct node *node)
{
    uint32_t control = REG(node, TRCVICTLR);
    struct view_config view = {
        .excluded_levels =
            (uint8_t)(field(control, 7, 0) == EVENT_ALWAYS ? field(control, 23, 20) : ALL_LEVELS),
        .include_ranges = (uint8_t)field(REG(node, TRCVIIECTLR), 7, 0),
        .exclude_ranges = (uint8_t)field(REG(node, TRCVIIECTLR), 23, 16),
        .start_points = (uint8_t)field(REG(node, TRCVISSCTLR), 7, 0),
        .stop_points = (uint8_t)field(REG(node, TRCVISSCTLR), 23, 16),
    };

    for (unsigned i = 0; i < ETM4_COMPARATORS; i++) {
        view.addresses[i] =
            (uint64_t)REG(node, TRCACVR + 8 * i + 4) << 32 | REG(node, TRCACVR + 8 * i);
        view.unmatched_levels[i] = (uint8_t)field(REG(node, TRCACATR + 8 * i), 15, 12);
    }
    return view;
}

/* Cycles between firings of an event: always, or a free-running counter. 0 for any other. */
static uint64_t event_period(const struct node *node, uint32_t event)
{
    if (event < 2 || event >= SELECTORS) {
        return event == EVENT_ALWAYS;
    }
    uint32_t selector = REG(node, TRCRSCTLR + 4 * (event - 2));
    for (unsigned i = 0; i < COUNTERS; i++) {
        uint32_t control = REG(node, TRCCNTCTLR + 4 * i);
        if (field(selector, 20, 16) == SELECTOR_GROUP_COUNTERS && (selector & BIT(i)) &&
            field(control, 7, 0) == EVENT_ALWAYS && (control & TRCCNTCTLR_RLDSELF)) {
            return (uint64_t)REG(node, TRCCNTRLDVR + 4 * i) + 1;
        }
    }
    return 0;
}

static struct etm4_config read_config(const struct etm4 *etm)
{
    const struct node *node = &etm->node;
    uint32_t options = REG(node, TRCCONFIGR);
    uint32_t sync = REG(node, TRCSYNCPR);
    uint32_t stall = REG(node, TRCSTALLCTLR);
    uint64_t period = event_period(node, REG(node, TRCTSCTLR));
    struct etm4_config config = {
        .traces_context_id = options & TRCCONFIGR_CID,
        .traces_vmid = options & TRCCONFIGR_VMID,
        .timestamps = options & TRCCONFIGR_TS,
        .stalls = stall & TRCSTALLCTLR_ISTALL,
        .stall_level = etm4_fifo_size(etm) - etm4_fifo_size(etm) * field(stall, 3, 2) / 8,
        .view = read_view(node),
    };

    if (period) {
        config.timestamp_period =
            CPU_TICKS_PER_CYCLE * max_u64(period, node->config.settings[ETM4_TIMESTAMP_INTERVAL]);
    }
    if (options & TRCCONFIGR_CCI) {
        config.cycle_threshold = (uint32_t)max_u64(REG(node, TRCCCCTLR), SMALLEST_CYCLE_THRESHOLD);
    }
    if (sync) {
        config.sync_period = BIT(min_u64(max_u64(sync, SHORTEST_SYNC_PERIOD), LONGEST_SYNC_PERIOD));
    }
    return config;
}

static void control_written(struct node *node, uint32_t old)
{
    struct etm4 *etm = (struct etm4 *)node;
    bool active = (REG(node, TRCPRGCTLR) & TRCPRGCTLR_EN) && !REG(node, TRCOSLAR);

    (void)old;
    if (active && !etm->active) {
        etm->config = read_config(etm);
        etm->state.view.is_known = false;
        etm->state.fifo.id = (uint8_t)REG(node, TRCTRACEIDR);
        cssim_etm4_start(etm);
    } else if (!active && etm->active) {
        cssim_etm4_flush(etm);
        etm->state.tracing = false;
        etm->config.stalls = false;
    }
    etm->active = active;
}

static uint32_t read_status(struct node *node)
{
    const struct etm4 *etm = (const struct etm4 *)node;

    if (etm->active) {
        return 0;
    }
    return TRCSTATR_PMSTABLE | (fifo_is_pushing(&etm->state.fifo) ? 0 : TRCSTATR_IDLE);
}

static void view_control_written(struct node *node, uint32_t old)
{
    (void)old;
    ((struct etm4 *)node)->state.view.started = REG(node, TRCVICTLR) & TRCVICTLR_SSSTATUS;
}

static uint32_t read_view_control(struct node *node)
{
    bool started = ((struct etm4 *)node)->state.view.started;
    return (REG(node, TRCVICTLR) & ~(uint32_t)TRCVICTLR_SSSTATUS) |
           (started ? TRCVICTLR_SSSTATUS : 0);
}

static uint32_t read_os_lock(struct node *node)
{
    return TRCOSLSR_MODEL | (REG(node, TRCOSLAR) ? TRCOSLSR_OSLK : 0);
}

static uint32_t read_power_status(struct node *node)
{
    uint32_t status = REG(node, TRCPDSR);

    REG(node, TRCPDSR) = TRCPDSR_POWER;
    return status | (REG(node, TRCOSLAR) ? TRCPDSR_OSLK : 0);
}
