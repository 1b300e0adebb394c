/* The TMC's data path: through the formatter into its buffer, by the beat or by the burst. */
#include "core/faults.h"
#include "sinks/tmc.h"

bool cssim_tmc_has_room(const struct tmc *tmc, const struct tmc_store *store, size_t frames)
{
    const struct trace_buffer *buffer = &store->buffer;
    size_t size = frames * FRAME_BYTES;

    if (tmc_has_writer(tmc) && store->writer.has_failed) {
        return true;
    }
    if (tmc->mode == TMC_SOFTWARE_FIFO &&
        buffer->level + etr_level(&store->writer) + size > buffer->size) {
        return false;
    }
    return !tmc_has_writer(tmc) || etr_has_room(&store->writer, size);
}

void cssim_tmc_retire(struct tmc_store *store, uint64_t now)
{
    store->wraps += cssim_etr_retire(&store->writer, &store->buffer, now);
}

/* Room for the frames that one call of the formatter makes. */
struct frames {
    uint8_t bytes[(FRAMES_BETWEEN_IDS + 1) * FRAME_BYTES];
};

static uint8_t *place_for_frames(const struct tmc *tmc, struct tmc_store *store,
                                 struct frames *scratch)
{
    return tmc_has_writer(tmc) ? store->writer.stage + store->writer.staged : scratch->bytes;
}

static void store_frames(const struct tmc *tmc, struct tmc_store *store, uint8_t *frames,
                         size_t size, uint64_t now)
{
    bool trial = store != &tmc->store;

    if (UNLIKELY(tmc->node.faults) && !trial) {
        cssim_faults_spoil_frames(&tmc->node, frames, size);
    }
    store->bytes_stored += size;
    if (tmc_has_writer(tmc)) {
        store->writer.staged += (uint32_t)size;
        cssim_etr_issue(&store->writer, &store->buffer, now, false, trial);
    } else if (trial) {
        store->buffer.level += size;
    } else {
        store->wraps += cssim_buffer_write(&store->buffer, frames, size);
        store->peak_level = max_u64(store->peak_level, store->buffer.level);
    }
}

void cssim_tmc_store(const struct tmc *tmc, struct tmc_store *store, uint8_t id,
                     const uint8_t *data, size_t size, uint64_t now)
{
    struct frames scratch;
    uint8_t *frames = store == &tmc->store ? place_for_frames(tmc, store, &scratch) : NULL;

    store_frames(tmc, store, frames, cssim_formatter_put(&store->formatter, id, data, size, frames),
                 now);
}

void cssim_tmc_store_padding(struct tmc *tmc, uint64_t now)
{
    struct frames scratch;
    uint8_t *frame = place_for_frames(tmc, &tmc->store, &scratch);

    cssim_formatter_pad(&tmc->store.formatter, frame);
    store_frames(tmc, &tmc->store, frame, FRAME_BYTES, now);
}

/* Takes a burst in pieces, each of which can fill an AXI burst only with its last beat. */
static uint64_t capture(const struct tmc *tmc, struct tmc_store *store,
                        const struct atb_burst *burst)
{
    struct etr_writer *writer = &store->writer;

    for (size_t k = 0; k < burst->count;) {
        uint64_t first_cycle = atb_burst_cycle(burst, k);
        size_t frames = FRAMES_BETWEEN_IDS;

        cssim_tmc_retire(store, first_cycle - 1);
        if (tmc_has_writer(tmc) && etr_has_room(writer, 0)) {
            frames = divide_up(etr_next_burst_size(writer) - writer->staged, FRAME_BYTES);
            frames = min_u64(frames, FRAMES_BETWEEN_IDS);
        }
        if (!burst->commit && !cssim_tmc_has_room(tmc, store, frames)) {
            return first_cycle;
        }
        size_t beats = min_u64(cssim_formatter_beats_for(&store->formatter, burst->id, frames),
                               burst->count - k);
        uint64_t last_cycle = atb_burst_cycle(burst, k + beats - 1);
        cssim_tmc_retire(store, last_cycle);
        cssim_tmc_store(tmc, store, burst->id, burst->data + k * ATB_BYTES, beats * ATB_BYTES,
                        last_cycle);
        /* A burst that waits for the port goes out in a later tick, which only stepping has. */
        if (!burst->commit && tmc_has_writer(tmc) && !etr_has_room(writer, 0)) {
            return last_cycle;
        }
        k += beats;
    }
    return burst->until;
}

static uint64_t try_capture(const struct tmc *tmc, const struct atb_burst *burst)
{
    if (tmc_has_writer(tmc) && !etr_has_room(&tmc->store.writer, 0)) {
        return burst->from;
    }
    if (burst->count == 0 || (!tmc_has_writer(tmc) && tmc->mode == TMC_CIRCULAR)) {
        return burst->until;
    }
    struct tmc_store trial = tmc->store;
    return capture(tmc, &trial, burst);
}

static bool is_steady(const struct tmc *tmc, const struct atb_burst *burst)
{
    bool is_settled =
        tmc->state == TMC_RUNNING || tmc->state == TMC_DISABLED || tmc->state == TMC_STOPPED;

    return is_settled && tmc->flush == TMC_FLUSH_NONE && !tmc->flush_requested &&
           !tmc->acknowledges_flush && !inlet_signalling(&tmc->inlet) && tmc->trigger_marks == 0 &&
           tmc->trigger_event_at == NEVER && burst->id != ATB_ID_TRIGGER;
}

/* The cycle of the beat that would bring on a sync request. */
static uint64_t next_sync_request(const struct tmc *tmc, const struct atb_burst *burst)
{
    if (tmc->state != TMC_RUNNING || tmc->sync_period == 0) {
        return NEVER;
    }
    uint64_t beats = (tmc->sync_period - 1 - tmc->bytes_since_sync) / ATB_BYTES;
    return beats < burst->count ? atb_burst_cycle(burst, beats) : NEVER;
}

uint64_t cssim_tmc_pass(struct node *node, unsigned port, const struct atb_burst *burst)
{
    struct tmc *tmc = (struct tmc *)node;
    bool running = tmc->state == TMC_RUNNING;
    uint64_t reached = min_u64(burst->until, next_sync_request(tmc, burst));
    size_t size = burst->count * ATB_BYTES;

    (void)port;
    if (!is_steady(tmc, burst)) {
        return burst->from;
    }
    if (!burst->commit) {
        reached = min_u64(reached, cssim_tmc_next_trigger(tmc, burst));
    } else {
        *(running ? &tmc->bytes_accepted : &tmc->bytes_dropped) += size;
        tmc->bytes_since_sync += running ? size : 0;
    }
    if (running && tmc->mode == TMC_HARDWARE_FIFO) {
        struct atb_burst out;
        if (!cssim_inlet_pass(&tmc->inlet, burst, 1, &out)) {
            return burst->from;
        }
        if (burst->commit) {
            cssim_tmc_drive_triggers(tmc);
        }
        return min_u64(reached, cssim_atb_pass(node->outputs[0], &out));
    }
    if (running && burst->commit) {
        capture(tmc, &tmc->store, burst);
        cssim_tmc_retire(&tmc->store, burst->until - 1);
        cssim_tmc_drive_triggers(tmc);
    } else if (running) {
        reached = min_u64(reached, try_capture(tmc, burst));
    }
    return node->type->info.outputs
               ? min_u64(reached, cssim_atb_pass_nothing(node->outputs[0], burst))
               : reached;
}
