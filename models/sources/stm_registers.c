/* The STM's registers. */
#include "sources/stm.h"

enum {
    TCSR_SYNCEN = BIT(2),
    TCSR_BUSY = BIT(23),
    SYNCR_POWER_OF_TWO = BIT(12),
    SHORTEST_SYNC_POWER = 12,
    LONGEST_SYNC_POWER = 27,
    SOFTWARE_MASTERS = 128,
};

static uint32_t read_enabled_events(struct node *node);
static uint32_t read_triggering_events(struct node *node);
static uint32_t read_event_features(struct node *node);
static uint32_t read_control(struct node *node);
static uint32_t read_data_features(struct node *node);
static uint32_t read_channels(struct node *node);
static void enabled_events_written(struct node *node, uint32_t old);
static void triggering_events_written(struct node *node, uint32_t old);
static void event_control_written(struct node *node, uint32_t old);
static void trigger_control_written(struct node *node, uint32_t old);
static void control_written(struct node *node, uint32_t old);
static void timestamp_forced(struct node *node, uint32_t old);
static void sync_control_written(struct node *node, uint32_t old);

enum {
    STMHEER = 0xD00,
    STMHETER = 0xD20,
    STMHEBSR = 0xD60,
    STMHEMASTR = 0xDF4,
    STMHEFEAT1R = 0xDF8,
    STMHEIDR = 0xDFC,
    STMTSSTIMR = 0xE84,
    STMSYNCR = 0xE90,
    STMFEAT1R = 0xEA0,
    STMFEAT2R = 0xEA4,
    STMFEAT3R = 0xEA8,
    DEVID = 0xFC8,
};

#define ROW(id, ...)                             \
    {                                            \
        .name = #id, .offset = (id), __VA_ARGS__ \
    }

const struct register_table cssim_stm_registers = REGISTER_TABLE(
    ROW(STMHEER, .writable = ALL_BITS, .read = read_enabled_events,
        .written = enabled_events_written),
    ROW(STMHETER, .writable = ALL_BITS, .read = read_triggering_events,
        .written = triggering_events_written),
    ROW(STMHEBSR, .writable = 1),
    ROW(STMHEMCR, .writable = 0xD7, .written = event_control_written,
        .fields = "EN:0 COMPEN:1 ERRDETECT:2 TRIGCTL:4 TRIGSTATUS:5 TRIGCLEAR:6 ATBTRIGEN:7"),
    ROW(STMHEMASTR, .reset = CSSIM_STM_EVENT_MASTER),
    ROW(STMHEFEAT1R, .read = read_event_features,
        .fields = "HETER:0 HEERR:2 HECOMP:5-4 NUMHE:23-15"),
    ROW(STMHEIDR, .reset = 0x11), ROW(STMSPER, .writable = ALL_BITS),
    ROW(STMSPTER, .writable = ALL_BITS),
    ROW(STMSPSCR, .writable = 0xFFF00003, .fields = "PORTCTL:1-0 PORTSEL:31-20"),
    ROW(STMSPMSCR, .writable = 0x007F8001, .fields = "MASTCTL:0 MASTSEL:22-15"),
    ROW(STMSPOVERRIDER, .writable = 0xFFFF8007, .fields = "OVERCTL:1-0 OVERTS:2 PORTSEL:31-15"),
    ROW(STMSPMOVERRIDER, .writable = 0x007F8001, .fields = "MASTCTL:0 MASTSEL:22-15"),
    ROW(STMSPTRIGCSR, .writable = 0x1D, .written = trigger_control_written,
        .fields = "TRIGCTL:0 TRIGSTATUS:1 TRIGCLEAR:2 ATBTRIGEN_TE:3 ATBTRIGEN_DIR:4"),
    ROW(STMTCSR, .reset = TCSR_SYNCEN, .writable = 0x7F0023, .read = read_control,
        .written = control_written,
        .fields = "EN:0 TSEN:1 SYNCEN:2 COMPEN:5 TRACEID:22-16 BUSY:23"),
    ROW(STMTSSTIMR, .writable = 1, .rules = RULE_WRITE_ONLY, .written = timestamp_forced),
    ROW(STMTSFREQR, .writable = ALL_BITS),
    ROW(STMSYNCR, .writable = 0x1FFF, .written = sync_control_written,
        .fields = "COUNT:11-0 MODE:12"),
    ROW(STMAUXCR, .writable = 0x87, .fields = "FIFOAF:0 ASYNCPE:1 PRIORINVDIS:2 QHWEVOVERRIDE:7"),
    ROW(STMFEAT1R, .reset = 0x006587D1),
    ROW(STMFEAT2R, .read = read_data_features, .fields = "DSIZE:15-12 SPTYPE:17-16"),
    ROW(STMFEAT3R, .reset = SOFTWARE_MASTERS - 1),
    ROW(DEVID, .read = read_channels, .fields = "NUMSP:16-0"));

/* Where the events of the selected bank lie among all of them. */
static unsigned bank_shift(struct node *node)
{
    return 32 * REG(node, STMHEBSR) % stm_event_count((struct stm *)node);
}

static void set_bank(struct node *node, uint64_t *events, unsigned offset)
{
    *events &= ~((uint64_t)UINT32_MAX << bank_shift(node));
    *events |= (uint64_t)REG(node, offset) << bank_shift(node);
}

static uint32_t read_enabled_events(struct node *node)
{
    return (uint32_t)(((struct stm *)node)->enabled_events >> bank_shift(node));
}

static uint32_t read_triggering_events(struct node *node)
{
    return (uint32_t)(((struct stm *)node)->triggering_events >> bank_shift(node));
}

static void enabled_events_written(struct node *node, uint32_t old)
{
    (void)old;
    set_bank(node, &((struct stm *)node)->enabled_events, STMHEER);
}

static void triggering_events_written(struct node *node, uint32_t old)
{
    (void)old;
    set_bank(node, &((struct stm *)node)->triggering_events, STMHETER);
}

static uint32_t read_event_features(struct node *node)
{
    return stm_event_count((struct stm *)node) << 15 | 0x35;
}

static uint32_t read_data_features(struct node *node)
{
    return 0x104F2 | (node->config.settings[STM_MODEL] == STM_MODEL_500 ? BIT(12) : 0);
}

static uint32_t read_channels(struct node *node)
{
    return (uint32_t)node->config.settings[STM_CHANNELS];
}

static void clear_shot(struct node *node, unsigned offset, unsigned shift)
{
    if (REG(node, offset) >> shift & TRIGGER_CLEAR) {
        REG(node, offset) &= ~((uint32_t)(TRIGGER_CLEAR | TRIGGER_HAS_FIRED) << shift);
    }
}

static void event_control_written(struct node *node, uint32_t old)
{
    (void)old;
    clear_shot(node, STMHEMCR, HEMCR_TRIGGER_SHIFT);
}

static void trigger_control_written(struct node *node, uint32_t old)
{
    (void)old;
    clear_shot(node, STMSPTRIGCSR, 0);
}

static uint32_t read_control(struct node *node)
{
    const struct stm *stm = (struct stm *)node;
    bool is_busy = stm_is_enabled(stm) || fifo_is_pushing(&stm->state.fifo) ||
                   stm->pending_events || stm->wants_atb_trigger || stm->offers_atb_trigger;

    return REG(node, STMTCSR) | (is_busy ? TCSR_BUSY : 0);
}

static void control_written(struct node *node, uint32_t old)
{
    struct stm *stm = (struct stm *)node;

    if (stm_is_enabled(stm) && !(old & TCSR_EN)) {
        stm->state.fifo.id = (uint8_t)field(REG(node, STMTCSR), 22, 16);
        cssim_stm_sync(stm);
    } else if (!stm_is_enabled(stm)) {
        cssim_stm_push(stm);
    }
}

static void timestamp_forced(struct node *node, uint32_t old)
{
    (void)old;
    ((struct stm *)node)->state.forces_timestamp |= REG(node, STMTSSTIMR) != 0;
}

static void sync_control_written(struct node *node, uint32_t old)
{
    struct stm *stm = (struct stm *)node;
    uint32_t control = REG(node, STMSYNCR);
    uint64_t power =
        min_u64(max_u64(field(control, 11, 7), SHORTEST_SYNC_POWER), LONGEST_SYNC_POWER);

    (void)old;
    stm->sync_period = control & SYNCR_POWER_OF_TWO ? BIT(power) : control;
    cssim_stm_plan_sync(stm);
}
