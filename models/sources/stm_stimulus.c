/*
 * Writes to the STM's channels. Each is one transfer, or two if its 64 bits are split. A transfer
 * happens as a cycle begins, and the next comes `write-cycles` later. The address bits below a
 * doubleword are ignored, so an unaligned write is traced as if it were aligned.
 */
#include "sources/stm.h"

enum {
    PLACE_UNTIMED = 0x08,
    PLACE_UNMARKED = 0x10,
    PLACE_GROUP = 0x60,

    PORTS_IN_GROUP = 32,
    PORTCTL_TRIGGERS = BIT(0),
    PORTCTL_BOTH = 3,
    OVERCTL_GUARANTEED = 1,
    OVERCTL_INVARIANT = 2,
    OVERRIDE_TIMESTAMP = BIT(2),

    SHORTEST_WINDOW = 64,
    LONGEST_WINDOW = 1 << 16,
    /* A shorter run of writes is not worth a burst. */
    FEWEST_IN_BURST = 4,
    /* Transfers to step after a burst has got nowhere. */
    BURST_PAUSE = 8,
};

/* How far a call has got. */
struct position {
    const struct cssim_stimulus *write;
    const struct cssim_stimulus *end;
    bool is_half_done;
    uint64_t due; /* the cycle of the next transfer, unless it stalls */
};

struct transfer {
    struct cssim_stp_element message;
    bool is_split;
    bool is_traced;
    bool is_guaranteed;
    bool triggers; /* by STMSPTER */
};

/* A selector's lowest set bit marks the end of the bits that must match. */
static bool selects(uint32_t selector, uint32_t number)
{
    uint32_t ignored = selector ^ (selector - 1);
    return ((selector ^ number << 1) & ~ignored) == 0;
}

static bool selects_master(uint32_t control, uint8_t master)
{
    return !(control & 1) || selects(field(control, 22, 15), master);
}

static void apply_selection(const struct node *node, struct transfer *transfer)
{
    struct cssim_stp_element *message = &transfer->message;
    uint32_t control = REG(node, STMSPSCR);
    uint32_t override = REG(node, STMSPOVERRIDER);

    if ((control & PORTCTL_TRIGGERS) &&
        !(selects(field(control, 31, 20), message->channel / PORTS_IN_GROUP) &&
          selects_master(REG(node, STMSPMSCR), message->master))) {
        transfer->triggers = false;
        transfer->is_traced &= field(control, 1, 0) != PORTCTL_BOTH;
    }
    if (selects(field(override, 31, 15), message->channel) &&
        selects_master(REG(node, STMSPMOVERRIDER), message->master)) {
        transfer->is_guaranteed |= field(override, 1, 0) == OVERCTL_GUARANTEED;
        transfer->is_guaranteed &= field(override, 1, 0) != OVERCTL_INVARIANT;
        message->has_timestamp |= (override & OVERRIDE_TIMESTAMP) != 0;
    }
}

ALWAYS_INLINE void take_data(const struct stm *stm, const struct position *position,
                             struct transfer *transfer)
{
    const struct cssim_stimulus *write = position->write;
    uint64_t order = stm_setting(stm, STM_WIDE_WRITES);
    unsigned bits = 8U * write->size;
    uint64_t value = write->value;

    transfer->is_split = bits == 64 && (stm_setting(stm, STM_MODEL) == STM_MODEL_ORIGINAL ||
                                        (write->is_aarch32 && order != STM_WHOLE_IF_IT_CAN));
    if (transfer->is_split) {
        bits = 32;
        value >>= position->is_half_done != (order == STM_HIGH_HALF_FIRST) ? 32 : 0;
    }
    transfer->is_traced &= bits - 1 < 64 && (bits & (bits - 1)) == 0;
    transfer->message.bits = (uint8_t)bits;
    transfer->message.value = value & UINT64_MAX >> (-bits % 64);
}

ALWAYS_INLINE void decode(const struct stm *stm, const struct position *position,
                          struct transfer *transfer)
{
    const struct node *node = &stm->node;
    const struct cssim_stimulus *write = position->write;
    uint32_t channel = write->offset / CSSIM_STM_CHANNEL_BYTES;
    uint32_t port = BIT(channel % PORTS_IN_GROUP);
    uint32_t group = write->offset & PLACE_GROUP;

    *transfer = (struct transfer){
        .message = {.master = cssim_stm_master(&node->config, write->cpu, write->is_secure),
                    .channel = (uint16_t)channel,
                    .has_timestamp =
                        !(write->offset & PLACE_UNTIMED) || stm->state.forces_timestamp,
                    .is_marked = !(write->offset & PLACE_UNMARKED)},
        .is_traced = stm_is_enabled(stm) && (REG(node, STMSPER) & port) &&
                     channel < stm_setting(stm, STM_CHANNELS) &&
                     (group == 0 || group == PLACE_GROUP),
        .is_guaranteed = !(write->offset & CSSIM_STM_INVARIANT),
        .triggers = REG(node, STMSPTER) & port,
    };
    take_data(stm, position, transfer);
    if (group != 0) {
        transfer->message.type = transfer->message.is_marked ? CSSIM_STP_FLAG : CSSIM_STP_TRIGGER;
        transfer->message.value = 0;
    }
    if (UNLIKELY(REG(node, STMSPSCR) | REG(node, STMSPOVERRIDER))) {
        apply_selection(node, transfer);
    }
}

ALWAYS_INLINE bool must_wait(const struct transfer *transfer, bool has_room)
{
    return transfer->is_traced && transfer->is_guaranteed && !has_room;
}

/* Traces, drops or ignores a transfer in a cycle, and moves on. */
ALWAYS_INLINE void finish(struct stm *stm, struct position *position, struct transfer *transfer,
                          bool has_room, uint64_t cycle)
{
    uint64_t *counters = stm->state.counters;
    const struct cssim_stimulus *write = position->write;

    if (UNLIKELY(!transfer->is_traced)) {
        counters[STM_WRITES_IGNORED] += !position->is_half_done;
    } else if (LIKELY(has_room)) {
        stm->state.forces_timestamp = false;
        cssim_stm_trace(stm, &transfer->message, REG(&stm->node, STMTCSR) & TCSR_COMPEN, cycle);
    } else {
        counters[STM_WRITES_DROPPED]++;
        cssim_stm_note_loss(stm, transfer->message.master);
    }
    counters[STM_WRITE_STALL_CYCLES] += cycle - position->due;
    position->due = cycle + stm_setting(stm, STM_WRITE_CYCLES);
    position->is_half_done = transfer->is_split && !position->is_half_done;
    if (!position->is_half_done) {
        counters[STM_WRITES]++;
        counters[STM_WRITES_SPLIT] += transfer->is_split && transfer->is_traced;
        counters[STM_WRITES_UNALIGNED] +=
            transfer->is_traced && (write->offset & (write->size - 1U));
        position->write++;
    }
}

/* Triggers fire even if their write was dropped. */
static void fire_triggers(struct stm *stm, const struct transfer *transfer)
{
    uint32_t control = REG(&stm->node, STMSPTRIGCSR);

    if (transfer->message.type == CSSIM_STP_TRIGGER) {
        cssim_stm_fire(stm, CSSIM_STM_SOFTWARE_TRIGGER, control & SPTRIGCSR_ATBTRIGEN_DIR);
    }
    if (transfer->triggers && cssim_stm_take_shot(stm, STMSPTRIGCSR, 0)) {
        cssim_stm_fire(stm, CSSIM_STM_PORT_TRIGGER, control & SPTRIGCSR_ATBTRIGEN_TE);
    }
}

static bool fifo_has_room(const struct stm *stm)
{
    return fifo_level(&stm->state.fifo) < stm_setting(stm, STM_FIFO_SIZE);
}

/* Makes the next transfer by stepping. False if the path is blocked. */
static bool step(struct stm *stm, struct position *position)
{
    struct cssim_platform *platform = stm->node.platform;
    struct transfer transfer;

    cssim_platform_advance(platform, position->due - min_u64(position->due, platform->now));
    decode(stm, position, &transfer);
    while (must_wait(&transfer, fifo_has_room(stm))) {
        uint64_t limit = position->due + CSSIM_STM_LONGEST_STALL;
        if (platform->now >= limit) {
            stm->state.counters[STM_WRITE_STALL_CYCLES] += platform->now - position->due;
            return false;
        }
        cssim_platform_advance(platform, 1);
    }
    finish(stm, position, &transfer, fifo_has_room(stm), platform->now);
    if (transfer.is_traced) {
        fire_triggers(stm, &transfer);
        cssim_engine_refresh(&stm->node);
    }
    return true;
}

ALWAYS_INLINE bool raises_trigger(const struct stm *stm, const struct transfer *transfer)
{
    return transfer->triggers || transfer->message.type == CSSIM_STP_TRIGGER ||
           (UNLIKELY(fifo_written(&stm->state.fifo) >= stm->state.sync_at) &&
            trigger_is_heard(&stm->node, CSSIM_STM_SYNC_SENT));
}

/*
 * Makes the transfers that come before the burst's end, which it may bring forward, on a path that
 * takes a beat in each cycle. Beat k leaves in cycle from + lag + k, and lag never falls.
 */
static void run_ahead(struct stm *stm, struct position *position, struct atb_burst *burst)
{
    struct trace_fifo *fifo = &stm->state.fifo;
    const int64_t size = (int64_t)stm_setting(stm, STM_FIFO_SIZE);
    int64_t lag = fifo->offered ? 0 : 1;
    size_t beats = 0;

    for (;;) {
        for (; beats < fifo->tail / ATB_BYTES; beats++) {
            fifo->lag[beats] = (int32_t)lag;
        }
        uint64_t cycle = max_u64(position->due, burst->from);
        struct transfer transfer;
        if (position->write == position->end || fifo->tail + FIFO_SLACK >= fifo->last_tail) {
            burst->until = min_u64(burst->until, cycle);
            break;
        }
        decode(stm, position, &transfer);
        /* The cycle in which enough beats have left, or are on offer, for there to be room. */
        int64_t excess = (int64_t)fifo->tail - size;
        uint64_t room_at =
            excess < 0
                ? 0
                : burst->from + (uint64_t)(fifo->lag[excess / ATB_BYTES] + excess / ATB_BYTES);
        if (must_wait(&transfer, cycle >= room_at)) {
            cycle = room_at;
        }
        if (cycle >= burst->until || UNLIKELY(raises_trigger(stm, &transfer))) {
            burst->until = min_u64(burst->until, cycle);
            break;
        }
        finish(stm, position, &transfer, cycle >= room_at, cycle);
        int64_t earliest = (int64_t)(cycle + 1 - burst->from) - (int64_t)beats;
        lag = earliest > lag ? earliest : lag;
    }
    burst->count = beats;
    atb_burst_trim(burst);
}

static bool is_steady(const struct stm *stm)
{
    const struct atb_signals *out = &stm->node.outputs[0]->signals;

    return !stm->is_flushing && !out->afvalid && !out->syncreq && !stm->pending_events &&
           !stm->wants_atb_trigger && !stm->offers_atb_trigger &&
           !(REG(&stm->node, STMAUXCR) & AUXCR_FIFOAF) && !fifo_is_pushing(&stm->state.fifo) &&
           stm->state.fifo.offered % ATB_BYTES == 0;
}

/* Does at once what stepping would, for as long as nothing holds the STM back. False if not. */
static bool send_burst(struct stm *stm, struct position *position)
{
    struct trace_fifo *fifo = &stm->state.fifo;
    uint64_t now = stm->node.platform->now;
    uint64_t window = max_u64(stm->burst_window, SHORTEST_WINDOW);
    struct atb_burst burst = {
        fifo->bytes, fifo->lag,
        now,         .id = fifo->id,
        .from = now, .until = min_u64(cssim_engine_burst_limit(&stm->node), now + window)};

    if (burst.until == now || !is_steady(stm)) {
        return false;
    }
    cssim_fifo_rewind(fifo);
    const struct stm_state before = stm->state;
    const struct position start = *position;
    stm->burst_window = min_u64(2 * window, LONGEST_WINDOW);
    while (burst.until > now) {
        stm->is_in_burst = true;
        run_ahead(stm, position, &burst);
        stm->is_in_burst = false;
        uint64_t reached = cssim_atb_pass(stm->node.outputs[0], &burst);
        if (reached >= burst.until && burst.until > now) {
            cssim_stm_report(stm, before.fifo.tail);
            cssim_fifo_send_burst(fifo, stm->node.outputs[0], &burst);
            cssim_engine_end_burst(&stm->node, burst.until);
            return true;
        }
        stm->state = before;
        *position = start;
        burst.until = min_u64(reached, burst.until);
        stm->burst_window = burst.until - now;
    }
    return false;
}

size_t cssim_stm_write(struct cssim_platform *platform, size_t node,
                       const struct cssim_stimulus *writes, size_t count)
{
    struct stm *stm = (struct stm *)platform->nodes[node];
    unsigned pause = 0;

    if (count == 0 || platform->nodes[node]->type != &cssim_stm_type) {
        return 0;
    }
    struct position position = {writes, writes + count, false, platform->now};
    while (position.write < position.end) {
        if (pause == 0 && position.end - position.write >= FEWEST_IN_BURST &&
            send_burst(stm, &position)) {
            continue;
        }
        pause = (pause + 1) % BURST_PAUSE;
        if (!step(stm, &position)) {
            return (size_t)(position.write - writes);
        }
    }
    cssim_platform_advance(platform, position.due - min_u64(position.due, platform->now));
    return count;
}
