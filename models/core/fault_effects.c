/* What faults do to their nodes. The TRBE's writes to memory go wrong in trbe_buffer.c. */
#include "core/fault_kinds.h"
#include "core/faults.h"
#include "sinks/tmc.h"
#include "sinks/trbe.h"
#include "sources/etm4_registers.h"

enum {
    STEPPED_FAULTS = FAULT_IS_WATCHED | BIT(CSSIM_FAULT_STALLED_BUS) |
                     BIT(CSSIM_FAULT_STALLED_MEMORY) | BIT(CSSIM_FAULT_STALLED_TABLE) |
                     BIT(CSSIM_FAULT_MEMORY_ERROR) | BIT(CSSIM_FAULT_STOPPED_CLOCK) |
                     BIT(CSSIM_FAULT_DAMAGED_FRAMES) | BIT(CSSIM_FAULT_STRAY_SYNCS) |
                     BIT(CSSIM_FAULT_TRBE_CORRUPTION),
    SPILLS = BIT(CSSIM_FAULT_TRBE_OVERWRITE) | BIT(CSSIM_FAULT_TRBE_OUT_OF_RANGE),
    REFUSED_WRITES = BIT(CSSIM_FAULT_MEMORY_ERROR) | BIT(CSSIM_FAULT_DENIED_AUTHENTICATION),
    HELD_RESPONSES = BIT(CSSIM_FAULT_STALLED_MEMORY) | BIT(CSSIM_FAULT_STOPPED_CLOCK),
    SELF_HOSTED_CLAIM = BIT(1),
    /* Of the TRBE's registers, all below TRBMAR_EL1, and TRBTRG_EL1. */
    TRBE_ATTRIBUTES = 0x20,
};

bool cssim_faults_need_steps(const struct node *node)
{
    const struct trbe *trbe = (const struct trbe *)node;

    /* A spill can meet a translation fault, or a slow memory. */
    return (node->faults & STEPPED_FAULTS) ||
           ((node->faults & SPILLS) && cssim_trbe_is_enabled(trbe) && trbe->interrupt);
}

static bool keeps_atoms(const struct node *node)
{
    return has_fault(node, CSSIM_FAULT_HELD_ATOMS) &&
           !((const struct etm4 *)node)->config.timestamps;
}

/* The node does not see the request, so it pushes nothing out. */
static bool hides_flush(const struct node *node)
{
    return has_fault(node, CSSIM_FAULT_WITHHELD_FLUSH) || keeps_atoms(node);
}

void cssim_faults_force_wires(struct cssim_platform *platform)
{
    for (struct atb_wire *wire = platform->wires; wire < platform->wires + platform->wire_count;
         wire++) {
        if (wire->to && has_fault(wire->to, CSSIM_FAULT_STALLED_BUS)) {
            wire->signals.ready = false;
        }
        if (wire->from && hides_flush(wire->from)) {
            wire->signals.afvalid = false;
        }
    }
}

/* The inlet that waits for one of a node's outputs to answer a flush, or NULL. */
static struct inlet *waiting_inlet(const struct node *node, unsigned port)
{
    struct inlet *inlet = node->outputs[port]->inlet;
    return inlet && inlet->flush == INLET_FLUSH_UPSTREAM ? inlet : NULL;
}

static void acknowledge(struct inlet *inlet)
{
    inlet_take_acknowledgement(inlet);
    cssim_engine_refresh(inlet->wire->to);
}

/* Whole packets leave the FIFO, but the atoms that wait for one stay behind. */
static bool flush_all_but_atoms(struct node *node)
{
    struct trace_fifo *fifo = &((struct trace_unit *)node)->state.fifo;
    struct inlet *inlet = waiting_inlet(node, 0);

    if (!inlet || !keeps_atoms(node) || has_fault(node, CSSIM_FAULT_WITHHELD_FLUSH)) {
        node->faults &= ~(uint32_t)FAULT_IS_PUSHING;
        return false;
    }
    if (!(node->faults & FAULT_IS_PUSHING)) {
        node->faults |= FAULT_IS_PUSHING;
        fifo_push_out(fifo);
        cssim_engine_refresh(node);
    }
    if (!fifo_is_pushing(fifo)) {
        node->faults &= ~(uint32_t)FAULT_IS_PUSHING;
        acknowledge(inlet);
    }
    return true;
}

static struct etr_burst *burst_at(struct etr_writer *writer, uint32_t index)
{
    return &writer->queue[(writer->first + index) % ETR_MOST_OUTSTANDING];
}

/* Holds the bursts that are under way, or sends the held ones again. Returns whether any are. */
static bool settle_responses(struct node *node)
{
    struct etr_writer *writer = &((struct tmc *)node)->store.writer;
    bool holds = node->faults & HELD_RESPONSES;

    for (uint32_t i = 0; i < writer->outstanding; i++) {
        struct etr_burst *burst = burst_at(writer, i);
        if (holds != (burst->response_at == NEVER)) {
            burst->response_at =
                holds ? NEVER
                      : memory_port_write(&writer->port, node->platform->now + 1, burst->size, 0);
            cssim_engine_refresh(node);
        }
    }
    return writer->outstanding > 0;
}

/* With no entry it has nowhere to write. Until the first comes, its pointers show the table. */
static bool settle_table(struct node *node)
{
    struct tmc *tmc = (struct tmc *)node;
    struct trace_buffer *buffer = &tmc->store.buffer;
    struct etr_writer *writer = &tmc->store.writer;
    bool waits = has_fault(node, CSSIM_FAULT_STALLED_TABLE) && buffer->scatter_gather &&
                 tmc->state != TMC_DISABLED;

    if (waits != (writer->fifo_size == 0)) {
        writer->fifo_size = waits ? 0 : tmc_setting(tmc, ETR_FIFO_SIZE);
        if (tmc->store.bytes_stored == tmc->started_at_byte && tmc->state != TMC_DISABLED) {
            buffer->read.address = buffer->write.address =
                waits ? buffer->base : writer->cursor.address;
        }
        cssim_engine_refresh(node);
    }
    return waits;
}

static bool is_offered_trace(const struct node *node)
{
    bool is_offered = false;

    for (unsigned port = 0; port < node->type->info.inputs; port++) {
        is_offered |= node->inputs[port]->signals.valid;
    }
    return is_offered;
}

static bool meets_flush(const struct injected_fault *fault, const struct node *node)
{
    bool is_asked = false;

    for (unsigned port = 0; port < node->type->info.outputs; port++) {
        struct inlet *inlet = waiting_inlet(node, port);
        is_asked |= inlet != NULL;
        if (inlet && fault->plan.kind == CSSIM_FAULT_EARLY_FLUSH) {
            acknowledge(inlet);
        }
    }
    return is_asked;
}

/* Returns whether it has changed anything. */
static bool act(const struct injected_fault *fault, struct node *node)
{
    switch (fault->plan.kind) {
    case CSSIM_FAULT_WITHHELD_FLUSH:
    case CSSIM_FAULT_EARLY_FLUSH:
        return meets_flush(fault, node);
    case CSSIM_FAULT_HELD_ATOMS:
        return flush_all_but_atoms(node);
    case CSSIM_FAULT_STALLED_BUS:
        return is_offered_trace(node);
    case CSSIM_FAULT_STALLED_MEMORY:
    case CSSIM_FAULT_STOPPED_CLOCK:
        return settle_responses(node);
    case CSSIM_FAULT_STALLED_TABLE:
        return settle_table(node);
    case CSSIM_FAULT_MEMORY_ERROR:
        return node->config.kind == CSSIM_KIND_ETR && ((struct tmc *)node)->store.writer.has_failed;
    default:
        return false;
    }
}

void cssim_fault_sustain(struct injected_fault *fault, struct node *node)
{
    fault->status.had_effect |= act(fault, node);
}

/* Brings a node, and the wires that its faults force, into line with its `faults`. */
static void settle(struct node *node, enum cssim_fault_kind kind)
{
    if (node->config.kind == CSSIM_KIND_ETR) {
        ((struct tmc *)node)->store.writer.is_refused = node->faults & REFUSED_WRITES;
    } else if (kind == CSSIM_FAULT_LOST_POWER ||
               (kind == CSSIM_FAULT_LOST_CONTEXT && node->type->source)) {
        cssim_etm4_settle_power((struct etm4 *)node);
    } else if (kind == CSSIM_FAULT_DENIED_AUTHENTICATION) {
        cssim_etm4_enter((struct etm4 *)node, &((struct trace_unit *)node)->state.cpu.context);
    }
    cssim_engine_refresh(node);
    for (unsigned port = 0; port < node->type->info.outputs; port++) {
        if (node->outputs[port]->to) {
            cssim_engine_refresh(node->outputs[port]->to);
        }
    }
}

static uint32_t tags_of(const struct injected_fault *fault)
{
    return fault->plan.has_value ? (uint32_t)fault->plan.value : SELF_HOSTED_CLAIM;
}

/* The TRBE that is in the power domain of a trace unit, or NULL. */
static struct node *trbe_after(const struct node *unit)
{
    struct node *next = unit->outputs[0]->to;
    return next && next->type == &cssim_trbe_type ? next : NULL;
}

/* Returns whether that has changed anything. */
static bool start(const struct injected_fault *fault, struct node *node)
{
    const struct cssim_fault *plan = &fault->plan;

    switch (plan->kind) {
    case CSSIM_FAULT_STALE_CLAIM:
        REG(node, OFFSET_CLAIMCLR) |= tags_of(fault);
        return true;
    case CSSIM_FAULT_LOST_POWER:
        if (trbe_after(node)) {
            cssim_registers_forget(trbe_after(node), NO_OFFSET);
        }
        return true;
    case CSSIM_FAULT_LOST_CONTEXT:
        if (!node->type->source) {
            cssim_registers_forget(node, NO_OFFSET);
        }
        return true;
    case CSSIM_FAULT_STUCK_TIMESTAMPS:
        cssim_timestamp_hold(node, plan->has_value ? &plan->value : NULL);
        return false;
    case CSSIM_FAULT_STRAY_WRITE:
        cssim_registers_force(node, plan->offset, (uint32_t)plan->value);
        return true;
    default:
        return plan->kind == CSSIM_FAULT_DENIED_AUTHENTICATION;
    }
}

void cssim_fault_begin(struct injected_fault *fault, struct node *node)
{
    fault->status.had_effect |= start(fault, node);
    settle(node, fault->plan.kind);
}

void cssim_fault_end(const struct injected_fault *fault, struct node *node)
{
    enum cssim_fault_kind kind = fault->plan.kind;

    if (kind == CSSIM_FAULT_STALE_CLAIM) {
        REG(node, OFFSET_CLAIMCLR) &= ~tags_of(fault);
    } else if (kind == CSSIM_FAULT_STUCK_TIMESTAMPS && !has_fault(node, kind)) {
        cssim_timestamp_release(node);
    } else if (kind == CSSIM_FAULT_STALLED_MEMORY || kind == CSSIM_FAULT_STOPPED_CLOCK ||
               kind == CSSIM_FAULT_STALLED_TABLE || kind == CSSIM_FAULT_HELD_ATOMS) {
        act(fault, node);
    }
    settle(node, kind);
}

static bool sticks(const struct injected_fault *fault, const struct node *node, unsigned offset)
{
    return fault->phase == FAULT_ACTIVE && fault->plan.kind == CSSIM_FAULT_STUCK_BITS &&
           fault->plan.node == node->index && fault->plan.offset == offset;
}

uint32_t cssim_faults_filter_read(const struct node *node, unsigned offset, uint32_t value)
{
    const struct bus *bus = node->platform->bus;

    /* In each pair of bits, "enabled" becomes "disabled". */
    if (offset == OFFSET_AUTHSTATUS && has_fault(node, CSSIM_FAULT_DENIED_AUTHENTICATION)) {
        value &= 0xAAAAAAAA;
    }
    for (const struct injected_fault *fault = bus->faults; fault < bus->faults + bus->fault_count;
         fault++) {
        uint32_t mask = fault->plan.mask ? fault->plan.mask : ALL_BITS;
        if (sticks(fault, node, offset)) {
            value = (value & ~mask) | ((uint32_t)fault->plan.value & mask);
        }
    }
    return value;
}

bool cssim_faults_swallow_write(const struct node *node, unsigned offset)
{
    return (node->faults & FAULT_IS_UNDRAINED) && offset != TRBE_ATTRIBUTES &&
           cssim_fault_strike(node, CSSIM_FAULT_TRBE_LOST_WRITES);
}

bool cssim_faults_swallow_barrier(struct node *unit)
{
    if (trbe_after(unit)) {
        trbe_after(unit)->faults &= ~(uint32_t)FAULT_IS_UNDRAINED;
    }
    if (unit->faults & FAULT_KEPT_TSB) {
        unit->faults &= ~(uint32_t)FAULT_KEPT_TSB;
    } else if (cssim_fault_strike(unit, CSSIM_FAULT_TRBE_TSB_FAILURE)) {
        unit->faults |= FAULT_KEPT_TSB;
    }
    return unit->faults & FAULT_KEPT_TSB;
}

void cssim_faults_note_access(struct node *node, unsigned offset, bool is_write)
{
    struct bus *bus = node->platform->bus;
    struct node *unit = node->type == &cssim_trbe_type ? node->inputs[0]->from : node;

    /* Two TSBs with an access between them are no pair. */
    if (unit) {
        unit->faults &= ~(uint32_t)FAULT_KEPT_TSB;
    }
    for (size_t i = 0; !is_write && i < bus->fault_count; i++) {
        bus->faults[i].status.had_effect |= sticks(&bus->faults[i], node, offset);
    }
}

static void damage(struct injected_fault *fault, uint8_t *frame, uint64_t number, uint64_t now)
{
    const struct cssim_fault *plan = &fault->plan;
    bool is_timed = plan->duration > 0 || plan->until.type != CSSIM_CUE_NONE;

    /* Each place in turn, so IDs and the last byte get their share. */
    frame[(5 + 7 * number) % FRAME_BYTES] ^= 0xA5;
    if (++fault->frames == fault_count_option(plan) && (plan->count > 0 || !is_timed)) {
        fault->deadline = now;
    }
}

static void put_syncs(struct injected_fault *fault, uint8_t *frame, uint64_t now)
{
    for (size_t i = 0; i < (size_t)fault_count_option(&fault->plan) * FRAME_SYNC_BYTES; i++) {
        frame[fault->plan.offset + i] = i % FRAME_SYNC_BYTES == FRAME_SYNC_BYTES - 1 ? 0x7F : 0xFF;
    }
    fault->deadline = now;
}

void cssim_faults_spoil_frames(const struct node *node, uint8_t *frames, size_t size)
{
    uint64_t now = node->platform->now;
    uint64_t number = ((const struct tmc *)node)->store.bytes_stored / FRAME_BYTES;

    for (uint8_t *frame = frames; frame + FRAME_BYTES <= frames + size;
         frame += FRAME_BYTES, number++) {
        struct injected_fault *fault = cssim_fault_strike(node, CSSIM_FAULT_DAMAGED_FRAMES);
        if (fault) {
            damage(fault, frame, number, now);
        }
        if ((fault = cssim_fault_strike(node, CSSIM_FAULT_STRAY_SYNCS))) {
            put_syncs(fault, frame, now);
        }
    }
}
