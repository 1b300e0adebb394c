/*
 * The ATB funnel of SoC-400 (DDI 0480), with 8 inputs, programmable or static.
 *
 * Chosen where the manual was not at hand: a beat takes one cycle; priority 0 is the highest and
 * equal priorities take turns; a disabled input drops its data and is not flushed; during a flush,
 * inputs that have yet to finish it go first. A static funnel has every input on, and so does the
 * pass-through that stands in for a link that is not modelled.
 */
#include "core/inlet.h"
#include "core/node.h"

enum {
    PORTS = CSSIM_MAX_PORTS,
    LATENCY = 1,
    DEPTH = 2,
    LONGEST_HOLD = 14,
    PRIORITY_LEVELS = 8,
};

struct funnel {
    struct node node;
    struct inlet inlets[PORTS];
    struct inlet_entry entries[PORTS][DEPTH];
    unsigned granted;
    unsigned transfers_in_turn;
    bool flushing;
    uint64_t bytes_dropped;
};

#define FUNNEL_REGISTERS(ROW)                                                            \
    ROW(FUNCTL, 0x000, .reset = 0x300, .writable = 0xFFF, .fields = "EnS:7-0 HT:11-8")   \
    ROW(PRICTL, 0x004, .writable = 0xFFFFFF,                                             \
        .fields = "PRIPORT0:2-0 PRIPORT1:5-3 PRIPORT2:8-6 PRIPORT3:11-9 PRIPORT4:14-12 " \
                  "PRIPORT5:17-15 PRIPORT6:20-18 PRIPORT7:23-21")                        \
    ROW(DEVID, 0xFC8, .reset = 0x30 | PORTS)

enum {
    FUNNEL_REGISTERS(REGISTER_OFFSET)
};
static const struct register_table registers = REGISTER_TABLE(FUNNEL_REGISTERS(REGISTER_INFO));

static const char *const counters[] = {"bytes_dropped"};

static bool is_enabled(const struct funnel *funnel, unsigned port)
{
    return REG(&funnel->node, FUNCTL) & BIT(port);
}

static unsigned turn_length(const struct funnel *funnel)
{
    return (unsigned)min_u64(field(REG(&funnel->node, FUNCTL), 11, 8), LONGEST_HOLD) + 1;
}

static unsigned rank(const struct funnel *funnel, unsigned port)
{
    unsigned priority = field(REG(&funnel->node, PRICTL), 3 * port + 2, 3 * port);
    bool has_flushed = funnel->flushing && funnel->inlets[port].flush == INLET_FLUSH_DONE;

    return priority + (has_flushed ? PRIORITY_LEVELS : 0);
}

static void arbitrate(struct funnel *funnel)
{
    unsigned last = funnel->granted;
    unsigned best_rank = UINT32_MAX;

    if (funnel->inlets[last].count > 0 && funnel->transfers_in_turn > 0 &&
        funnel->transfers_in_turn < turn_length(funnel)) {
        return;
    }
    funnel->transfers_in_turn = 0;
    for (unsigned i = 1; i <= PORTS; i++) {
        unsigned port = (last + i) % PORTS;
        if (funnel->inlets[port].count > 0 && rank(funnel, port) < best_rank) {
            best_rank = rank(funnel, port);
            funnel->granted = port;
        }
    }
}

static bool has_flushed(const struct funnel *funnel)
{
    for (unsigned port = 0; port < PORTS; port++) {
        if (funnel->inlets[port].flush != INLET_FLUSH_DONE) {
            return false;
        }
    }
    return true;
}

static void follow_flush(struct funnel *funnel, const struct atb_signals *out)
{
    if (!out->afvalid || (funnel->flushing && !out->afready)) {
        return;
    }
    funnel->flushing = !funnel->flushing;
    for (unsigned port = 0; port < PORTS; port++) {
        struct inlet *inlet = &funnel->inlets[port];
        if (!funnel->flushing) {
            inlet->flush = INLET_FLUSH_NONE;
        } else if (is_enabled(funnel, port)) {
            inlet->flush = INLET_FLUSH_UPSTREAM;
        } else {
            inlet->flush = INLET_FLUSH_DRAINING;
            inlet->before_flush = inlet->count;
        }
    }
}

static void tick(struct node *node, uint64_t now)
{
    struct funnel *funnel = (struct funnel *)node;
    const struct atb_wire *out = node->outputs[0];

    if (atb_transfers(out)) {
        cssim_inlet_pop(&funnel->inlets[funnel->granted]);
        funnel->transfers_in_turn++;
    }
    for (unsigned port = 0; port < PORTS; port++) {
        struct inlet *inlet = &funnel->inlets[port];
        funnel->bytes_dropped += cssim_inlet_tick(inlet, now, is_enabled(funnel, port));
        inlet->sync_request = out->signals.syncreq && is_enabled(funnel, port);
    }
    follow_flush(funnel, &out->signals);
    /* A beat that is on offer stays on offer. */
    if (!out->signals.valid || out->signals.ready) {
        arbitrate(funnel);
    }
}

static uint64_t drive(struct node *node, uint64_t now)
{
    struct funnel *funnel = (struct funnel *)node;
    struct atb_wire *out = node->outputs[0];
    const struct inlet_entry *head = inlet_head(&funnel->inlets[funnel->granted], now);
    uint64_t wake = NEVER;

    out->signals.valid = head != NULL;
    if (head) {
        out->beat = head->beat;
    }
    out->signals.afready = funnel->flushing && has_flushed(funnel);
    for (unsigned port = 0; port < PORTS; port++) {
        wake = min_u64(wake, cssim_inlet_drive(&funnel->inlets[port], now));
    }
    return wake;
}

/* Leaves the turn as arbitrating after each of the burst's beats would. */
static void pass_turn(struct funnel *funnel, unsigned port, const struct atb_burst *out)
{
    bool has_more = funnel->inlets[port].count > 0;
    uint64_t in_a_row = 0;

    while (in_a_row < out->count &&
           atb_burst_cycle(out, out->count - 1 - in_a_row) == out->until - 1 - in_a_row) {
        in_a_row++;
    }
    if (in_a_row == out->until - out->from) {
        in_a_row += funnel->transfers_in_turn;
    }
    funnel->transfers_in_turn = has_more ? (unsigned)(in_a_row % turn_length(funnel)) : 0;
    if (out->count > 0 || has_more) {
        funnel->granted = port;
    }
}

static uint64_t pass(struct node *node, unsigned port, const struct atb_burst *burst)
{
    struct funnel *funnel = (struct funnel *)node;
    struct atb_burst out;

    for (unsigned other = 0; other < PORTS; other++) {
        const struct inlet *inlet = &funnel->inlets[other];
        if (inlet_signalling(inlet) || (other != port && inlet->count > 0)) {
            return burst->from;
        }
    }
    if (funnel->transfers_in_turn >= turn_length(funnel) ||
        !cssim_inlet_pass(&funnel->inlets[port], burst, is_enabled(funnel, port), &out)) {
        return burst->from;
    }
    if (burst->commit && burst->until > burst->from) {
        funnel->bytes_dropped += is_enabled(funnel, port) ? 0 : burst->count * ATB_BYTES;
        pass_turn(funnel, port, &out);
    }
    return cssim_atb_pass(node->outputs[0], &out);
}

static void init(struct node *node)
{
    struct funnel *funnel = (struct funnel *)node;

    for (unsigned port = 0; port < PORTS; port++) {
        cssim_inlet_init(&funnel->inlets[port], node->inputs[port], funnel->entries[port], DEPTH,
                         LATENCY);
    }
    funnel->granted = PORTS - 1;
    if (!node->type->info.has_registers) {
        REG(node, FUNCTL) |= BIT(PORTS) - 1;
    }
}

static uint64_t counter(const struct node *node, size_t index)
{
    (void)index;
    return ((const struct funnel *)node)->bytes_dropped;
}

#define FUNNEL_TYPE(kind_name, programmable)                                                     \
    {                                                                                            \
        .info = {.name = (kind_name),                                                            \
                 .inputs = PORTS,                                                                \
                 .outputs = 1,                                                                   \
                 .has_registers = (programmable),                                                \
                 KIND_COUNTERS(counters)},                                                       \
        .size = sizeof(struct funnel), .identity = {.part = 0x908, .device_type = 0x12},         \
        .registers = &registers, .latency = LATENCY, .init = init, .tick = tick, .drive = drive, \
        .pass = pass, .counter = counter,                                                        \
    }

const struct node_type cssim_funnel_type = FUNNEL_TYPE("funnel", true);
const struct node_type cssim_static_funnel_type = FUNNEL_TYPE("static funnel", false);
const struct node_type cssim_pass_through_type = FUNNEL_TYPE("pass-through", false);
