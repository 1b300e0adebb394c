/* Runs an ETMv4's filters and resources along the flow, and acts on their events. */
#include "sources/etm4.h"

/* The ticks that the resources have not counted, since their clock stops while the CPU idles. */
static uint64_t stopped_ticks(const struct etm4 *etm)
{
    return etm->config.counts_while_idle ? 0 : etm->unit.state.cpu.idle_ticks;
}

uint64_t cssim_etm4_resource_cycle(const struct etm4 *etm, uint64_t now)
{
    const struct cpu *cpu = &etm->unit.state.cpu;
    uint64_t tick = cssim_cpu_first_tick(cpu, now + 1) - 1;

    if (!cpu_is_busy(cpu) && !etm->config.counts_while_idle) {
        tick = min_u64(tick, cpu->time);
    }
    return (tick - stopped_ticks(etm)) / CPU_TICKS_PER_CYCLE;
}

static void act_on(struct etm4 *etm, unsigned outcomes)
{
    struct etm4_state *state = &etm->state;

    etm->unit.state.outputs |= outcomes & OUTCOME_EVENTS;
    state->untraced_events |= outcomes & etm->config.traced_events;
    if (outcomes & OUTCOME_TIMESTAMP) {
        uint64_t interval = CPU_TICKS_PER_CYCLE * etm4_setting(etm, ETM4_TIMESTAMP_INTERVAL);
        state->timestamp_due = min_u64(state->timestamp_due, state->last_timestamp_tick + interval);
    }
}

void cssim_etm4_count_until(struct etm4 *etm, uint64_t cycle)
{
    struct etm4_state *state = &etm->state;

    if (cycle > state->resource_cycle) {
        act_on(etm, cssim_resources_cycles(&etm->config.resources, &state->resources,
                                           cycle - state->resource_cycle));
        state->resource_cycle = cycle;
    }
}

void cssim_etm4_count_until_word(struct etm4 *etm)
{
    cssim_etm4_count_until(etm,
                           (etm->unit.state.cpu.time - stopped_ticks(etm)) / CPU_TICKS_PER_CYCLE);
}

void cssim_etm4_take_inputs(struct etm4 *etm, unsigned selectors)
{
    if (selectors && etm->config.has_resources) {
        act_on(etm,
               cssim_resources_inputs(&etm->config.resources, &etm->state.resources, selectors));
    }
}

/* The flow does not fix the ViewInst event, so its changes are marked wherever they decide. */
static bool mark_view(struct writer *writer, unsigned outcomes, unsigned instruction)
{
    struct etm4_state *state = &etm_of(writer)->state;
    bool is_off = !(outcomes & OUTCOME_VIEW);

    if (is_off != state->is_marked_off) {
        state->is_marked_off = is_off;
        cssim_writer_mark(writer, is_off ? CSSIM_MARK_VIEW_OFF : CSSIM_MARK_VIEW_ON,
                          cpu_position(&writer->unit->state.cpu) + instruction);
    }
    return !is_off;
}

static unsigned run_resources(struct etm4 *etm, uint64_t address)
{
    const struct view_config *config = &etm->config.view;
    const struct view *view = &etm->state.view;
    unsigned outcomes = cssim_resources_instruction(
        &etm->config.resources, &etm->state.resources,
        resources_in(GROUP_POINTS, cssim_view_points(config, view, address)),
        resources_in(GROUP_RANGES, cssim_view_ranges(config, view, address)) |
            resources_in(GROUP_CONTEXT_IDS, (view->matched_ids & MATCH_CONTEXT_ID) != 0) |
            resources_in(GROUP_VMIDS, (view->matched_ids & MATCH_VMID) != 0));

    act_on(etm, outcomes);
    return outcomes;
}

unsigned cssim_etm4_filter_block(struct writer *writer, const struct cssim_block *block)
{
    struct etm4 *etm = etm_of(writer);
    struct view *view = &etm->state.view;
    const bool is_uniform =
        view_knows(view, block) || cssim_view_learn(&etm->config.view, view, block);
    unsigned first = block->instructions;

    if (is_uniform && !etm->config.has_resources) {
        return view->is_viewed ? 0 : first;
    }
    for (unsigned i = 0; i < block->instructions; i++) {
        const struct resources before = etm->state.resources;
        uint64_t address = block->address + cssim_block_offset(block, i);
        bool is_included = cssim_view_run(&etm->config.view, view, address);
        unsigned outcomes = etm->config.has_resources ? run_resources(etm, address) : OUTCOME_VIEW;

        if (is_included && i < first &&
            (!etm->config.has_resources || mark_view(writer, outcomes, i))) {
            first = i;
        }
        if (is_uniform && resources_are_equal(&before, &etm->state.resources)) {
            break;
        }
    }
    return first;
}

bool cssim_etm4_filter_exception(struct writer *writer, uint64_t return_address)
{
    const struct etm4 *etm = etm_of(writer);

    return cssim_view_includes(&etm->config.view, &etm->state.view, return_address) &&
           (!etm->config.has_resources ||
            mark_view(writer,
                      cssim_resources_outcomes(&etm->config.resources, &etm->state.resources), 0));
}

void cssim_etm4_put_events(struct writer *writer)
{
    struct etm4_state *state = &etm_of(writer)->state;

    if (state->untraced_events) {
        cssim_etm4_emit(
            writer, &(struct cssim_element){CSSIM_ELEMENT_EVENT, .value = state->untraced_events});
        state->untraced_events = 0;
    }
}

void cssim_etm4_attend(struct writer *writer, unsigned inputs)
{
    struct etm4 *etm = etm_of(writer);
    unsigned selectors = 0;

    if (!etm->config.has_resources) {
        return;
    }
    for (unsigned i = 0; i < UNIT_INPUTS; i++) {
        selectors |= inputs & BIT(i) ? etm->config.selectors_of_input[i] : 0;
    }
    cssim_etm4_count_until(etm, cssim_etm4_resource_cycle(etm, writer->now));
    cssim_etm4_take_inputs(etm, selectors);
    /* With no room, they wait for the next word. */
    if (!etm->unit.state.overflowed && writer->level < unit_fifo_size(&etm->unit)) {
        cssim_etm4_put_events(writer);
    }
}

/* The first tick by which a cycle has changed a level or raised an event. */
static uint64_t next_change(const struct etm4 *etm)
{
    uint64_t quiet = cssim_resources_quiet_cycles(&etm->config.resources, &etm->state.resources);

    return quiet == NEVER
               ? NEVER
               : (etm->state.resource_cycle + quiet + 1) * CPU_TICKS_PER_CYCLE + stopped_ticks(etm);
}

uint64_t cssim_etm4_deadline(const struct trace_unit *unit)
{
    const struct etm4 *etm = (const struct etm4 *)unit;
    const struct cpu *cpu = &unit->state.cpu;

    if (!etm->config.counts_while_idle || !etm->config.has_resources || cpu_is_busy(cpu)) {
        return NEVER;
    }
    uint64_t tick = max_u64(next_change(etm), cpu->time);
    return tick == NEVER ? NEVER : clock_fraction(cpu->pace.bus_cycles_per_tick, tick);
}

uint64_t cssim_etm4_quiet_end_tick(const struct etm4 *etm, bool *is_viewed)
{
    const struct etm4_state *state = &etm->state;
    struct resources after = state->resources;
    unsigned outcomes = cssim_resources_instruction(&etm->config.resources, &after, 0, after.held);
    bool is_off = !(outcomes & OUTCOME_VIEW);

    if ((outcomes & ~(unsigned)OUTCOME_VIEW) || state->untraced_events ||
        !resources_are_equal(&after, &state->resources) ||
        (*is_viewed && is_off != state->is_marked_off)) {
        return 0;
    }
    *is_viewed &= !is_off;
    return next_change(etm);
}
