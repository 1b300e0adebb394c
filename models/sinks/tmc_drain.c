/* The ETF's Draining state: it takes the frames in its stopped buffer apart and sends them on. */
#include "sinks/tmc.h"

#include <string.h>

void cssim_tmc_drain_start(struct tmc *tmc)
{
    tmc->state = TMC_DRAINING;
    tmc->drain = (struct tmc_drain){0};
}

/* Padding, and bytes from before a wrapped buffer's first ID, are not sent. */
static void keep_byte(struct tmc_drain *drain, uint8_t id, unsigned byte)
{
    if (id != 0) {
        drain->ids[drain->count] = id;
        drain->bytes[drain->count++] = (uint8_t)byte;
    }
}

static void load_frame(struct tmc *tmc)
{
    struct tmc_drain *drain = &tmc->drain;
    uint32_t words[FRAME_BYTES / 4];
    uint8_t frame[FRAME_BYTES];

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        cssim_buffer_read_word(&tmc->store.buffer, &words[i]);
    }
    memcpy(frame, words, sizeof(frame));
    drain->next = drain->count = 0;
    for (unsigned slot = 0; slot < FRAME_BYTES - 1; slot += 2) {
        unsigned auxiliary = (unsigned)frame[FRAME_BYTES - 1] >> (slot / 2) & 1;
        uint8_t odd_id = drain->id;
        if (frame[slot] & 1) {
            drain->id = frame[slot] >> 1;
            odd_id = auxiliary ? odd_id : drain->id;
        } else {
            keep_byte(drain, drain->id, frame[slot] | auxiliary);
        }
        if (slot + 1 < FRAME_BYTES - 1) {
            keep_byte(drain, odd_id, frame[slot + 1]);
        }
    }
}

struct atb_beat cssim_tmc_drain_beat(const struct tmc *tmc)
{
    const struct tmc_drain *drain = &tmc->drain;
    struct atb_beat beat = {.id = drain->ids[drain->next]};

    for (size_t i = drain->next;
         i < drain->count && beat.bytes < ATB_BYTES && drain->ids[i] == beat.id; i++) {
        beat.data[beat.bytes++] = drain->bytes[i];
    }
    return beat;
}

void cssim_tmc_drain_tick(struct tmc *tmc, bool transferred)
{
    struct tmc_drain *drain = &tmc->drain;

    if (transferred) {
        drain->next += cssim_tmc_drain_beat(tmc).bytes;
    }
    if (drain->next < drain->count) {
        return;
    }
    if (tmc->store.buffer.level >= FRAME_BYTES) {
        load_frame(tmc);
    } else {
        tmc->state = TMC_STOPPED;
    }
}
