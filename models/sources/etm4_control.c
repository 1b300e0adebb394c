/* What enabling an ETMv4 or an ETE takes from its registers, and what disabling leaves in them. */
#include "core/faults.h"
#include "sources/etm4_registers.h"

enum {
    REGION_INCLUDES = BIT(8),
    TRCSTALLCTLR_ISTALL = BIT(8),
    TRCCNTCTLR_RLDSELF = BIT(16),
    TRCCNTCTLR_CNTCHAIN = BIT(17),
    TRCRSCTLR_INV = BIT(20),
    TRCRSCTLR_PAIRINV = BIT(21),
    TRCSSCCR_RST = BIT(24),
    TRCRSR_TA = BIT(12),
    TRFCR_EL0 = BIT(0),
    TRFCR_OWN_LEVEL = BIT(1),
    TRFCR_CX = BIT(3),

    /* An ETE selects its inputs by the numbers of PMU events. This one is CTI_TRIGOUT4. */
    ETE_FIRST_INPUT = 0x4018,
    SHORTEST_SYNC_PERIOD = 8,
    LONGEST_SYNC_PERIOD = 20,
    ALL_LEVELS = 0xF,
};

uint32_t cssim_etm4_vmid(const struct etm4 *etm, const struct cssim_context *context)
{
    if (etm4_is_ete(etm)) {
        return REG(&etm->unit.node, OFFSET_TRFCR_EL2) & TRFCR_CX ? context->context_id_el2 : 0;
    }
    return etm->config.vmid_is_context_id
               ? context->context_id_el2
               : field(context->vmid, 8U * etm->state.packer.vmid_bytes - 1, 0);
}

void cssim_etm4_enter(struct etm4 *etm, const struct cssim_context *context)
{
    bool belongs_to_el2 = context->level == 2 || (context->level == 0 && context->is_host);
    uint32_t filter = REG(&etm->unit.node, belongs_to_el2 ? OFFSET_TRFCR_EL2 : OFFSET_TRFCR_EL1);
    bool is_allowed =
        (!etm4_is_ete(etm) || (filter & (context->level == 0 ? TRFCR_EL0 : TRFCR_OWN_LEVEL))) &&
        !has_fault(&etm->unit.node, CSSIM_FAULT_DENIED_AUTHENTICATION);

    cssim_view_enter(&etm->config.view, &etm->state.view,
                     is_allowed ? context->level : LEVEL_PROHIBITED, context->context_id,
                     cssim_etm4_vmid(etm, context));
}

static uint8_t byte_of(const struct node *node, unsigned offset, unsigned byte)
{
    return (uint8_t)(REG(node, offset) >> 8 * byte);
}

static struct id_comparator read_id_comparator(uint32_t value, uint32_t ignored_bytes)
{
    struct id_comparator comparator = {value};

    for (unsigned byte = 0; byte < sizeof(value); byte++) {
        comparator.mask |= ignored_bytes & BIT(byte) ? 0 : 0xFFU << 8 * byte;
    }
    return comparator;
}

static struct view_config read_view(const struct node *node)
{
    struct view_config view = {
        .excluded_levels =
            byte_of(node, TRCVICTLR, 0) == EVENT_NEVER
                ? ALL_LEVELS
                : (uint8_t)(field(REG(node, TRCVICTLR), 23, 20) | BIT(LEVEL_PROHIBITED)),
        .include_ranges = byte_of(node, TRCVIIECTLR, 0),
        .exclude_ranges = byte_of(node, TRCVIIECTLR, 2),
        .start_points = byte_of(node, TRCVISSCTLR, 0),
        .stop_points = byte_of(node, TRCVISSCTLR, 2),
        .context_id = read_id_comparator(REG(node, TRCCIDCVR0), REG(node, TRCCIDCCTLR0)),
        .vmid = read_id_comparator(REG(node, TRCVMIDCVR0), REG(node, TRCVMIDCCTLR0)),
    };

    for (unsigned i = 0; i < ETM4_COMPARATORS; i++) {
        view.addresses[i] =
            (uint64_t)REG(node, TRCACVR + 8 * i + 4) << 32 | REG(node, TRCACVR + 8 * i);
        view.unmatched_levels[i] = (uint8_t)field(REG(node, TRCACATR + 8 * i), 15, 12);
        view.needed_ids[i] = (uint8_t)field(REG(node, TRCACATR + 8 * i), 3, 2);
    }
    return view;
}

static void read_selectors(const struct node *node, struct resource_config *config)
{
    config->selectors[EVENT_ALWAYS].inverts = true;
    for (unsigned i = EVENT_ALWAYS + 1; i < ETM4_SELECTORS; i++) {
        uint32_t control = REG(node, TRCRSCTLR + 4 * (i - 2));
        unsigned group = field(control, 19, 16);
        config->selectors[i].resources = group < RESOURCE_GROUPS ? resources_in(group, control) : 0;
        config->selectors[i].inverts = control & TRCRSCTLR_INV;
        config->selectors[i].inverts_pair = control & TRCRSCTLR_PAIRINV;
    }
}

static struct resource_config read_resources(const struct node *node)
{
    struct resource_config config = {
        .reset_event = byte_of(node, TRCSEQRSTEVR, 0),
        .shot_comparators = resources_in(GROUP_POINTS, byte_of(node, TRCSSCCR0, 0)) |
                            resources_in(GROUP_RANGES, byte_of(node, TRCSSCCR0, 2)),
        .shoots_again = REG(node, TRCSSCCR0) & TRCSSCCR_RST,
        .outcome_events[OUTCOME_VIEW_BIT] = byte_of(node, TRCVICTLR, 0),
    };

    read_selectors(node, &config);
    for (unsigned i = 0; i < ETM4_COUNTERS; i++) {
        unsigned control = TRCCNTCTLR + 4 * i;
        config.counters[i] = (struct counter_config){
            .reload = (uint16_t)REG(node, TRCCNTRLDVR + 4 * i),
            .count_event = byte_of(node, control, 0),
            .reload_event = byte_of(node, control, 1),
            .reloads_itself = REG(node, control) & TRCCNTCTLR_RLDSELF,
            .is_chained = i % 2 == 1 && (REG(node, control) & TRCCNTCTLR_CNTCHAIN),
        };
    }
    for (unsigned i = 0; i < ETM4_SEQUENCER_STATES - 1; i++) {
        config.forward_events[i] = byte_of(node, TRCSEQEVR + 4 * i, 0);
        config.backward_events[i] = byte_of(node, TRCSEQEVR + 4 * i, 1);
    }
    for (unsigned i = 0; i < ETM4_EVENTS; i++) {
        config.outcome_events[i] = byte_of(node, TRCEVENTCTL0R, i);
    }
    return config;
}

static void read_input_selectors(const struct etm4 *etm, struct etm4_config *config)
{
    const struct node *node = &etm->unit.node;

    for (unsigned i = 0; i < UNIT_INPUTS; i++) {
        uint32_t input = etm4_is_ete(etm) ? REG(node, TRCEXTINSELR + 4 * i) - ETE_FIRST_INPUT
                                          : byte_of(node, TRCEXTINSELR, i);
        if (input < UNIT_INPUTS) {
            config->selectors_of_input[input] |= (uint8_t)BIT(i);
        }
    }
}

/* Requests closer than the interval merge, so a counter as fast as perf's needs no running. */
static void read_timestamp_event(const struct etm4 *etm, struct etm4_config *config)
{
    const uint8_t event = byte_of(&etm->unit.node, TRCTSCTLR, 0);
    const uint64_t period = cssim_resources_period(&config->resources, event);
    const uint64_t interval = etm4_setting(etm, ETM4_TIMESTAMP_INTERVAL);

    if (period > 0 && period <= interval) {
        config->timestamp_period = CPU_TICKS_PER_CYCLE * interval;
    } else {
        config->resources.outcome_events[OUTCOME_TIMESTAMP_BIT] = event;
    }
}

static struct region read_region(const struct node *node, unsigned offset, bool is_enabled)
{
    return is_enabled
               ? (struct region){byte_of(node, offset, 0), REG(node, offset) & REGION_INCLUDES}
               : (struct region){.is_inside = true};
}

static uint8_t edges_of(const struct etm4_config *config)
{
    const struct view_config *view = &config->view;
    uint64_t selected = config->resources.shot_comparators;

    for (unsigned i = 0; config->has_resources && i < ETM4_SELECTORS; i++) {
        selected |= config->resources.selectors[i].resources;
    }
    return view->start_points | view->stop_points | members_of(selected, GROUP_POINTS) |
           cssim_view_edges_of(view->include_ranges | view->exclude_ranges |
                               config->broadcast_region.ranges | config->q_region.ranges |
                               members_of(selected, GROUP_RANGES));
}

static struct etm4_config read_config(const struct etm4 *etm)
{
    const struct node *node = &etm->unit.node;
    uint32_t options = REG(node, TRCCONFIGR);
    struct etm4_config config = {
        .traces_context_id = options & TRCCONFIGR_CID,
        .traces_vmid = options & TRCCONFIGR_VMID,
        .vmid_is_context_id = options & TRCCONFIGR_VMIDOPT,
        .traces_system_errors = REG(node, TRCVICTLR) & TRCVICTLR_TRCERR,
        .timestamps = options & TRCCONFIGR_TS,
        .marks_timestamps = REG(node, TRCIDR0) & TRCIDR0_TSMARK,
        .return_stack_depth =
            options & TRCCONFIGR_RS ? (unsigned)etm4_setting(etm, ETM4_RETURN_STACK_DEPTH) : 0,
        .speculation_depth = REG(node, TRCIDR8),
        .has_source_addresses = etm4_is_ete(etm) && etm4_setting(etm, ETE_SOURCE_ADDRESSES),
        .omits_full_counts = (options & TRCCONFIGR_QE) == TRCCONFIGR_QE,
        .broadcast_region = read_region(node, TRCBBCTLR, options & TRCCONFIGR_BB),
        .q_region = read_region(node, TRCQCTLR, options & TRCCONFIGR_QE),
        .view = read_view(node),
        .resources = read_resources(node),
        .counts_while_idle = REG(node, TRCEVENTCTL1R) & TRCEVENTCTL1R_LPOVERRIDE,
        .traced_events = REG(node, TRCEVENTCTL1R) & OUTCOME_EVENTS,
    };

    if (config.timestamps) {
        read_timestamp_event(etm, &config);
    }
    if (options & TRCCONFIGR_CCI) {
        config.cycle_threshold =
            (uint32_t)max_u64(REG(node, TRCCCCTLR), field(REG(node, TRCIDR3), 11, 0));
    }
    read_input_selectors(etm, &config);
    config.has_backlog =
        config.speculation_depth || config.has_source_addresses || (options & TRCCONFIGR_QE);
    config.has_resources = !cssim_resources_are_passive(&config.resources);
    config.view.edges = edges_of(&config);
    return config;
}

static void load_resources(struct etm4 *etm)
{
    struct node *node = &etm->unit.node;
    struct etm4_state *state = &etm->state;

    state->resources = (struct resources){
        .counts = {(uint16_t)REG(node, TRCCNTVR), (uint16_t)REG(node, TRCCNTVR + 4)},
        .state = (uint8_t)REG(node, TRCSEQSTR),
        .has_shot = REG(node, TRCSSCSR0) & TRCSSCSR_STATUS,
    };
    state->resource_cycle = cssim_etm4_resource_cycle(etm, node->platform->now);
    /* An ETE keeps here the events that it had yet to trace, and inputs that it had yet to take. */
    state->untraced_events = field(REG(node, TRCRSR), 11, 8) & etm->config.traced_events;
    cssim_etm4_take_inputs(etm, field(REG(node, TRCRSR), 3, 0));
    REG(node, TRCRSR) &= TRCRSR_TA;
}

void cssim_etm4_start(struct etm4 *etm)
{
    struct trace_unit *unit = &etm->unit;
    uint32_t sync = REG(&unit->node, TRCSYNCPR);
    uint32_t stall = REG(&unit->node, TRCSTALLCTLR);

    etm->config = read_config(etm);
    etm->state.tracing = false;
    cssim_etm4_enter(etm, &unit->state.cpu.context);
    load_resources(etm);
    unit->stalls = stall & TRCSTALLCTLR_ISTALL;
    unit->stall_level = unit_fifo_size(unit) - unit_fifo_size(unit) * field(stall, 3, 2) / 8;
    unit->sync_period =
        sync ? BIT(min_u64(max_u64(sync, SHORTEST_SYNC_PERIOD), LONGEST_SYNC_PERIOD)) : 0;
    unit->trigger_outputs = REG(&unit->node, TRCEVENTCTL1R) & TRCEVENTCTL1R_ATB ? BIT(0) : 0;
    cssim_unit_start(unit, (uint8_t)REG(&unit->node, TRCTRACEIDR));
}

void cssim_etm4_show_resources(struct etm4 *etm)
{
    struct node *node = &etm->unit.node;

    if (!etm->unit.active) {
        return;
    }
    struct resources resources = etm->state.resources;
    uint64_t cycles = cssim_etm4_resource_cycle(etm, node->platform->now);
    cycles -= min_u64(cycles, etm->state.resource_cycle);
    if (etm->config.has_resources) {
        cssim_resources_cycles(&etm->config.resources, &resources, cycles);
    } else {
        cssim_resources_coast(&etm->config.resources, &resources, cycles);
    }
    for (unsigned i = 0; i < ETM4_COUNTERS; i++) {
        REG(node, TRCCNTVR + 4 * i) = resources.counts[i];
    }
    REG(node, TRCSEQSTR) = resources.state;
    REG(node, TRCSSCSR0) |= resources.has_shot ? TRCSSCSR_STATUS : 0;
}

void cssim_etm4_stop(struct etm4 *etm)
{
    struct node *node = &etm->unit.node;

    if (etm->config.has_resources) {
        cssim_etm4_count_until(etm, cssim_etm4_resource_cycle(etm, node->platform->now));
    }
    cssim_etm4_show_resources(etm);
    cssim_unit_stop(&etm->unit);
    if (etm4_is_ete(etm)) {
        REG(node, TRCRSR) |= etm->state.untraced_events << 8;
    }
}
