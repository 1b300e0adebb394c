#include "core/custom.h"

#include "core/platform.h"

#include <string.h>

enum {
    ID_MASK = 0x7F
};

struct custom {
    struct node node;
    struct node_type type;
    struct cssim_component component;
    struct cssim_ports ports;
    bool has_changed; /* a wire, in the last drive */
};

const struct cssim_component *cssim_custom_find(const struct cssim_platform_config *config,
                                                size_t node)
{
    for (size_t i = 0; i < config->component_count; i++) {
        if (config->components[i].node == node) {
            return &config->components[i];
        }
    }
    return NULL;
}

static bool is_custom(enum cssim_kind kind)
{
    return kind == CSSIM_KIND_CUSTOM || kind == CSSIM_KIND_STATIC_CUSTOM;
}

static bool check_component(const struct cssim_platform_config *config, size_t index,
                            struct cssim_error *error)
{
    const struct cssim_component *component = &config->components[index];

    if (component->node >= config->node_count) {
        return cssim_fail(error, "component %zu names a node that does not exist", index);
    }
    const struct cssim_node_config *node = &config->nodes[component->node];
    const struct cssim_kind_info *info = cssim_kind_describe(node->kind);
    if (info->inputs == 0 || info->belongs_to_cpu) {
        return cssim_fail(error, "%s cannot be replaced; a link or a sink on the trace bus can",
                          node->name);
    }
    if (cssim_custom_find(config, component->node) != component) {
        return cssim_fail(error, "%s has two components", node->name);
    }
    return (component->drive && component->tick) ||
           cssim_fail(error, "the component for %s needs `drive` and `tick`", node->name);
}

bool cssim_custom_check(const struct cssim_platform_config *config, struct cssim_error *error)
{
    for (size_t i = 0; i < config->component_count; i++) {
        if (!check_component(config, i, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < config->node_count; i++) {
        if (is_custom(config->nodes[i].kind) && !cssim_custom_find(config, i)) {
            return cssim_fail(error, "%s is of a custom kind, and has no component",
                              config->nodes[i].name);
        }
    }
    return true;
}

static void read_ports(struct custom *custom)
{
    const struct node *node = &custom->node;

    for (unsigned port = 0; port < custom->type.info.inputs; port++) {
        atb_show(node->inputs[port], &custom->ports.inputs[port]);
    }
    for (unsigned port = 0; port < custom->type.info.outputs; port++) {
        atb_show(node->outputs[port], &custom->ports.outputs[port]);
    }
}

static bool drive_input(struct atb_wire *wire, const struct cssim_atb *port)
{
    struct atb_signals *signals = &wire->signals;
    bool changes = signals->ready != port->ready || signals->afvalid != port->afvalid ||
                   signals->syncreq != port->syncreq;

    signals->ready = port->ready;
    signals->afvalid = port->afvalid;
    signals->syncreq = port->syncreq;
    return changes;
}

/* As on real wires, only the low bits of the ID and of the size get through. */
static bool drive_output(struct atb_wire *wire, const struct cssim_atb *port)
{
    struct atb_beat beat = {.bytes = (uint8_t)((port->bytes - 1U) % ATB_BYTES + 1),
                            .id = port->id & ID_MASK};

    memcpy(beat.data, &port->data, ATB_BYTES);
    bool changes = wire->signals.valid != port->valid || wire->signals.afready != port->afready ||
                   memcmp(&wire->beat, &beat, sizeof(beat)) != 0;
    wire->signals.valid = port->valid;
    wire->signals.afready = port->afready;
    wire->beat = beat;
    return changes;
}

static uint64_t drive(struct node *node, uint64_t now)
{
    struct custom *custom = (struct custom *)node;
    bool changes = false;

    if (custom->component.is_combinational) {
        read_ports(custom);
    }
    uint64_t wake = custom->component.drive(custom->component.context, &custom->ports, now);
    for (unsigned port = 0; port < custom->type.info.inputs; port++) {
        changes |= drive_input(node->inputs[port], &custom->ports.inputs[port]);
    }
    for (unsigned port = 0; port < custom->type.info.outputs; port++) {
        changes |= drive_output(node->outputs[port], &custom->ports.outputs[port]);
    }
    custom->has_changed = changes;
    return max_u64(wake, now);
}

void cssim_custom_settle(struct cssim_platform *platform, uint64_t now)
{
    size_t count = platform->combinational_count;
    /* Valid goes down a chain of them, and ready comes back. Longer than that is a loop. */
    size_t rounds = 2 * count - 1;

    for (bool changes = true; changes && rounds > 0; rounds--) {
        changes = false;
        for (size_t i = 0; i < count; i++) {
            struct node *node = platform->combinational[i];
            cssim_engine_wake(node, drive(node, now));
            changes |= ((struct custom *)node)->has_changed;
        }
    }
}

static void tick(struct node *node, uint64_t now)
{
    struct custom *custom = (struct custom *)node;

    read_ports(custom);
    custom->component.tick(custom->component.context, &custom->ports, now);
}

static bool access(struct node *node, unsigned offset, bool is_write, uint32_t *value)
{
    const struct cssim_component *component = &((struct custom *)node)->component;

    for (unsigned waited = 0; component->access && waited < CSSIM_LONGEST_WAIT; waited++) {
        enum cssim_response response =
            component->access(component->context, offset, is_write, value);
        cssim_engine_refresh(node);
        if (response != CSSIM_RESPONSE_WAIT) {
            return response == CSSIM_RESPONSE_OK;
        }
        cssim_platform_advance(node->platform, 1);
    }
    return false;
}

static void take_signal(struct node *node, enum cssim_signal signal)
{
    const struct cssim_component *component = &((struct custom *)node)->component;

    if (component->signal) {
        component->signal(component->context, signal);
    }
}

const struct node_type cssim_custom_type = {
    .size = sizeof(struct custom),
    .tick = tick,
    .drive = drive,
    .access = access,
    .signal = take_signal,
};

void cssim_custom_adopt(struct node *node, const struct cssim_component *component)
{
    struct custom *custom = (struct custom *)node;
    struct cssim_platform *platform = node->platform;

    custom->type = cssim_custom_type;
    custom->type.info = *cssim_kind_describe(node->config.kind);
    custom->component = *component;
    node->type = &custom->type;
    if (component->is_combinational) {
        platform->combinational[platform->combinational_count++] = node;
    }
}

const struct cssim_component *cssim_custom_component(const struct node *node)
{
    return node->type->tick == tick ? &((const struct custom *)node)->component : NULL;
}

void cssim_platform_refresh(struct cssim_platform *platform, size_t node)
{
    cssim_engine_refresh(platform->nodes[node]);
}
