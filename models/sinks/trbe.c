/* The TRBE as a node on the trace bus. */
#include "sinks/trbe.h"

static const struct cssim_setting settings[] = {
    {"alignment", CSSIM_UNIT_BYTES, 64, 1, 2048, true,
     .meaning = "alignment that it asks of its write pointer"},
};

static const char *const counters[] = {"bytes_stored", "bytes_dropped", "wraps",
                                       "interrupts",   "faults",        "triggers"};

static uint64_t counter(const struct node *node, size_t index)
{
    const struct trbe *trbe = (const struct trbe *)node;
    const uint64_t values[] = {trbe->bytes_stored, trbe->bytes_dropped, trbe->wraps,
                               trbe->interrupts,   trbe->faults,        trbe->triggers};

    return values[index];
}

static void tick(struct node *node, uint64_t now)
{
    struct trbe *trbe = (struct trbe *)node;
    struct inlet *inlet = &trbe->inlet;
    const struct atb_signals out = node->outputs[0]->signals;
    bool is_enabled = cssim_trbe_is_enabled(trbe);
    bool output_asks_flush = out.afvalid && !out.afready;

    if (atb_transfers(node->outputs[0])) {
        cssim_inlet_pop(inlet);
    }
    if (inlet->flush == INLET_FLUSH_DONE) {
        inlet->flush = INLET_FLUSH_NONE;
        if (trbe->flush_is_for_stop) {
            cssim_trbe_stop_for_trigger(trbe);
        }
    }
    size_t size = cssim_inlet_tick(inlet, now, !is_enabled);
    if (size == 0 || inlet->wire->beat.id != ATB_ID_TRIGGER) {
        cssim_trbe_store(trbe, inlet->wire->beat.data, size, NULL);
    } else if (is_enabled) {
        trbe->triggers++;
        cssim_trbe_detect_trigger(trbe);
    }
    inlet->sync_request = out.syncreq && !is_enabled;
    if (inlet->flush == INLET_FLUSH_NONE && (output_asks_flush || trbe->wants_stop)) {
        inlet->flush = INLET_FLUSH_UPSTREAM;
        trbe->flush_is_for_output = output_asks_flush;
        trbe->flush_is_for_stop = trbe->wants_stop;
    }
}

static uint64_t drive(struct node *node, uint64_t now)
{
    struct trbe *trbe = (struct trbe *)node;
    const struct inlet *inlet = &trbe->inlet;
    const struct inlet_entry *head = inlet_head(inlet, now);
    struct atb_wire *out = node->outputs[0];
    uint64_t wake = cssim_inlet_drive(inlet, now);

    if (cssim_trbe_is_enabled(trbe)) {
        inlet->wire->signals.ready = now >= trbe->ready_at;
        wake = now < trbe->ready_at ? min_u64(wake, trbe->ready_at - 1) : wake;
    }
    out->signals.valid = head != NULL;
    if (head) {
        out->beat = head->beat;
    }
    out->signals.afready = inlet->flush == INLET_FLUSH_DONE && trbe->flush_is_for_output;
    return inlet->flush == INLET_FLUSH_DONE ? now : wake;
}

static uint64_t pass(struct node *node, unsigned port, const struct atb_burst *burst)
{
    struct trbe *trbe = (struct trbe *)node;
    bool is_enabled = cssim_trbe_is_enabled(trbe);
    uint64_t beats_of_room =
        min_u64(cssim_trbe_room(node), cssim_trbe_room_without_delay(trbe)) / ATB_BYTES;
    struct atb_burst out;

    (void)port;
    if (trbe->wants_stop || burst->from < trbe->ready_at ||
        !cssim_inlet_pass(&trbe->inlet, burst, !is_enabled, &out)) {
        return burst->from;
    }
    uint64_t reached = cssim_atb_pass(node->outputs[0], &out);
    if (burst->commit && is_enabled) {
        cssim_trbe_store(trbe, burst->data, burst->count * ATB_BYTES, burst);
    } else if (beats_of_room < burst->count) {
        /* The beat that brings the interrupt or a delay is stepped, so that it comes in its own
         * cycle. */
        reached = min_u64(reached, atb_burst_cycle(burst, beats_of_room));
    }
    return reached;
}

static void take_signal(struct node *node, enum cssim_signal signal)
{
    if (signal == CSSIM_SIGNAL_TRIGGER) {
        cssim_trbe_detect_trigger((struct trbe *)node);
    }
}

static void init(struct node *node)
{
    struct trbe *trbe = (struct trbe *)node;

    cssim_inlet_init(&trbe->inlet, node->inputs[0], trbe->entries, TRBE_DEPTH, TRBE_LATENCY);
    cssim_trbe_reset(trbe, node->config.settings[0]);
}

const struct node_type cssim_trbe_type = {
    .info = {.name = "TRBE",
             .inputs = 1,
             .outputs = 1,
             .has_system_registers = true,
             .belongs_to_cpu = true,
             KIND_SETTINGS(settings),
             KIND_COUNTERS(counters)},
    .size = sizeof(struct trbe),
    .registers = &cssim_trbe_registers,
    .latency = TRBE_LATENCY,
    .init = init,
    .tick = tick,
    .drive = drive,
    .pass = pass,
    .signal = take_signal,
    .room = cssim_trbe_room,
    .counter = counter,
};
