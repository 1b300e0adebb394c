/* The STM as a node: its settings, its side of the trace bus, and its hardware events. */
#include "sources/stm.h"

enum {
    MASTERS_PER_STATE = 64
};

static const char *const models[] = {[STM_MODEL_ORIGINAL] = "stm", [STM_MODEL_500] = "stm-500"};
static const char *const orders[] = {[STM_LOW_HALF_FIRST] = "low-first",
                                     [STM_HIGH_HALF_FIRST] = "high-first",
                                     [STM_WHOLE_IF_IT_CAN] = "whole"};

static const struct cssim_setting settings[] = {
    [STM_MODEL] = {"model", CSSIM_UNIT_CHOICE, STM_MODEL_500, 0, COUNT_OF(models) - 1,
                   .meaning = "stm for 32 bits, or stm-500 for 64", .choices = models},
    [STM_CHANNELS] = {"channels", CSSIM_UNIT_NUMBER, 65536, 1, 65536,
                      .meaning = "channels in the memory map", .source = "the STM's manual"},
    [STM_FIFO_SIZE] = {"fifo-size", CSSIM_UNIT_BYTES, 256, 8, 64 << 10,
                       .meaning = "trace that it holds before writes stall or drop"},
    [STM_WRITE_CYCLES] = {"write-cycles", CSSIM_UNIT_NUMBER, 4, 1, 100000,
                          .meaning = "trace bus cycles that a write to a channel takes"},
    [STM_WIDE_WRITES] = {"wide-writes", CSSIM_UNIT_CHOICE, STM_LOW_HALF_FIRST, 0,
                         COUNT_OF(orders) - 1,
                         .meaning = "how 64 bits arrive from AArch32, or at a 32-bit STM",
                         .choices = orders},
    [STM_FIRST_MASTER] = {"first-master", CSSIM_UNIT_NUMBER, 0, 0, MASTERS_PER_STATE - 1,
                          .meaning = "master of CPU 0 in Secure state; Non-secure adds 64"},
    [STM_MASTER_PER_CPU] = {"master-per-cpu", CSSIM_UNIT_SWITCH, 1, 0, 1,
                            .meaning = "whether each CPU has the next master, or all share one"},
};

static const char *const counters[STM_COUNTERS] = {
    [STM_WRITES] = "writes",
    [STM_WRITES_IGNORED] = "writes_ignored",
    [STM_WRITES_DROPPED] = "writes_dropped",
    [STM_WRITES_SPLIT] = "writes_split",
    [STM_WRITES_UNALIGNED] = "writes_unaligned",
    [STM_WRITE_STALL_CYCLES] = "write_stall_cycles",
    [STM_EVENTS] = "events",
    [STM_EVENTS_DROPPED] = "events_dropped",
    [STM_SYNCS] = "syncs",
    [STM_BYTES_WRITTEN] = "bytes_written",
};

uint8_t cssim_stm_master(const struct cssim_node_config *stm, unsigned cpu, bool is_secure)
{
    uint64_t master = stm->settings[STM_FIRST_MASTER] + cpu * stm->settings[STM_MASTER_PER_CPU];
    return (uint8_t)(master % MASTERS_PER_STATE + (is_secure ? 0 : MASTERS_PER_STATE));
}

uint64_t cssim_stm_stimulus_bytes(const struct cssim_node_config *node)
{
    return node->kind == CSSIM_KIND_STM ? node->settings[STM_CHANNELS] * CSSIM_STM_CHANNEL_BYTES
                                        : 0;
}

bool cssim_stm_locate(const struct cssim_platform *platform, uint64_t address,
                      struct cssim_register_place *place)
{
    for (size_t i = 0; i < platform->node_count; i++) {
        const struct cssim_node_config *config = &platform->nodes[i]->config;
        if (address - config->stimulus_base < cssim_stm_stimulus_bytes(config)) {
            *place = (struct cssim_register_place){i, (unsigned)(address - config->stimulus_base)};
            return true;
        }
    }
    return false;
}

/* An event waits for room in the FIFO. If it comes again in the meantime, that one is lost. */
static void raise_event(struct node *node, enum cssim_signal signal)
{
    struct stm *stm = (struct stm *)node;
    unsigned event = (unsigned)signal - CSSIM_SIGNAL_EXTERNAL_INPUT;
    uint32_t control = REG(node, STMHEMCR);

    if (event >= stm_event_count(stm) || !stm_is_enabled(stm) || !(control & HEMCR_EN)) {
        return;
    }
    uint64_t bit = stm->enabled_events & UINT64_C(1) << event;
    stm->state.counters[STM_EVENTS] += bit != 0;
    if (stm->pending_events & bit) {
        stm->state.counters[STM_EVENTS_DROPPED]++;
        if (control & HEMCR_ERRDETECT) {
            cssim_stm_note_loss(stm, CSSIM_STM_EVENT_MASTER);
        }
    }
    stm->pending_events |= bit;
}

void cssim_stm_event(struct cssim_platform *platform, size_t node, unsigned event)
{
    const struct node *stm = platform->nodes[node];

    if (stm->type == &cssim_stm_type && event < stm_event_count((const struct stm *)stm)) {
        cssim_platform_signal(platform, node,
                              (enum cssim_signal)(CSSIM_SIGNAL_EXTERNAL_INPUT + event));
    }
}

void cssim_stm_flush(struct cssim_platform *platform, size_t node)
{
    if (platform->nodes[node]->type == &cssim_stm_type) {
        cssim_stm_push((struct stm *)platform->nodes[node]);
        cssim_engine_refresh(platform->nodes[node]);
    }
}

static bool can_trace_event(const struct stm *stm)
{
    return stm->pending_events && fifo_level(&stm->state.fifo) < stm_setting(stm, STM_FIFO_SIZE);
}

static void trace_event(struct stm *stm, uint64_t now)
{
    unsigned event = (unsigned)__builtin_ctzll(stm->pending_events);
    uint32_t control = REG(&stm->node, STMHEMCR);
    struct cssim_stp_element message = {CSSIM_STP_DATA,        CSSIM_STM_EVENT_MASTER,
                                        .has_timestamp = true, .bits = 8,
                                        .is_marked = true,     .value = event};

    stm->pending_events &= stm->pending_events - 1;
    cssim_stm_trace(stm, &message, control & HEMCR_COMPEN, now);
    if ((stm->triggering_events >> event & 1) &&
        cssim_stm_take_shot(stm, STMHEMCR, HEMCR_TRIGGER_SHIFT)) {
        cssim_stm_fire(stm, CSSIM_STM_EVENT_TRIGGER, control & HEMCR_ATBTRIGEN);
    }
    if (!stm_is_enabled(stm)) {
        cssim_stm_push(stm);
    }
}

/* With auto-flush, what is left of a beat does not wait for more. */
static bool flushes_itself(const struct stm *stm)
{
    const struct stm_state *state = &stm->state;

    return (REG(&stm->node, STMAUXCR) & AUXCR_FIFOAF) && !fifo_is_pushing(&state->fifo) &&
           fifo_level(&state->fifo) < ATB_BYTES &&
           (fifo_level(&state->fifo) > 0 || state->packer.holds_nibble);
}

static void follow_output(struct stm *stm, const struct atb_wire *out)
{
    if (stm->offers_atb_trigger) {
        stm->offers_atb_trigger = !atb_transfers(out);
    } else {
        cssim_fifo_tick(&stm->state.fifo, out);
    }
    /* A beat that is on offer stays on offer. */
    if (stm->wants_atb_trigger && stm->state.fifo.sent >= stm->atb_trigger_after &&
        (!out->signals.valid || out->signals.ready)) {
        stm->wants_atb_trigger = false;
        stm->offers_atb_trigger = true;
    }
}

static void tick(struct node *node, uint64_t now)
{
    struct stm *stm = (struct stm *)node;
    const struct atb_wire *out = node->outputs[0];

    if (out->signals.syncreq) {
        stm->state.sync_at = 0;
    }
    if (can_trace_event(stm)) {
        trace_event(stm, now);
    }
    if ((out->signals.afvalid && !stm->is_flushing) || flushes_itself(stm)) {
        cssim_stm_push(stm);
    }
    stm->is_flushing = out->signals.afvalid && !out->signals.afready;
    follow_output(stm, out);
}

static uint64_t drive(struct node *node, uint64_t now)
{
    struct stm *stm = (struct stm *)node;
    struct atb_wire *out = node->outputs[0];
    const struct trace_fifo *fifo = &stm->state.fifo;
    bool has_work = cssim_fifo_drive(fifo, out);

    if (stm->offers_atb_trigger) {
        out->signals.valid = true;
        out->beat = (struct atb_beat){{fifo->id}, 1, ATB_ID_TRIGGER};
    }
    out->signals.afready = stm->is_flushing && !fifo_is_pushing(fifo) && !stm->wants_atb_trigger &&
                           !stm->offers_atb_trigger;
    has_work |= can_trace_event(stm) || flushes_itself(stm) ||
                (stm->wants_atb_trigger && !out->signals.valid) ||
                (out->signals.afvalid && !stm->is_flushing);
    return has_work ? now : NEVER;
}

static size_t storage_size(const struct cssim_node_config *config)
{
    return cssim_fifo_storage_size(config->settings[STM_FIFO_SIZE]);
}

static void init(struct node *node)
{
    struct stm *stm = (struct stm *)node;

    cssim_fifo_init(&stm->state.fifo, node->storage, stm_setting(stm, STM_FIFO_SIZE));
    if (stm_setting(stm, STM_MODEL) == STM_MODEL_ORIGINAL) {
        struct identity original = node->type->identity;
        original.part = 0x962;
        original.architecture = 0;
        cssim_management_identify(node, &original);
    }
}

static uint64_t counter(const struct node *node, size_t index)
{
    const struct stm_state *state = &((const struct stm *)node)->state;
    return index == STM_BYTES_WRITTEN ? fifo_written(&state->fifo) : state->counters[index];
}

const struct node_type cssim_stm_type = {
    .info = {.name = "STM",
             .outputs = 1,
             .has_registers = true,
             KIND_SETTINGS(settings),
             KIND_COUNTERS(counters)},
    .size = sizeof(struct stm),
    .identity = {.part = 0x963,
                 .device_type = 0x63,
                 .architecture = 0x47710A63,
                 .authentication = 0xFF},
    .registers = &cssim_stm_registers,
    .storage_size = storage_size,
    .init = init,
    .tick = tick,
    .drive = drive,
    .signal = raise_event,
    .counter = counter,
};
