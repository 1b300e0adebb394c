/*
 * The ATB replicator of SoC-400 (DDI 0480), programmable or static. A beat stays until each output
 * that it is meant for has taken it, so one stalled output stalls both.
 *
 * Chosen: a beat takes one cycle, and the ID filters apply as it enters. One flush goes upstream
 * at a time, and answers the outputs that were asking when it began.
 */
#include "core/inlet.h"
#include "core/node.h"

enum {
    OUTPUTS = 2,
    LATENCY = 1,
    DEPTH = 2,
};

struct replicator {
    struct node node;
    struct inlet inlet;
    struct inlet_entry entries[DEPTH];
    unsigned flush_outputs;
    uint64_t bytes_dropped;
};

#define REPLICATOR_REGISTERS(ROW)           \
    ROW(IDFILTER0, 0x000, .writable = 0xFF) \
    ROW(IDFILTER1, 0x004, .writable = 0xFF) \
    ROW(DEVID, 0xFC8, .reset = OUTPUTS)

enum {
    REPLICATOR_REGISTERS(REGISTER_OFFSET)
};
static const struct register_table registers = REGISTER_TABLE(REPLICATOR_REGISTERS(REGISTER_INFO));

static const char *const counters[] = {"bytes_dropped"};

/* Bit n of a filter drops the IDs 0xn0 to 0xnF. */
static uint8_t routes_for(const struct node *node, uint8_t id)
{
    uint32_t group = BIT(id >> 4);
    return (uint8_t)((REG(node, IDFILTER0) & group ? 0 : BIT(0)) |
                     (REG(node, IDFILTER1) & group ? 0 : BIT(1)));
}

static void tick(struct node *node, uint64_t now)
{
    struct replicator *replicator = (struct replicator *)node;
    struct inlet *inlet = &replicator->inlet;
    struct inlet_entry *head = inlet_head(inlet, now);
    unsigned asking_for_flush = 0;
    bool asking_for_sync = false;

    for (unsigned port = 0; port < OUTPUTS; port++) {
        const struct atb_wire *out = node->outputs[port];
        if (head && atb_transfers(out)) {
            head->routes &= (uint8_t)~BIT(port);
        }
        asking_for_flush |= out->signals.afvalid && !out->signals.afready ? BIT(port) : 0;
        asking_for_sync |= out->signals.syncreq;
    }
    if (head && head->routes == 0) {
        cssim_inlet_pop(inlet);
    }
    if (inlet->flush == INLET_FLUSH_DONE) {
        inlet->flush = INLET_FLUSH_NONE;
    }
    replicator->bytes_dropped +=
        cssim_inlet_tick(inlet, now, routes_for(node, inlet->wire->beat.id));
    inlet->sync_request = asking_for_sync;
    if (inlet->flush == INLET_FLUSH_NONE && asking_for_flush) {
        inlet->flush = INLET_FLUSH_UPSTREAM;
        replicator->flush_outputs = asking_for_flush;
    }
}

static uint64_t drive(struct node *node, uint64_t now)
{
    struct replicator *replicator = (struct replicator *)node;
    const struct inlet *inlet = &replicator->inlet;
    const struct inlet_entry *head = inlet_head(inlet, now);

    for (unsigned port = 0; port < OUTPUTS; port++) {
        struct atb_wire *out = node->outputs[port];
        out->signals.valid = head && (head->routes & BIT(port));
        if (head) {
            out->beat = head->beat;
        }
        out->signals.afready =
            inlet->flush == INLET_FLUSH_DONE && (replicator->flush_outputs & BIT(port));
    }
    return cssim_inlet_drive(inlet, now);
}

static uint64_t pass(struct node *node, unsigned port, const struct atb_burst *burst)
{
    struct replicator *replicator = (struct replicator *)node;
    uint8_t routes = routes_for(node, burst->id);
    uint64_t reached = burst->until;
    struct atb_burst out;

    (void)port;
    if (!cssim_inlet_pass(&replicator->inlet, burst, routes, &out)) {
        return burst->from;
    }
    if (burst->commit && routes == 0) {
        replicator->bytes_dropped += burst->count * ATB_BYTES;
    }
    for (unsigned output = 0; output < OUTPUTS; output++) {
        struct atb_wire *wire = node->outputs[output];
        reached = min_u64(reached, routes & BIT(output) ? cssim_atb_pass(wire, &out)
                                                        : cssim_atb_pass_nothing(wire, &out));
    }
    return reached;
}

static void init(struct node *node)
{
    struct replicator *replicator = (struct replicator *)node;

    cssim_inlet_init(&replicator->inlet, node->inputs[0], replicator->entries, DEPTH, LATENCY);
}

static uint64_t counter(const struct node *node, size_t index)
{
    (void)index;
    return ((const struct replicator *)node)->bytes_dropped;
}

#define REPLICATOR_TYPE(kind_name, programmable)                                                 \
    {                                                                                            \
        .info = {.name = (kind_name),                                                            \
                 .inputs = 1,                                                                    \
                 .outputs = OUTPUTS,                                                             \
                 .has_registers = (programmable),                                                \
                 KIND_COUNTERS(counters)},                                                       \
        .size = sizeof(struct replicator), .identity = {.part = 0x909, .device_type = 0x22},     \
        .registers = &registers, .latency = LATENCY, .init = init, .tick = tick, .drive = drive, \
        .pass = pass, .counter = counter,                                                        \
    }

const struct node_type cssim_replicator_type = REPLICATOR_TYPE("replicator", true);
const struct node_type cssim_static_replicator_type = REPLICATOR_TYPE("static replicator", false);
