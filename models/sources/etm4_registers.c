/* The registers of ETMv4 and ETE, and what enabling takes from them. */
#include "sources/etm4.h"

enum {
    TRCPRGCTLR_EN = BIT(0),
    TRCSTATR_IDLE = BIT(0),
    TRCSTATR_PMSTABLE = BIT(1),
    TRCCONFIGR_BB = BIT(3),
    TRCCONFIGR_CCI = BIT(4),
    TRCCONFIGR_CID = BIT(6),
    TRCCONFIGR_VMID = BIT(7),
    TRCCONFIGR_TS = BIT(11),
    TRCCONFIGR_RS = BIT(12),
    TRCCONFIGR_VMIDOPT = BIT(15),
    TRCBBCTLR_INCLUDE = BIT(8),
    TRCSTALLCTLR_ISTALL = BIT(8),
    TRCVICTLR_SSSTATUS = BIT(9),
    TRCCNTCTLR_RLDSELF = BIT(16),
    TRCOSLSR_OWN_LOCK = BIT(3),
    TRCOSLSR_CPU_LOCK = BIT(4),
    TRCOSLSR_OSLK = BIT(1),
    TRCPDSR_POWER = BIT(0),
    TRCPDSR_STICKYPD = BIT(1),
    TRCPDSR_OSLK = BIT(5),

    TRFCR_EL0 = BIT(0),
    TRFCR_OWN_LEVEL = BIT(1),
    TRFCR_CX = BIT(3),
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
static void trace_filter_written(struct node *node, uint32_t old);
static uint32_t read_status(struct node *node);
static uint32_t read_view_control(struct node *node);
static uint32_t read_os_lock(struct node *node);
static uint32_t read_power_status(struct node *node);

#define SETTING(mask) .writable = (mask), .rules = RULE_WHEN_IDLE
#define WIDE_SETTING(mask) SETTING(mask) | RULE_WIDE

#define VIEW_FIELDS "EVENT:7-0 SSSTATUS:9 TRCRESET:10 TRCERR:11 EXLEVEL_S:19-16 EXLEVEL_NS:23-20"
#define IDR1_FIELDS "REVISION:3-0 TRCARCHMIN:7-4 TRCARCHMAJ:11-8 DESIGNER:31-24"
#define IDR2_FIELDS "IASIZE:4-0 CIDSIZE:9-5 VMIDSIZE:14-10 CCSIZE:28-25 VMIDOPT:30-29"
#define OS_LOCK(ROW, name, offset)                                         \
    ROW(name, offset, .reset = 1, .writable = 1, .rules = RULE_WRITE_ONLY, \
        .written = control_written, .fields = "OSLK:0")

#define COMMON_REGISTERS(ROW)                                                                  \
    ROW(TRCPRGCTLR, 0x004, .writable = TRCPRGCTLR_EN, .written = control_written,              \
        .fields = "EN:0")                                                                      \
    ROW(TRCSTATR, 0x00C, .read = read_status, .fields = "IDLE:0 PMSTABLE:1")                   \
    ROW(TRCCONFIGR, 0x010, .reset = 1,                                                         \
        SETTING(TRCCONFIGR_CCI | TRCCONFIGR_CID | TRCCONFIGR_VMID | TRCCONFIGR_TS |            \
                TRCCONFIGR_BB | TRCCONFIGR_RS | TRCCONFIGR_VMIDOPT),                           \
        .fields = "BB:3 CCI:4 CID:6 VMID:7 TS:11 RS:12 QE:14-13 VMIDOPT:15")                   \
    ROW(TRCAUXCTLR, 0x018, SETTING(ALL_BITS))                                                  \
    ROW(TRCEVENTCTL0R, 0x020, SETTING(ALL_BITS),                                               \
        .fields = "EVENT0:7-0 EVENT1:15-8 EVENT2:23-16 EVENT3:31-24")                          \
    ROW(TRCEVENTCTL1R, 0x024, SETTING(0x180F), .fields = "INSTEN:3-0 ATB:11 LPOVERRIDE:12")    \
    ROW(TRCSTALLCTLR, 0x02C, SETTING(0x10C), .fields = "LEVEL:3-0 ISTALL:8 NOOVERFLOW:13")     \
    ROW(TRCTSCTLR, 0x030, SETTING(0x9F), .fields = "EVENT:7-0")                                \
    ROW(TRCSYNCPR, 0x034, SETTING(0x1F), .fields = "PERIOD:4-0")                               \
    ROW(TRCCCCTLR, 0x038, SETTING(0xFFF), .fields = "THRESHOLD:11-0")                          \
    ROW(TRCBBCTLR, 0x03C, SETTING(0x10F), .fields = "RANGE:7-0 MODE:8")                        \
    ROW(TRCTRACEIDR, 0x040, SETTING(0x7F), .fields = "TRACEID:6-0")                            \
    ROW(TRCVICTLR, 0x080, SETTING(0x7B0E9F), .read = read_view_control,                        \
        .written = view_control_written, .fields = VIEW_FIELDS)                                \
    ROW(TRCVIIECTLR, 0x084, SETTING(0xF000F), .fields = "INCLUDE:7-0 EXCLUDE:23-16")           \
    ROW(TRCVISSCTLR, 0x088, SETTING(0xFF00FF), .fields = "START:15-0 STOP:31-16")              \
    ROW(TRCCNTRLDVR, 0x140, .repeat = COUNTERS - 1, SETTING(0xFFFF))                           \
    ROW(TRCCNTCTLR, 0x150, .repeat = COUNTERS - 1, SETTING(0x39F9F),                           \
        .fields = "CNTEVENT:7-0 RLDEVENT:15-8 RLDSELF:16 CNTCHAIN:17")                         \
    ROW(TRCCNTVR, 0x160, .repeat = COUNTERS - 1, SETTING(0xFFFF))                              \
    ROW(TRCIDR, 0x180, .repeat = 5, .first_index = 8)                                          \
    ROW(TRCIDR0, 0x1E0, .reset = 0x280002A1,                                                   \
        .fields =                                                                              \
            "TRCBB:5 TRCCCI:7 RETSTACK:9 NUMEVENT:11-10 QSUPP:16-15 TSSIZE:28-24 COMMOPT:29")  \
    ROW(TRCIDR3, 0x1EC, .reset = 0x0C700000 | SMALLEST_CYCLE_THRESHOLD,                        \
        .fields = "CCITMIN:11-0 EXLEVEL_S:19-16 EXLEVEL_NS:23-20 STALLCTL:26 SYSSTALL:27")     \
    ROW(TRCIDR4, 0x1F0, .reset = (SELECTORS / 2 - 1) << 16 | ETM4_COMPARATORS / 2,             \
        .fields = "NUMACPAIRS:3-0 NUMRSPAIR:19-16 NUMSSCC:23-20 NUMCIDC:27-24 NUMVMIDC:31-28") \
    ROW(TRCIDR5, 0x1F4, .reset = COUNTERS << 28 | 0x00070000,                                  \
        .fields = "NUMEXTINSEL:11-9 TRACEIDSIZE:21-16 NUMSEQSTATE:27-25 NUMCNTR:30-28")        \
    ROW(TRCRSCTLR, 0x208, .repeat = SELECTORS - 3, .first_index = 2, SETTING(0x3FFFFF),        \
        .fields = "SELECT:15-0 GROUP:19-16 INV:20 PAIRINV:21")                                 \
    ROW(TRCOSLSR, 0x304, .read = read_os_lock, .fields = "OSLK:1 OSLM:4-3")                    \
    ROW(TRCACVR, 0x400, .repeat = 2 * ETM4_COMPARATORS - 1, WIDE_SETTING(ALL_BITS))            \
    ROW(TRCACATR, 0x480, .repeat = 2 * ETM4_COMPARATORS - 1, WIDE_SETTING(0x7B7C),             \
        .fields = "CONTEXTTYPE:3-2 CONTEXT:6-4 EXLEVEL_S:11-8 EXLEVEL_NS:15-12")               \
    ROW(TRCCIDCCTLR0, 0x680, SETTING(ALL_BITS))                                                \
    ROW(TRCVMIDCCTLR0, 0x688, SETTING(ALL_BITS))

#define ETM4_REGISTERS(ROW)                                                                   \
    ROW(TRCIDR1, 0x1E4, .reset = 0x4100F420, .fields = IDR1_FIELDS)                           \
    ROW(TRCIDR2, 0x1E8, .reset = 0x20001088, .fields = IDR2_FIELDS)                           \
    OS_LOCK(ROW, TRCOSLAR, 0x300)                                                             \
    ROW(TRCPDCR, 0x310, .writable = BIT(3), .fields = "PU:3")                                 \
    ROW(TRCPDSR, 0x314, .reset = TRCPDSR_POWER | TRCPDSR_STICKYPD, .read = read_power_status, \
        .fields = "POWER:0 STICKYPD:1 OSLK:5")

#define ETE_REGISTERS(ROW)                                                              \
    ROW(TRCRSR, 0x028, SETTING(0x1F0F), .fields = "EXTIN:3-0 EVENT:11-8 TA:12")         \
    ROW(TRCIDR1, 0x1E4, .reset = 0x4100FFF0, .fields = IDR1_FIELDS)                     \
    ROW(TRCIDR2, 0x1E8, .reset = 0x40001088, .fields = IDR2_FIELDS)                     \
    ROW(TRFCR_EL1, OFFSET_TRFCR_EL1, .writable = 0x63, .written = trace_filter_written, \
        .fields = "E0TRE:0 E1TRE:1 TS:6-5")                                             \
    ROW(TRFCR_EL2, OFFSET_TRFCR_EL2, .writable = 0x6B, .written = trace_filter_written, \
        .fields = "E0HTRE:0 E2TRE:1 CX:3 TS:6-5")                                       \
    OS_LOCK(ROW, OSLAR_EL1, OFFSET_OSLAR_EL1)

enum {
    COMMON_REGISTERS(REGISTER_OFFSET) ETM4_REGISTERS(REGISTER_OFFSET)
};
const struct register_table cssim_etm4_registers =
    REGISTER_TABLE(COMMON_REGISTERS(REGISTER_INFO) ETM4_REGISTERS(REGISTER_INFO));
const struct register_table cssim_ete_registers =
    REGISTER_TABLE(COMMON_REGISTERS(REGISTER_INFO) ETE_REGISTERS(REGISTER_INFO));

void cssim_etm4_reset_packer(struct etm4 *etm)
{
    cssim_packer_init(&etm->state.packer, &etm->atom_tables, etm4_is_ete(etm),
                      REG(&etm->unit.node, TRCIDR0), REG(&etm->unit.node, TRCIDR2));
}

unsigned cssim_etm4_viewed_level(const struct etm4 *etm, const struct cssim_context *context)
{
    bool belongs_to_el2 = context->level == 2 || (context->level == 0 && context->is_host);
    uint32_t filter = REG(&etm->unit.node, belongs_to_el2 ? OFFSET_TRFCR_EL2 : OFFSET_TRFCR_EL1);
    bool is_allowed = filter & (context->level == 0 ? TRFCR_EL0 : TRFCR_OWN_LEVEL);

    return is_allowed || !etm4_is_ete(etm) ? context->level : LEVEL_PROHIBITED;
}

uint32_t cssim_etm4_vmid(const struct etm4 *etm, const struct cssim_context *context)
{
    if (etm4_is_ete(etm)) {
        return REG(&etm->unit.node, OFFSET_TRFCR_EL2) & TRFCR_CX ? context->context_id_el2 : 0;
    }
    return etm->config.vmid_is_context_id ? context->context_id_el2 : context->vmid;
}

static void trace_filter_written(struct node *node, uint32_t old)
{
    (void)old;
    ((struct etm4 *)node)->state.view.is_known = false;
}

static bool is_os_locked(const struct node *node)
{
    return REG(node, TRCOSLAR) || REG(node, OFFSET_OSLAR_EL1);
}

static struct view_config read_view(const struct node *node)
{
    uint32_t control = REG(node, TRCVICTLR);
    struct view_config view = {
        .excluded_levels = (uint8_t)(field(control, 7, 0) == EVENT_ALWAYS
                                         ? field(control, 23, 20) | BIT(LEVEL_PROHIBITED)
                                         : ALL_LEVELS),
        .include_ranges = (uint8_t)field(REG(node, TRCVIIECTLR), 7, 0),
        .exclude_ranges = (uint8_t)field(REG(node, TRCVIIECTLR), 23, 16),
        .start_points = (uint8_t)field(REG(node, TRCVISSCTLR), 7, 0),
        .stop_points = (uint8_t)field(REG(node, TRCVISSCTLR), 23, 16),
    };

    for (unsigned i = 0; i < ETM4_COMPARATORS; i++) {
        view.addresses[i] =
            (uint64_t)REG(node, TRCACVR + 8 * i + 4) << 32 | REG(node, TRCACVR + 8 * i);
        view.unmatched_levels[i] =
            (uint8_t)(field(REG(node, TRCACATR + 8 * i), 15, 12) | BIT(LEVEL_PROHIBITED));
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
    const struct node *node = &etm->unit.node;
    uint32_t options = REG(node, TRCCONFIGR);
    uint64_t period = event_period(node, REG(node, TRCTSCTLR));
    struct etm4_config config = {
        .traces_context_id = options & TRCCONFIGR_CID,
        .traces_vmid = options & TRCCONFIGR_VMID,
        .vmid_is_context_id = options & TRCCONFIGR_VMIDOPT,
        .timestamps = options & TRCCONFIGR_TS,
        .return_stack_depth =
            options & TRCCONFIGR_RS ? (unsigned)node->config.settings[ETM4_RETURN_STACK_DEPTH] : 0,
        .broadcasts = options & TRCCONFIGR_BB,
        .broadcasts_inside = REG(node, TRCBBCTLR) & TRCBBCTLR_INCLUDE,
        .broadcast_ranges = (uint8_t)field(REG(node, TRCBBCTLR), 7, 0),
        .view = read_view(node),
    };

    if (period) {
        config.timestamp_period =
            CPU_TICKS_PER_CYCLE * max_u64(period, node->config.settings[ETM4_TIMESTAMP_INTERVAL]);
    }
    if (options & TRCCONFIGR_CCI) {
        config.cycle_threshold = (uint32_t)max_u64(REG(node, TRCCCCTLR), SMALLEST_CYCLE_THRESHOLD);
    }
    return config;
}

static void start(struct etm4 *etm)
{
    struct trace_unit *unit = &etm->unit;
    uint32_t sync = REG(&unit->node, TRCSYNCPR);
    uint32_t stall = REG(&unit->node, TRCSTALLCTLR);

    etm->config = read_config(etm);
    etm->state.view.is_known = false;
    etm->state.tracing = false;
    unit->stalls = stall & TRCSTALLCTLR_ISTALL;
    unit->stall_level = unit_fifo_size(unit) - unit_fifo_size(unit) * field(stall, 3, 2) / 8;
    unit->sync_period =
        sync ? BIT(min_u64(max_u64(sync, SHORTEST_SYNC_PERIOD), LONGEST_SYNC_PERIOD)) : 0;
    cssim_unit_start(unit, (uint8_t)REG(&unit->node, TRCTRACEIDR));
}

static void control_written(struct node *node, uint32_t old)
{
    struct etm4 *etm = (struct etm4 *)node;
    bool active = (REG(node, TRCPRGCTLR) & TRCPRGCTLR_EN) && !is_os_locked(node);

    (void)old;
    if (active && !etm->unit.active) {
        start(etm);
    } else if (!active && etm->unit.active) {
        cssim_unit_stop(&etm->unit);
    }
}

static uint32_t read_status(struct node *node)
{
    const struct etm4 *etm = (const struct etm4 *)node;

    if (etm->unit.active) {
        return 0;
    }
    return TRCSTATR_PMSTABLE | (fifo_is_pushing(&etm->unit.state.fifo) ? 0 : TRCSTATR_IDLE);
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
    return (etm4_is_ete((struct etm4 *)node) ? TRCOSLSR_CPU_LOCK : TRCOSLSR_OWN_LOCK) |
           (is_os_locked(node) ? TRCOSLSR_OSLK : 0);
}

static uint32_t read_power_status(struct node *node)
{
    uint32_t status = REG(node, TRCPDSR);

    REG(node, TRCPDSR) = TRCPDSR_POWER;
    return status | (REG(node, TRCOSLAR) ? TRCPDSR_OSLK : 0);
}
