#include "explore/trial.h"

#include "checker/map.h"

enum {
    /* A sink stores less than 5 bytes a cycle, so these are a small part of its buffer. */
    BUFFER_BYTES_PER_SAMPLE_CYCLE = 128,
    SHORTEST_SAMPLE_PERIOD = 128,
    BUFFER_BYTES_PER_POLL_CYCLE = 10,
};

void gaps_follow(GArray *gaps, enum cssim_mark_type type, uint64_t position)
{
    struct gap *last = gaps->len ? &g_array_index(gaps, struct gap, gaps->len - 1) : NULL;

    if (type == CSSIM_MARK_RESTART && last && last->until == UINT64_MAX) {
        last->until = position;
    } else if (type == CSSIM_MARK_OVERFLOW) {
        g_array_append_vals(gaps, &(struct gap){position, UINT64_MAX}, 1);
    }
}

static size_t lane_count(const struct trial *trial)
{
    return trial->design->study->lanes->len;
}

static void on_mark(void *context, size_t node, const struct cssim_mark *mark)
{
    struct trial *trial = context;
    size_t lane = trial->lane_of[node];

    gaps_follow(trial->players[lane].gaps, mark->type, mark->position);
    if (trial->probe.restarted && mark->type <= CSSIM_MARK_RESTART) {
        trial->probe.restarted(trial->probe.context, lane, mark->position);
    }
}

static void on_trace(void *context, size_t node, const uint8_t *data, size_t size)
{
    struct trial *trial = context;

    if (trial->probe.written) {
        trial->probe.written(trial->probe.context, trial->lane_of[node], data, size);
    }
}

static size_t extend_flow(void *context, size_t node, const uint32_t *end, uint64_t written,
                          uint64_t lost)
{
    struct trial *trial = context;
    const size_t lane = trial->lane_of[node];
    struct lane_reader *reader = &trial->players[lane].reader;

    if (!trial->probe.extend) {
        return 0;
    }
    const size_t added = trial->probe.extend(trial->probe.context, lane, end, written, lost);
    reader->count = (size_t)(reader->words + reader->count - (end + added));
    reader->words = end + added;
    return added;
}

static void amend(void *context, struct cssim_platform_config *config)
{
    struct trial *trial = context;
    const struct design *design = trial->design;

    for (guint i = 0; i < design->synthetics->len; i++) {
        struct cssim_component component = synthetic_component(TRIAL_SYNTHETIC(trial, i));
        g_array_append_val(trial->components, component);
    }
    for (guint i = 0; i < design->bridges->len; i++) {
        struct cssim_component component =
            bridge_component(&g_array_index(design->bridges, struct bridge, i));
        g_array_append_val(trial->components, component);
    }
    config->components = (const void *)trial->components->data;
    config->component_count = trial->components->len;
    config->observer = (struct cssim_observer){trial, on_mark, .trace_written = on_trace,
                                               .extend_flow = extend_flow};
}

struct trial *trial_new(const struct study *study, size_t point, GError **error)
{
    static const struct attachment_request no_attachments;
    struct design *design = design_new(study, point, error);

    if (!design) {
        return NULL;
    }
    AUTO(trial) trial = g_new0(struct trial, 1);
    trial->design = design;
    trial->ram = ram_new();
    trial->components = g_array_new(false, false, sizeof(struct cssim_component));
    trial->outlets = g_array_sized_new(false, true, sizeof(struct outlet), design->sinks->len);
    trial->players = g_new0(struct player, study->lanes->len);
    for (guint i = 0; i < study->lanes->len; i++) {
        struct player *player = &trial->players[i];
        lane_reader_open(&player->reader, study_lane(study, i));
        player->gaps = g_array_new(false, false, sizeof(struct gap));
        player->options = design_trace_options(design, i);
        player->has_started = true;
        for (size_t k = 0; k < player->options.filter_count; k++) {
            player->has_started &= player->options.filters[k].type != CSSIM_FW_FILTER_START;
        }
        trial->lane_of[design->route.sources[i]] = i;
    }
    const struct machine_options options = {.memory = ram_interface(trial->ram),
                                            .step_every_cycle = study->request.step,
                                            .attachments = &no_attachments,
                                            .amend = amend,
                                            .amend_context = trial};
    trial->machine = machine_new(design->description, &options, error);
    return trial->machine ? g_steal_pointer(&trial) : NULL;
}

void trial_free(struct trial *trial)
{
    for (size_t i = 0; i < lane_count(trial); i++) {
        lane_reader_close(&trial->players[i].reader);
        g_array_unref(trial->players[i].gaps);
    }
    for (guint i = 0; i < trial->outlets->len; i++) {
        sink_clear(&TRIAL_OUTLET(trial, i)->sink);
        history_clear(&TRIAL_OUTLET(trial, i)->history);
    }
    g_clear_pointer(&trial->machine, machine_free);
    g_array_unref(trial->outlets);
    g_array_unref(trial->components);
    g_clear_error(&trial->failure);
    g_free(trial->players);
    ram_free(trial->ram);
    design_free(trial->design);
    g_free(trial);
}

uint64_t trial_counter(const struct trial *trial, size_t node, const char *name)
{
    return cssim_platform_counter(trial->machine->platform, node, name);
}

static bool play(struct trial *trial, uint64_t end, GError **error);

/* The other CPUs must go on while one waits for its trace unit, so this feeds them. */
static void wait_for_access(struct trial *trial)
{
    uint64_t end = trial_now(trial) + description_setting(trial->design->description,
                                                          CSSIM_KIND_BUS, "register-cycles");

    if (trial->failure || !play(trial, end, &trial->failure)) {
        cssim_platform_advance(trial->machine->platform, end - MIN(end, trial_now(trial)));
    }
}

static uint32_t read_unit(void *context, uint64_t address)
{
    struct trial *trial = context;
    uint32_t value;

    wait_for_access(trial);
    cssim_platform_peek(trial->machine->platform, address, &value);
    return value;
}

static void write_unit(void *context, uint64_t address, uint32_t value)
{
    struct trial *trial = context;

    wait_for_access(trial);
    cssim_platform_poke(trial->machine->platform, address, value);
}

static void tune_funnels(const struct trial *trial)
{
    const struct design *design = trial->design;

    for (guint node = 0; node < design->study->description->nodes->len; node++) {
        const struct cssim_node_config *config = description_node(design->description, node);
        const uint64_t *values = design->knobs.values[node];
        uint32_t priorities = 0;
        uint32_t control;
        if (config->kind != CSSIM_KIND_FUNNEL) {
            continue;
        }
        for (unsigned port = 0; port < CSSIM_MAX_PORTS; port++) {
            priorities |= (uint32_t)values[KNOB_PRIORITY + port] << 3 * port;
        }
        cssim_platform_peek(trial->machine->platform, config->base + FUNCTL, &control);
        cssim_fw_funnel_set(machine_device(trial->machine, node), (uint8_t)control,
                            (unsigned)values[KNOB_HOLD_TIME] - 1, priorities);
    }
}

static bool switch_unit(struct trial *trial, size_t lane, bool is_on, GError **error)
{
    size_t node = trial->design->route.sources[lane];
    struct player *player = &trial->players[lane];
    const struct cssim_fw_source_driver *driver = machine_driver(trial->machine, node);
    struct cssim_fw_device unit = machine_device(trial->machine, node);

    if (trial->began_at > 0 && !unit.has_system_registers) {
        unit.io = &trial->unit_io;
    }
    player->is_enabled = is_on;
    player->is_in_driver = true;
    enum cssim_fw_status status = is_on ? driver->enable(unit, player->has_started)
                                        : driver->disable(unit, &player->has_started);
    player->is_in_driver = false;
    return machine_check(trial->machine, node, status, error);
}

static bool program(struct trial *trial, GError **error)
{
    const struct design *design = trial->design;
    struct machine *machine = trial->machine;

    for (size_t i = 0; i < lane_count(trial); i++) {
        size_t node = design->route.sources[i];
        struct cssim_fw_device unit = machine_device(machine, node);
        if (!machine_check(machine, node, cssim_fw_claim(unit), error) ||
            !machine_check(
                machine, node,
                machine_driver(machine, node)->configure(unit, &trial->players[i].options),
                error)) {
            return false;
        }
    }
    if (!route_open(&design->route, machine, error)) {
        return false;
    }
    tune_funnels(trial);
    for (guint i = 0; i < design->sinks->len; i++) {
        const struct sink_plan *plan = &g_array_index(design->sinks, struct sink_plan, i);
        g_array_set_size(trial->outlets, i + 1);
        history_init(&TRIAL_OUTLET(trial, i)->history, plan->buffer_size);
        if (!sink_enable(&TRIAL_OUTLET(trial, i)->sink, plan, machine, trial->ram, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < lane_count(trial); i++) {
        if (!switch_unit(trial, i, true, error)) {
            return false;
        }
    }
    return true;
}

static void discard(void *context, const uint8_t *bytes, uint64_t size)
{
    (void)context;
    (void)bytes;
    (void)size;
}

static void sample_history(const struct trial *trial, struct outlet *outlet)
{
    history_sample(&outlet->history, trial_now(trial),
                   trial_counter(trial, outlet->sink.plan.node, "bytes_stored"));
}

/* Samples the buffers that wrap, and empties the others. Returns the cycle of the next visit. */
static uint64_t visit_outlets(struct trial *trial)
{
    uint64_t next = CSSIM_NEVER;

    for (guint i = 0; i < trial->outlets->len; i++) {
        struct outlet *outlet = TRIAL_OUTLET(trial, i);
        const struct sink_plan *plan = &outlet->sink.plan;
        if (trial_now(trial) >= outlet->next_visit && plan->wraps) {
            sample_history(trial, outlet);
            outlet->next_visit =
                trial_now(trial) +
                MAX(plan->buffer_size / BUFFER_BYTES_PER_SAMPLE_CYCLE, SHORTEST_SAMPLE_PERIOD);
        } else if (trial_now(trial) >= outlet->next_visit) {
            sink_read(&outlet->sink, discard, NULL);
            outlet->next_visit =
                trial_now(trial) +
                MAX(plan->buffer_size / BUFFER_BYTES_PER_POLL_CYCLE, SHORTEST_SAMPLE_PERIOD);
        }
        next = MIN(next, outlet->next_visit);
    }
    return next;
}

static void flush(struct trial *trial, struct outlet *outlet, bool then_stop)
{
    sink_begin_flush(&outlet->sink, then_stop);
    while (!sink_has_flushed(&outlet->sink)) {
        visit_outlets(trial);
    }
}

static bool disable_unit(struct trial *trial, size_t lane, GError **error)
{
    if (trial->probe.paused) {
        trial->probe.paused(trial->probe.context, lane);
    }
    return switch_unit(trial, lane, false, error);
}

/* As Linux does, it flushes a sink when its only user stops. */
static bool resume_unit(struct trial *trial, size_t lane, GError **error)
{
    if (trial->design->route.source_count == 1) {
        flush(trial, TRIAL_OUTLET(trial, 0), false);
    }
    return switch_unit(trial, lane, true, error);
}

static bool feed(struct trial *trial, size_t lane, GError **error)
{
    struct player *player = &trial->players[lane];
    struct lane_reader *reader = &player->reader;
    const struct probe *probe = &trial->probe;

    if (player->is_running && probe->reached) {
        probe->reached(probe->context, lane);
    }
    while (reader->count == 0 && !player->has_ended) {
        enum lane_step step = lane_reader_next(reader);
        player->has_ended = step == LANE_END;
        if (step != LANE_WORDS && player->is_running && player->is_enabled &&
            !disable_unit(trial, lane, error)) {
            return false;
        }
    }
    player->is_running = !player->has_ended;
    if (player->has_ended || (!player->is_enabled && !resume_unit(trial, lane, error))) {
        return player->has_ended;
    }
    const GArray *blocks = reader->lane.workload->blocks;
    const struct cssim_flow flow = {
        (const void *)blocks->data, blocks->len, reader->words,
        probe->cut ? probe->cut(probe->context, lane, reader->words, reader->count)
                   : reader->count};
    reader->words += flow.word_count;
    reader->count -= flow.word_count;
    return cssim_platform_feed(trial->machine->platform, trial->design->route.sources[lane], &flow);
}

static void set_synthetics(struct trial *trial, uint64_t from, uint64_t until)
{
    for (guint i = 0; i < trial->design->synthetics->len; i++) {
        TRIAL_SYNTHETIC(trial, i)->from = from;
        TRIAL_SYNTHETIC(trial, i)->until = until;
        cssim_platform_refresh(trial->machine->platform, TRIAL_SYNTHETIC(trial, i)->node);
    }
}

static bool is_dry(const struct trial *trial, size_t lane)
{
    return !trial->players[lane].has_ended && !trial->players[lane].is_in_driver &&
           !cssim_platform_busy(trial->machine->platform, trial->design->route.sources[lane]);
}

static bool play(struct trial *trial, uint64_t end, GError **error)
{
    struct cssim_platform *platform = trial->machine->platform;

    while (trial_now(trial) < end) {
        uint64_t next = visit_outlets(trial);
        size_t ended = 0;
        if (trial->probe.sample) {
            uint64_t wanted = trial->probe.sample(trial->probe.context);
            next = MIN(next, wanted);
        }
        for (size_t i = 0; i < lane_count(trial); i++) {
            if (is_dry(trial, i) && !feed(trial, i, error)) {
                return false;
            }
            ended += trial->players[i].has_ended && !trial->players[i].is_in_driver;
        }
        if (ended > 0 && ended == lane_count(trial)) {
            break;
        }
        /* A CPU may have run out of words while the driver served another. */
        for (size_t i = 0; i < lane_count(trial); i++) {
            next = is_dry(trial, i) ? 0 : next;
        }
        next = MIN(next, end);
        cssim_platform_run(platform, next - MIN(next, trial_now(trial)));
    }
    return true;
}

bool trial_run(struct trial *trial, GError **error)
{
    const struct design *design = trial->design;

    if (!program(trial, error)) {
        return false;
    }
    trial->unit_io = (struct cssim_fw_io){trial, read_unit, write_unit, UINT32_MAX};
    trial->began_at = trial_now(trial);
    uint64_t end = lane_count(trial)
                       ? CSSIM_NEVER
                       : trial->began_at +
                             (uint64_t)(design->study->duration * (double)design->bus_hertz + 0.5);
    set_synthetics(trial, trial->began_at, end);
    if (!play(trial, end, error)) {
        return false;
    }
    if (trial->failure) {
        return fail(error, "%s", trial->failure->message);
    }
    trial->ended_at = trial_now(trial);
    set_synthetics(trial, trial->began_at, trial->ended_at);
    for (guint i = 0; i < trial->outlets->len; i++) {
        flush(trial, TRIAL_OUTLET(trial, i), true);
        if (TRIAL_OUTLET(trial, i)->sink.plan.wraps) {
            sample_history(trial, TRIAL_OUTLET(trial, i));
        }
    }
    for (size_t i = 0; i < lane_count(trial); i++) {
        if (trial_counter(trial, design->route.sources[i], "bad_flows")) {
            return fail(error, "%s: " FLOW_EVENTS " is damaged: it is not the flow of a program",
                        study_lane(design->study, i).workload->path);
        }
    }
    return true;
}
