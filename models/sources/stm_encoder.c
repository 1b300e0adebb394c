/* From the STM's messages to its FIFO, with syncs, errors and timestamps; and its triggers. */
#include "sources/stm.h"

void cssim_stm_report(const struct stm *stm, size_t from)
{
    const struct cssim_observer *observer = &stm->node.platform->observer;
    const struct trace_fifo *fifo = &stm->state.fifo;

    if (observer->trace_written && from < fifo->tail) {
        observer->trace_written(observer->context, stm->node.index, fifo->bytes + from,
                                fifo->tail - from);
    }
}

static void put(struct stm *stm, const struct cssim_stp_element *element)
{
    struct trace_fifo *fifo = &stm->state.fifo;
    uint8_t *out = fifo_reserve(fifo);

    fifo->tail += cssim_stp_put(&stm->state.packer, element, out);
    if (!stm->is_in_burst) {
        cssim_stm_report(stm, (size_t)(out - fifo->bytes));
    }
}

void cssim_stm_plan_sync(struct stm *stm)
{
    stm->state.sync_at = stm->sync_period ? stm->state.synced_at + stm->sync_period : NEVER;
}

/* Captures from Juno have the frequency when timestamps are on. */
void cssim_stm_sync(struct stm *stm)
{
    put(stm, &(struct cssim_stp_element){CSSIM_STP_SYNC});
    if (REG(&stm->node, STMTCSR) & TCSR_TSEN) {
        put(stm,
            &(struct cssim_stp_element){CSSIM_STP_FREQUENCY, .value = REG(&stm->node, STMTSFREQR)});
    }
    stm->state.synced_at = fifo_written(&stm->state.fifo);
    stm->state.counters[STM_SYNCS]++;
    cssim_stm_plan_sync(stm);
    cssim_trigger_pulse(&stm->node, CSSIM_STM_SYNC_SENT);
}

void cssim_stm_note_loss(struct stm *stm, uint8_t master)
{
    struct stm_state *state = &stm->state;

    if (state->loss == STM_LOST_NOTHING) {
        state->loss = STM_LOST_ONE_MASTER;
        state->lost_master = master;
    } else if (state->lost_master != master) {
        state->loss = STM_LOST_SEVERAL_MASTERS;
    }
}

static void report_loss(struct stm *stm)
{
    struct stm_state *state = &stm->state;

    if (UNLIKELY(state->loss != STM_LOST_NOTHING)) {
        put(stm,
            &(struct cssim_stp_element){state->loss == STM_LOST_ONE_MASTER ? CSSIM_STP_MASTER_ERROR
                                                                           : CSSIM_STP_GLOBAL_ERROR,
                                        state->lost_master});
        state->loss = STM_LOST_NOTHING;
    }
}

void cssim_stm_trace(struct stm *stm, struct cssim_stp_element *message, bool compresses,
                     uint64_t cycle)
{
    if (UNLIKELY(fifo_written(&stm->state.fifo) >= stm->state.sync_at)) {
        cssim_stm_sync(stm);
    }
    report_loss(stm);
    while (compresses && message->bits > 4 && message->value >> (message->bits / 2) == 0) {
        message->bits /= 2;
    }
    message->has_timestamp &= (REG(&stm->node, STMTCSR) & TCSR_TSEN) != 0;
    if (message->has_timestamp) {
        message->timestamp = cssim_timestamp_at(stm->node.platform, cycle);
    }
    put(stm, message);
}

void cssim_stm_push(struct stm *stm)
{
    report_loss(stm);
    put(stm, NULL);
    fifo_push_out(&stm->state.fifo);
}

void cssim_stm_fire(struct stm *stm, enum cssim_stm_output output, bool on_atb)
{
    cssim_trigger_pulse(&stm->node, output);
    if (on_atb && !stm->wants_atb_trigger) {
        cssim_stm_push(stm);
        stm->wants_atb_trigger = true;
        stm->atb_trigger_after = fifo_written(&stm->state.fifo);
    }
}

bool cssim_stm_take_shot(struct stm *stm, unsigned offset, unsigned shift)
{
    uint32_t control = REG(&stm->node, offset) >> shift;

    if (!(control & TRIGGER_SINGLE_SHOT)) {
        return true;
    }
    REG(&stm->node, offset) |= (uint32_t)TRIGGER_HAS_FIRED << shift;
    return !(control & TRIGGER_HAS_FIRED);
}
