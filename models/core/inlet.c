#include "core/inlet.h"

#include "core/util.h"

#include <string.h>

void cssim_inlet_init(struct inlet *inlet, struct atb_wire *wire, struct inlet_entry *entries,
                      size_t capacity, unsigned latency)
{
    *inlet =
        (struct inlet){.wire = wire, .entries = entries, .capacity = capacity, .latency = latency};
    wire->inlet = inlet;
}

static struct inlet_entry *entry_at(const struct inlet *inlet, size_t index)
{
    size_t place = inlet->first + index;
    return &inlet->entries[place < inlet->capacity ? place : place - inlet->capacity];
}

void cssim_inlet_pop(struct inlet *inlet)
{
    inlet->first = (size_t)(entry_at(inlet, 1) - inlet->entries);
    inlet->count--;
    if (inlet->before_flush > 0) {
        inlet->before_flush--;
    }
}

unsigned cssim_inlet_tick(struct inlet *inlet, uint64_t now, uint8_t routes)
{
    const struct atb_wire *wire = inlet->wire;
    unsigned not_queued = 0;

    if (atb_transfers(wire) && routes) {
        *entry_at(inlet, inlet->count++) =
            (struct inlet_entry){now + inlet->latency, wire->beat, routes};
        inlet->peak = max_u64(inlet->peak, inlet->count);
    } else if (atb_transfers(wire)) {
        not_queued = wire->beat.bytes;
    }
    if (wire->signals.afvalid && wire->signals.afready) {
        inlet_take_acknowledgement(inlet);
    }
    if (inlet->flush == INLET_FLUSH_DRAINING && inlet->before_flush == 0) {
        inlet->flush = INLET_FLUSH_DONE;
    }
    inlet->sync_request = false;
    return not_queued;
}

uint64_t cssim_inlet_drive(const struct inlet *inlet, uint64_t now)
{
    struct atb_signals *signals = &inlet->wire->signals;

    signals->ready = inlet->count < inlet->capacity;
    signals->afvalid = inlet->flush == INLET_FLUSH_UPSTREAM;
    signals->syncreq = inlet->sync_request;
    if (inlet->flush == INLET_FLUSH_DRAINING && inlet->before_flush == 0) {
        return now;
    }
    /* The tick before the oldest beat is due is the one that offers it. */
    return inlet->count > 0 && !inlet_head(inlet, now) ? entry_at(inlet, 0)->due - 1 : NEVER;
}

static void note_peak(struct inlet *inlet, const struct atb_burst *burst)
{
    /* Unhindered, the queue holds the beats of the last `latency` cycles. */
    for (size_t k = 0; k < burst->count && inlet->peak < inlet->latency; k++) {
        if (k >= inlet->peak &&
            atb_burst_cycle(burst, k) - atb_burst_cycle(burst, k - inlet->peak) < inlet->latency) {
            inlet->peak++;
        }
    }
}

bool cssim_inlet_pass(struct inlet *inlet, const struct atb_burst *in, uint8_t routes,
                      struct atb_burst *out)
{
    size_t held = inlet->count;

    if (inlet_signalling(inlet) || (held > 0 && entry_at(inlet, 0)->due < in->from)) {
        return false;
    }
    *out = *in;
    out->data -= held * ATB_BYTES;
    out->lag -= held;
    out->base += inlet->latency - held;
    out->count = held + (routes ? in->count : 0);
    for (size_t k = 0; k < held; k++) {
        const struct inlet_entry *entry = entry_at(inlet, k);
        if (entry->beat.bytes != ATB_BYTES || entry->beat.id != in->id || entry->routes != routes) {
            return false;
        }
        memcpy(out->data + k * ATB_BYTES, entry->beat.data, ATB_BYTES);
        out->lag[k] = (int32_t)(entry->due - out->base - k);
    }

    size_t total = out->count;
    if (in->commit) {
        note_peak(inlet, out);
    }
    atb_burst_trim(out);
    if (in->commit) {
        inlet->count = 0;
        for (size_t k = out->count; k < total; k++) {
            struct inlet_entry *entry = entry_at(inlet, inlet->count++);
            *entry = (struct inlet_entry){
                atb_burst_cycle(out, k), {.bytes = ATB_BYTES, .id = in->id}, routes};
            memcpy(entry->beat.data, out->data + k * ATB_BYTES, ATB_BYTES);
        }
    }
    return true;
}
