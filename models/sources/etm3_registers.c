/* What the registers of PTM and ETMv3 do: starting and stopping, and the state that they show. */
#include "sources/etm3.h"

#define OS_LOCK_KEY 0xC5ACCE55U

enum {
    ETMSR_OVERFLOW = BIT(0),
    ETMSR_PROGRAMMING = BIT(1),
    ETMOSLSR_LOCKED = BIT(1),
    ETMOSLSR_FIRST_MODEL = BIT(0),
    ETMOSLSR_SECOND_MODEL = BIT(3),
    ETMPDSR_POWER = BIT(0),
    /* Room for the packets of a sync, so that not every block needs one. */
    SHORTEST_SYNC_PERIOD = 64,
};

static const struct etm3_resources *live_resources(const struct node *node)
{
    const struct etm3 *etm = (const struct etm3 *)node;
    return etm->unit.active ? &etm->state.resources : NULL;
}

static uint32_t read_first_counter(struct node *node)
{
    return live_resources(node) ? live_resources(node)->counters[0] : REG(node, ETMCNTVR1);
}

static uint32_t read_second_counter(struct node *node)
{
    return live_resources(node) ? live_resources(node)->counters[1] : REG(node, ETMCNTVR2);
}

static uint32_t read_sequencer(struct node *node)
{
    return live_resources(node) ? live_resources(node)->sequencer : REG(node, ETMSQR);
}

static uint32_t read_flags(const struct node *node)
{
    const struct etm3_resources *live = live_resources(node);
    return live ? (uint32_t)(live->started << 2 | live->triggered << 3) : REG(node, ETMSR);
}

static uint32_t read_status(struct node *node)
{
    const struct etm3 *etm = (const struct etm3 *)node;
    bool is_programming =
        (REG(node, ETMCR) & ETMCR_PROGRAMMING) && !fifo_is_pushing(&etm->unit.state.fifo);

    return read_flags(node) | (is_programming ? ETMSR_PROGRAMMING : 0U) |
           (etm->state.has_lost_trace ? ETMSR_OVERFLOW : 0U);
}

static bool is_os_locked(const struct node *node)
{
    return REG(node, ETMOSLAR) == OS_LOCK_KEY;
}

static uint32_t read_os_lock(struct node *node)
{
    return (etm3_is_latest(REG(node, ETMIDR)) ? ETMOSLSR_SECOND_MODEL : ETMOSLSR_FIRST_MODEL) |
           (is_os_locked(node) ? ETMOSLSR_LOCKED : 0U);
}

static uint32_t read_power_status(struct node *node)
{
    uint32_t status = REG(node, ETMPDSR);

    REG(node, ETMPDSR) = ETMPDSR_POWER;
    return status;
}

static void start(struct etm3 *etm)
{
    struct trace_unit *unit = &etm->unit;
    const struct node *node = &unit->node;
    uint32_t sync = REG(node, ETMSYNCFR);

    etm->options = REG(node, ETMCR);
    etm->state = (struct etm3_state){
        .resources = cssim_etm3_resources_load(node),
        .has_lost_trace = etm->state.has_lost_trace,
        .counted_cycle = unit->state.cpu.time / CPU_TICKS_PER_CYCLE,
    };
    cssim_etm3_packer_init(&etm->state.packer, etm->options, REG(node, ETMIDR), REG(node, ETMCCER));
    unit->stalls = etm->options & ETMCR_STALL;
    unit->stall_level =
        unit_fifo_size(unit) - min_u64(REG(node, ETMFFLR), unit_fifo_size(unit) / 2);
    unit->sync_period = sync ? max_u64(sync, SHORTEST_SYNC_PERIOD) : 0;
    unit->must_step = cssim_etm3_has_outputs(node);
    cssim_unit_start(unit, (uint8_t)REG(node, ETMTRACEIDR));
}

static void stop(struct etm3 *etm)
{
    struct node *node = &etm->unit.node;

    /* The flush of a unit that is stopping takes in the block that is still pending. */
    etm->options |= ETMCR_PROGRAMMING;
    cssim_unit_flush(&etm->unit);
    REG(node, ETMSR) = read_flags(node);
    REG(node, ETMCNTVR1) = read_first_counter(node);
    REG(node, ETMCNTVR2) = read_second_counter(node);
    REG(node, ETMSQR) = read_sequencer(node);
    etm->state.tracing = false;
    cssim_unit_stop(&etm->unit);
}

static uint32_t missing_options(const struct node *node)
{
    uint32_t extensions = REG(node, ETMCCER);

    return (REG(node, ETMSCR) & ETMSCR_FIFOFULL ? 0U : ETMCR_STALL) |
           (extensions & ETMCCER_TIMESTAMPS ? 0U : ETMCR_TIMESTAMPS) |
           (extensions & ETMCCER_RETURN_STACK ? 0U : ETMCR_RETURN_STACK) |
           (extensions & ETMCCER_VIRTUALIZATION ? 0U : ETMCR_VMID);
}

static void control_written(struct node *node, uint32_t old)
{
    struct etm3 *etm = (struct etm3 *)node;
    uint32_t control = REG(node, ETMCR) &= ~missing_options(node);
    bool active = !(control & (ETMCR_POWER_DOWN | ETMCR_PROGRAMMING)) && !is_os_locked(node) &&
                  (node->config.kind == CSSIM_KIND_PTM || (control & ETMCR_PORT));

    (void)old;
    if (active && !etm->unit.active) {
        start(etm);
    } else if (!active && etm->unit.active) {
        stop(etm);
    }
}

void cssim_etm3_reset_os_lock(struct node *node)
{
    REG(node, ETMOSLAR) = etm3_is_latest(REG(node, ETMIDR)) ? OS_LOCK_KEY : 0;
}

const struct register_table cssim_ptm_registers =
    REGISTER_TABLE(ETM3_COMMON_REGISTERS(REGISTER_INFO) PTM_REGISTERS(REGISTER_INFO));
const struct register_table cssim_etm3_registers =
    REGISTER_TABLE(ETM3_COMMON_REGISTERS(REGISTER_INFO) ETM3_REGISTERS(REGISTER_INFO));
