/* The TMC's outputs to a CTI that are levels, and how far a burst may go before one changes. */
#include "core/triggers.h"
#include "sinks/tmc.h"

enum {
    /* With its share of IDs and of the frames' last bytes. */
    MOST_BYTES_A_BEAT = 5
};

uint64_t cssim_tmc_level(const struct tmc *tmc)
{
    return tmc->mode == TMC_HARDWARE_FIFO ? tmc->inlet.count * ATB_BYTES : tmc->store.buffer.level;
}

/* Of a FIFO. */
static uint64_t full_level(const struct tmc *tmc)
{
    uint64_t size =
        tmc->mode == TMC_HARDWARE_FIFO ? tmc->inlet.capacity * ATB_BYTES : tmc->store.buffer.size;
    return size - min_u64(size, tmc->watermark);
}

bool cssim_tmc_is_full(const struct tmc *tmc)
{
    return tmc->mode == TMC_CIRCULAR ? tmc->store.buffer.has_wrapped
                                     : cssim_tmc_level(tmc) >= full_level(tmc);
}

static uint32_t output_levels(const struct tmc *tmc)
{
    return (cssim_tmc_is_full(tmc) ? BIT(CSSIM_SINK_FULL) : 0) |
           (tmc->state == TMC_STOPPED ? BIT(CSSIM_SINK_ACQUISITION_COMPLETE) : 0);
}

void cssim_tmc_drive_triggers(struct tmc *tmc)
{
    uint32_t levels = output_levels(tmc);

    if (levels != tmc->node.trigger_levels) {
        cssim_trigger_set_levels(&tmc->node, levels);
    }
}

/* What can still come out of the formatter with the buffer surely not full. */
static uint64_t room_before_full(const struct tmc *tmc)
{
    const struct etr_writer *writer = &tmc->store.writer;
    const struct buffer_cursor *write = &tmc->store.buffer.write;
    uint64_t room = tmc->mode == TMC_CIRCULAR
                        ? write->page_end - write->address + (write->next_entry ? PAGE_BYTES : 0)
                        : full_level(tmc) - cssim_tmc_level(tmc);

    return room - min_u64(room, etr_level(writer) + 2 * FRAME_BYTES);
}

uint64_t cssim_tmc_next_trigger(const struct tmc *tmc, const struct atb_burst *burst)
{
    if (output_levels(tmc) != tmc->node.trigger_levels) {
        return burst->from;
    }
    if (tmc->state != TMC_RUNNING || !trigger_is_heard(&tmc->node, CSSIM_SINK_FULL)) {
        return NEVER;
    }
    if (tmc->mode == TMC_HARDWARE_FIFO) {
        uint64_t most_beats = max_u64(tmc->inlet.count, tmc->inlet.latency);
        return most_beats * ATB_BYTES < full_level(tmc) ? NEVER : burst->from;
    }
    if (cssim_tmc_is_full(tmc)) {
        return NEVER;
    }
    uint64_t beats = room_before_full(tmc) / MOST_BYTES_A_BEAT;
    if (beats == 0) {
        return burst->from;
    }
    return beats < burst->count ? atb_burst_cycle(burst, beats) : NEVER;
}
