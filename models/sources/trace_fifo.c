#include "sources/trace_fifo.h"

#include "core/util.h"

#include <string.h>

static size_t row_beats(size_t fifo_size)
{
    return ATB_BURST_HEADROOM + divide_up(fifo_size + FIFO_BURST_BYTES + FIFO_SLACK, ATB_BYTES);
}

size_t cssim_fifo_storage_size(size_t fifo_size)
{
    return row_beats(fifo_size) * (sizeof(int32_t) + ATB_BYTES);
}

void cssim_fifo_init(struct trace_fifo *fifo, void *storage, size_t fifo_size)
{
    int32_t *lag = storage;

    *fifo = (struct trace_fifo){
        .lag = lag + ATB_BURST_HEADROOM,
        .bytes = (uint8_t *)(lag + row_beats(fifo_size)) + (size_t)ATB_BURST_HEADROOM * ATB_BYTES,
        .last_tail = fifo_size + FIFO_BURST_BYTES,
    };
}

void cssim_fifo_rewind(struct trace_fifo *fifo)
{
    memmove(fifo->bytes, fifo->bytes + fifo->head, fifo->tail - fifo->head);
    fifo->tail -= fifo->head;
    fifo->head = 0;
}

static size_t next_beat_size(const struct trace_fifo *fifo)
{
    size_t waiting = fifo->tail - fifo->head;

    if (waiting >= ATB_BYTES) {
        return ATB_BYTES;
    }
    return fifo_is_pushing(fifo) ? waiting : 0;
}

void cssim_fifo_tick(struct trace_fifo *fifo, const struct atb_wire *wire)
{
    if (atb_transfers(wire)) {
        fifo->head += fifo->offered;
        fifo->sent += fifo->offered;
        fifo->offered = 0;
        fifo->triggers_sent += fifo->offers_trigger;
        fifo->has_trigger &= !fifo->offers_trigger;
    }
    if (fifo->offered == 0) {
        fifo->offers_trigger = fifo->has_trigger && fifo->sent >= fifo->trigger_at;
        fifo->offered = fifo->offers_trigger ? 0 : next_beat_size(fifo);
    }
}

bool cssim_fifo_drive(const struct trace_fifo *fifo, struct atb_wire *wire)
{
    wire->signals.valid = fifo->offered > 0 || fifo->offers_trigger;
    if (fifo->offers_trigger) {
        wire->beat = (struct atb_beat){{fifo->id}, 1, ATB_ID_TRIGGER};
        return false;
    }
    wire->beat.bytes = (uint8_t)fifo->offered;
    wire->beat.id = fifo->id;
    memcpy(wire->beat.data, fifo->bytes + fifo->head, ATB_BYTES);
    return fifo->offered == 0 && (next_beat_size(fifo) > 0 || fifo->has_trigger);
}

void cssim_fifo_send_burst(struct trace_fifo *fifo, struct atb_wire *wire, struct atb_burst *burst)
{
    bool has_more = burst->count < fifo->tail / ATB_BYTES;

    fifo->offered =
        has_more && atb_burst_cycle(burst, burst->count) == burst->until ? ATB_BYTES : 0;
    fifo->head = burst->count * ATB_BYTES;
    fifo->sent += fifo->head;
    burst->commit = true;
    cssim_atb_pass(wire, burst);
}
