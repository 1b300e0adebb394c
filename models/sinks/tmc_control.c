/* The TMC's state machine: enabling, flushes, triggers, stopping, and its signals on the bus. */
#include "core/triggers.h"
#include "sinks/tmc.h"

void cssim_tmc_enable(struct tmc *tmc, enum tmc_mode mode, uint32_t burst_size)
{
    struct tmc_store *store = &tmc->store;
    struct cursor_move first_page = cssim_buffer_restart(&store->buffer);

    tmc->state = TMC_RUNNING;
    tmc->mode = mode;
    tmc->started_at_byte = store->bytes_stored;
    tmc->has_seen_trigger = false;
    tmc->bytes_since_sync = 0;
    /* Only a circular buffer can do without frames. */
    cssim_formatter_reset(&store->formatter,
                          mode == TMC_CIRCULAR && !(tmc->control & (FFCR_EN_FT | FFCR_EN_TI)));
    if (tmc_has_writer(tmc)) {
        cssim_etr_start(&store->writer, &store->buffer, first_page, burst_size,
                        tmc->node.platform->now);
    }
}

static void forget_requests(struct tmc *tmc)
{
    tmc->flush_requested = false;
    tmc->flush_is_own = false;
    tmc->trigger_event_at = NEVER;
    tmc->trigger_marks = 0;
    tmc->zero_frames_left = 0;
}

void cssim_tmc_disable(struct tmc *tmc)
{
    forget_requests(tmc);
    tmc->state = tmc->state == TMC_STOPPED ? TMC_DISABLED : TMC_DISABLING;
}

void cssim_tmc_request_flush(struct tmc *tmc)
{
    tmc->flush_requested |= tmc->state == TMC_RUNNING;
}

static void add_trigger_mark(struct tmc *tmc, uint32_t cause)
{
    if ((tmc->control & cause) && (tmc->control & FFCR_EN_TI) && tmc->mode != TMC_HARDWARE_FIFO) {
        tmc->trigger_marks++;
    }
}

static void trigger(struct tmc *tmc)
{
    if (tmc->state != TMC_RUNNING || tmc->mode != TMC_CIRCULAR || tmc->has_seen_trigger) {
        return;
    }
    tmc->has_seen_trigger = true;
    tmc->trigger_event_at = tmc->store.bytes_stored + 4 * tmc->trigger_words;
    add_trigger_mark(tmc, FFCR_TRIG_ON_TRIG_IN);
}

void cssim_tmc_signal(struct node *node, enum cssim_signal signal)
{
    struct tmc *tmc = (struct tmc *)node;

    if (signal == CSSIM_SIGNAL_TRIGGER) {
        trigger(tmc);
    } else if (signal == CSSIM_SIGNAL_FLUSH && (tmc->control & FFCR_F_ON_FL_IN)) {
        cssim_tmc_request_flush(tmc);
    }
}

static void begin_stopping(struct tmc *tmc)
{
    bool has_trace = tmc->store.bytes_stored > tmc->started_at_byte ||
                     !formatter_is_empty(&tmc->store.formatter);

    tmc->state = TMC_STOPPING;
    tmc->trigger_event_at = NEVER;
    tmc->zero_frames_left = has_trace ? tmc_setting(tmc, TMC_STOP_FRAMES) : 0;
    if (tmc->store.formatter.bypass) {
        /* The end marker needs a frame to go in. */
        tmc->zero_frames_left = formatter_is_empty(&tmc->store.formatter);
    }
}

void cssim_tmc_stop(struct tmc *tmc)
{
    if (tmc->state == TMC_RUNNING) {
        begin_stopping(tmc);
    }
}

static void follow_trigger(struct tmc *tmc)
{
    if (tmc->store.bytes_stored < tmc->trigger_event_at) {
        return;
    }
    tmc->trigger_event_at = NEVER;
    add_trigger_mark(tmc, FFCR_TRIG_ON_TRIG_EVT);
    if (tmc->control & FFCR_STOP_ON_TRIG_EVT) {
        begin_stopping(tmc);
    } else if (tmc->control & FFCR_F_ON_TRIG_EVT) {
        cssim_tmc_request_flush(tmc);
    }
}

static bool queues_beats(const struct tmc *tmc)
{
    return tmc->state == TMC_RUNNING && tmc->mode == TMC_HARDWARE_FIFO;
}

static bool captures_beats(const struct tmc *tmc)
{
    return tmc->state == TMC_RUNNING && tmc->mode != TMC_HARDWARE_FIFO;
}

static void take_input(struct tmc *tmc, uint64_t now)
{
    const struct atb_wire *in = tmc->inlet.wire;

    cssim_inlet_tick(&tmc->inlet, now, queues_beats(tmc));
    if (!atb_transfers(in)) {
        return;
    }
    if (tmc->state != TMC_RUNNING) {
        tmc->bytes_dropped += in->beat.bytes;
        return;
    }
    tmc->bytes_accepted += in->beat.bytes;
    tmc->bytes_since_sync += in->beat.bytes;
    if (tmc->sync_period && tmc->bytes_since_sync >= tmc->sync_period) {
        tmc->bytes_since_sync = 0;
        tmc->inlet.sync_request = true;
    }
    if (captures_beats(tmc)) {
        cssim_tmc_store(tmc, &tmc->store, in->beat.id, in->beat.data, in->beat.bytes, now);
        if (in->beat.id == ATB_ID_TRIGGER) {
            trigger(tmc);
        }
    }
}

static bool is_emptying(const struct tmc *tmc)
{
    return tmc->state == TMC_STOPPING ||
           (tmc->state == TMC_RUNNING && tmc->flush == TMC_FLUSH_OUTPUT);
}

static bool needs_padding(const struct tmc *tmc)
{
    const struct tmc_store *store = &tmc->store;
    uint64_t stored = store->bytes_stored - tmc->started_at_byte;

    /* Without frames there is no null ID, so only the end of the trace can be padded. */
    if (store->formatter.bypass && tmc->state != TMC_STOPPING) {
        return false;
    }
    return !formatter_is_empty(&store->formatter) || tmc->zero_frames_left > 0 ||
           stored % tmc->word_size != 0;
}

/* The formatter's own output takes a cycle that a beat could have had. */
static bool inserts_bytes(const struct tmc *tmc)
{
    return tmc->trigger_marks > 0 || (is_emptying(tmc) && needs_padding(tmc));
}

static void insert_bytes(struct tmc *tmc, uint64_t now)
{
    static const uint8_t mark_payload = 0;

    if (tmc->trigger_marks > 0) {
        tmc->trigger_marks--;
        cssim_tmc_store(tmc, &tmc->store, ATB_ID_TRIGGER, &mark_payload, 1, now);
        return;
    }
    if (formatter_is_empty(&tmc->store.formatter) && tmc->zero_frames_left > 0) {
        tmc->zero_frames_left--;
    }
    cssim_tmc_store_padding(tmc, now);
}

static bool has_emptied(const struct tmc *tmc)
{
    return !inserts_bytes(tmc) && tmc->inlet.count == 0 && etr_level(&tmc->store.writer) == 0;
}

static void begin_flush(struct tmc *tmc, bool output_asks)
{
    bool passes_it_on = output_asks && (queues_beats(tmc) || tmc->inlet.count > 0);

    /* An ETF that is no link has nothing to wait for, unless it is draining. */
    tmc->acknowledges_flush = output_asks && !passes_it_on && tmc->state != TMC_DRAINING;
    if (tmc->flush == TMC_FLUSH_NONE && (tmc->flush_requested || passes_it_on)) {
        tmc->flush = TMC_FLUSH_INPUT;
        tmc->inlet.flush = INLET_FLUSH_UPSTREAM;
        tmc->flush_is_own = tmc->flush_requested;
        tmc->flush_is_for_output = passes_it_on;
        tmc->flush_requested = false;
    }
}

static void end_input_flush(struct tmc *tmc)
{
    tmc->inlet.flush = INLET_FLUSH_NONE;
    tmc->flush = tmc->mode == TMC_HARDWARE_FIFO ? TMC_FLUSH_NONE : TMC_FLUSH_OUTPUT;
    tmc->acknowledges_flush |= tmc->flush_is_for_output;
    tmc->flush_is_for_output = false;
    tmc->flushes++;
    cssim_trigger_pulse(&tmc->node, CSSIM_SINK_FLUSH_COMPLETE);
    if (tmc->flush_is_own && tmc->state == TMC_RUNNING) {
        add_trigger_mark(tmc, FFCR_TRIG_ON_FL);
        if (tmc->control & FFCR_STOP_ON_FL) {
            begin_stopping(tmc);
        }
    }
}

static void follow_flush(struct tmc *tmc, const struct atb_wire *out)
{
    begin_flush(tmc,
                out && out->signals.afvalid && !out->signals.afready && !tmc->flush_is_for_output);
    if (tmc->flush == TMC_FLUSH_INPUT && tmc->inlet.flush == INLET_FLUSH_DONE) {
        end_input_flush(tmc);
    }
    if (tmc->flush == TMC_FLUSH_OUTPUT && has_emptied(tmc)) {
        tmc->flush = TMC_FLUSH_NONE;
        formatter_forget_id(&tmc->store.formatter);
    }
    tmc->flush_is_own &= tmc->flush != TMC_FLUSH_NONE;
}

/* What is inside is lost, but a beat that is on offer, and bursts that are under way, must end. */
static void follow_disabling(struct tmc *tmc, const struct atb_wire *out)
{
    if (out && out->signals.valid && !out->signals.ready) {
        return;
    }
    while (tmc->inlet.count > 0) {
        tmc->bytes_abandoned += inlet_head(&tmc->inlet, NEVER)->beat.bytes;
        cssim_inlet_pop(&tmc->inlet);
    }
    tmc->drain.next = tmc->drain.count;
    tmc->bytes_abandoned += tmc->store.writer.staged;
    tmc->store.writer.staged = 0;
    cssim_formatter_reset(&tmc->store.formatter, false);
    if (tmc->store.writer.outstanding == 0) {
        tmc->state = TMC_DISABLED;
    }
}

static void give_output(struct tmc *tmc, const struct atb_wire *out)
{
    if (tmc->state == TMC_DRAINING) {
        cssim_tmc_drain_tick(tmc, atb_transfers(out));
    } else if (atb_transfers(out) && tmc->inlet.count > 0) {
        cssim_inlet_pop(&tmc->inlet);
    }
}

void cssim_tmc_tick(struct node *node, uint64_t now)
{
    struct tmc *tmc = (struct tmc *)node;
    const struct atb_wire *out = node->outputs[0];
    bool inserts = inserts_bytes(tmc) && cssim_tmc_has_room(tmc, &tmc->store, 1);

    cssim_tmc_retire(&tmc->store, now);
    if (out) {
        give_output(tmc, out);
    }
    take_input(tmc, now);
    if (out && queues_beats(tmc)) {
        tmc->inlet.sync_request |= out->signals.syncreq;
    }
    if (inserts) {
        insert_bytes(tmc, now);
    }
    if (tmc->state == TMC_DISABLING) {
        follow_disabling(tmc, out);
    }
    cssim_etr_issue(&tmc->store.writer, &tmc->store.buffer, now,
                    is_emptying(tmc) && !inserts_bytes(tmc), false);
    follow_trigger(tmc);
    follow_flush(tmc, out);
    if (tmc->state == TMC_STOPPING && has_emptied(tmc)) {
        tmc->state = TMC_STOPPED;
        tmc->flush_requested = false;
    }
    cssim_tmc_drive_triggers(tmc);
}

/* Whether a tick would change anything with no help from the wires or from memory. */
static bool has_work(const struct tmc *tmc)
{
    const struct etr_writer *writer = &tmc->store.writer;
    const struct atb_wire *out = tmc->node.outputs[0];

    if (tmc->flush_requested && tmc->flush == TMC_FLUSH_NONE) {
        return true;
    }
    if (out && out->signals.afvalid && !tmc->flush_is_for_output &&
        (tmc->flush == TMC_FLUSH_NONE || tmc->inlet.count == 0) && tmc->state != TMC_DRAINING) {
        return true;
    }
    if (inserts_bytes(tmc)) {
        return cssim_tmc_has_room(tmc, &tmc->store, 1);
    }
    if (is_emptying(tmc) && writer->staged > 0) {
        return writer->outstanding < writer->most_outstanding;
    }
    return tmc->state == TMC_DRAINING && tmc->drain.next == tmc->drain.count;
}

uint64_t cssim_tmc_drive(struct node *node, uint64_t now)
{
    struct tmc *tmc = (struct tmc *)node;
    struct atb_wire *out = node->outputs[0];
    uint64_t wake = cssim_inlet_drive(&tmc->inlet, now);

    if (captures_beats(tmc)) {
        node->inputs[0]->signals.ready =
            !is_emptying(tmc) && !inserts_bytes(tmc) && cssim_tmc_has_room(tmc, &tmc->store, 1);
    } else if (!queues_beats(tmc)) {
        node->inputs[0]->signals.ready = true;
    }
    if (out) {
        const struct inlet_entry *head = inlet_head(&tmc->inlet, now);
        out->beat = head ? head->beat : cssim_tmc_drain_beat(tmc);
        out->signals.valid = out->beat.bytes > 0;
        out->signals.afready = tmc->acknowledges_flush;
    }
    return has_work(tmc) ? now : min_u64(wake, etr_next_response(&tmc->store.writer));
}
