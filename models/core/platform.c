/* Builds a platform from its configuration, and answers questions about it. */
#include "core/platform.h"

#include "core/custom.h"

#include <stdlib.h>
#include <string.h>

static bool create_node(struct cssim_platform *platform, const struct cssim_node_config *config,
                        const struct cssim_component *component)
{
    const struct node_type *type = component ? &cssim_custom_type : cssim_node_type(config->kind);
    size_t storage_size = type->storage_size ? type->storage_size(config) : 0;
    struct node *node = calloc(1, type->size + storage_size);

    if (!node) {
        return false;
    }
    node->type = type;
    node->platform = platform;
    node->index = platform->node_count;
    node->config = *config;
    node->storage = (char *)node + type->size;
    node->wake = NEVER;
    platform->nodes[platform->node_count++] = node;
    if (component) {
        cssim_custom_adopt(node, component);
    } else if (config->kind == CSSIM_KIND_BUS) {
        platform->bus = (struct bus *)node;
        platform->bus_hertz = cssim_node_config_get(config, "clock");
        platform->register_cycles = cssim_node_config_get(config, "register-cycles");
    } else if (config->kind == CSSIM_KIND_TIMESTAMP_GENERATOR) {
        platform->timestamp_generator = node;
    }
    return true;
}

static struct atb_wire *add_wire(struct cssim_platform *platform, struct atb_wire wire)
{
    platform->wires[platform->wire_count] = wire;
    return &platform->wires[platform->wire_count++];
}

static void connect_nodes(struct cssim_platform *platform,
                          const struct cssim_platform_config *config)
{
    for (size_t i = 0; i < config->link_count; i++) {
        const struct cssim_link_config *link = &config->links[i];
        struct node *from = platform->nodes[link->from];
        struct node *to = platform->nodes[link->to];
        from->outputs[link->from_port] = to->inputs[link->to_port] =
            add_wire(platform, (struct atb_wire){.from = from, .to = to, .to_port = link->to_port});
    }
    for (size_t i = 0; i < platform->node_count; i++) {
        struct node *node = platform->nodes[i];
        for (unsigned port = 0; port < node->type->info.inputs; port++) {
            if (!node->inputs[port]) {
                node->inputs[port] =
                    add_wire(platform, (struct atb_wire){.to = node, .signals.afready = true});
            }
        }
        for (unsigned port = 0; port < node->type->info.outputs; port++) {
            if (!node->outputs[port]) {
                node->outputs[port] =
                    add_wire(platform, (struct atb_wire){.from = node, .signals.ready = true});
            }
        }
    }
}

/* Bursts need the nodes downstream to be our own, to form a tree, and to fit in the headroom. */
static bool find_reach(struct node *source)
{
    struct node *found[CSSIM_MAX_NODES] = {source};
    bool is_found[CSSIM_MAX_NODES] = {false};
    size_t count = 1;
    unsigned latency = 0;

    for (size_t next = 0; next < count; next++) {
        const struct node *node = found[next];
        latency += node->type->latency;
        for (unsigned port = 0; port < node->type->info.outputs; port++) {
            struct node *to = node->outputs[port]->to;
            if (to && (is_found[to->index] || cssim_custom_component(to))) {
                return true;
            }
            if (to) {
                is_found[to->index] = true;
                found[count++] = to;
            }
        }
    }
    if (latency > ATB_BURST_HEADROOM) {
        return true;
    }
    source->reach = calloc(count, sizeof(struct node *));
    if (source->reach) {
        memcpy(source->reach, found, count * sizeof(struct node *));
        source->reach_count = count;
    }
    return source->reach != NULL;
}

static void init_nodes(struct cssim_platform *platform)
{
    for (size_t i = 0; i < platform->node_count; i++) {
        struct node *node = platform->nodes[i];
        if (node->type->registers) {
            cssim_management_reset(node);
            cssim_registers_reset(node, node->type->registers);
        }
        if (node->type->init) {
            node->type->init(node);
        }
    }
}

static void refresh_nodes(struct cssim_platform *platform)
{
    for (size_t i = 0; i < platform->node_count; i++) {
        cssim_engine_refresh(platform->nodes[i]);
    }
}

static bool keep_pristine(struct cssim_platform *platform)
{
    size_t total = wires_size(platform);

    for (size_t i = 0; i < platform->node_count; i++) {
        total += platform->nodes[i]->type->size;
    }
    uint8_t *place = platform->pristine = malloc(2 * total);
    if (!place) {
        return false;
    }
    memcpy(place, platform->wires, wires_size(platform));
    place += wires_size(platform);
    for (size_t i = 0; i < platform->node_count; i++) {
        memcpy(place, platform->nodes[i], platform->nodes[i]->type->size);
        place += platform->nodes[i]->type->size;
    }
    platform->scratch = place;
    return true;
}

void cssim_platform_rewind(struct cssim_platform *platform)
{
    const uint8_t *place = platform->pristine + wires_size(platform);

    memcpy(platform->wires, platform->pristine, wires_size(platform));
    for (size_t i = 0; i < platform->node_count; i++) {
        struct node *node = platform->nodes[i];
        memcpy(node, place, node->type->size);
        memset(node->storage, 0, node_storage_size(node));
        place += node->type->size;
    }
    platform->now = platform->next_stream_attempt = platform->stream_pause = 0;
    platform->has_new_triggers = true;
    platform->stepped_cycles = platform->watched_until = platform->awake_count = 0;
}

void cssim_platform_reset(struct cssim_platform *platform)
{
    cssim_platform_rewind(platform);
    for (size_t i = 0; i < platform->node_count; i++) {
        const struct cssim_component *component = cssim_custom_component(platform->nodes[i]);
        if (component && component->reset) {
            component->reset(component->context);
        }
    }
    init_nodes(platform);
    refresh_nodes(platform);
}

static bool build(struct cssim_platform *platform, const struct cssim_platform_config *config)
{
    platform->memory = config->memory;
    platform->memories = calloc(config->node_count, sizeof(struct cssim_memory));
    platform->observer = config->observer;
    platform->step_every_cycle = config->step_every_cycle;
    platform->nodes = calloc(config->node_count, sizeof(struct node *));
    platform->awake = calloc(config->node_count, sizeof(struct node *));
    platform->ticking = calloc(config->node_count, sizeof(struct node *));
    platform->combinational = calloc(config->node_count, sizeof(struct node *));
    platform->wires = calloc(config->node_count, sizeof(struct atb_wire[2 * CSSIM_MAX_PORTS]));
    if (!platform->memories || !platform->nodes || !platform->awake || !platform->ticking ||
        !platform->combinational || !platform->wires) {
        return false;
    }
    for (size_t i = 0; i < config->node_count; i++) {
        platform->memories[i] = config->memories ? config->memories[i] : config->memory;
        if (!create_node(platform, &config->nodes[i], cssim_custom_find(config, i))) {
            return false;
        }
    }
    connect_nodes(platform, config);
    for (size_t i = 0; i < platform->node_count; i++) {
        struct node *node = platform->nodes[i];
        if (node->type->info.inputs == 0 && node->type->info.outputs > 0 && !find_reach(node)) {
            return false;
        }
    }
    init_nodes(platform);
    if (!keep_pristine(platform)) {
        return false;
    }
    refresh_nodes(platform);
    return true;
}

struct cssim_platform *cssim_platform_create(const struct cssim_platform_config *config,
                                             struct cssim_error *error)
{
    if (!cssim_platform_check(config, error) || !cssim_custom_check(config, error)) {
        return NULL;
    }
    struct cssim_platform *platform = calloc(1, sizeof(*platform));
    if (!platform || !build(platform, config)) {
        cssim_platform_destroy(platform);
        cssim_fail(error, "there is not enough memory");
        return NULL;
    }
    return platform;
}

void cssim_platform_destroy(struct cssim_platform *platform)
{
    if (!platform) {
        return;
    }
    for (size_t i = 0; i < platform->node_count; i++) {
        free(platform->nodes[i]->reach);
        free(platform->nodes[i]);
    }
    free(platform->memories);
    free(platform->nodes);
    free(platform->awake);
    free(platform->ticking);
    free(platform->combinational);
    free(platform->wires);
    free(platform->pristine);
    free(platform);
}

bool cssim_kind_uses_memory(enum cssim_kind kind)
{
    return kind == CSSIM_KIND_ETR || kind == CSSIM_KIND_CATU || kind == CSSIM_KIND_TRBE;
}

int cssim_node_find(const struct cssim_platform_config *config, const char *name)
{
    for (size_t i = 0; i < config->node_count; i++) {
        if (strcmp(config->nodes[i].name, name) == 0) {
            return (int)i;
        }
    }
    return -1;
}

uint64_t cssim_platform_counter(const struct cssim_platform *platform, size_t node,
                                const char *name)
{
    const struct node *owner = platform->nodes[node];
    const struct cssim_kind_info *info = &owner->type->info;
    const struct cssim_component *component = cssim_custom_component(owner);

    if (component) {
        return component->counter ? component->counter(component->context, name) : 0;
    }
    for (size_t i = 0; i < info->counter_count; i++) {
        if (strcmp(info->counters[i], name) == 0) {
            return owner->type->counter(owner, i);
        }
    }
    return 0;
}

bool cssim_platform_is_tracing(const struct cssim_platform *platform, size_t node)
{
    const struct node *source = platform->nodes[node];
    return source->type->source && !source->type->is_idle(source);
}

bool cssim_platform_can_stall(const struct cssim_platform *platform, size_t node)
{
    const struct node *source = platform->nodes[node];
    return source->type->source && source->type->source->can_stall(source);
}

void cssim_platform_stop_stalling(struct cssim_platform *platform, size_t node)
{
    struct node *source = platform->nodes[node];

    if (source->type->source) {
        source->type->source->stop_stalling(source);
        cssim_engine_refresh(source);
    }
}

uint64_t cssim_platform_room(const struct cssim_platform *platform, size_t node)
{
    const struct node *sink = platform->nodes[node];
    return sink->type->room ? sink->type->room(sink) : UINT64_MAX;
}

uint64_t cssim_platform_ignored_writes(const struct cssim_platform *platform, size_t node)
{
    return platform->nodes[node]->ignored_writes;
}
