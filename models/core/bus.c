/* The register bus, and the settings that it and the trace bus have in common. */
#include "core/faults.h"

static const struct cssim_setting settings[] = {
    {"clock", CSSIM_UNIT_HERTZ, 500 * MEGA, MEGA, 2 * GIGA, .meaning = "clock of the trace bus"},
    {"register-cycles", CSSIM_UNIT_NUMBER, 32, 1, 100000,
     .meaning = "trace bus cycles that a register access takes"},
};

const struct node_type cssim_bus_type = {
    .info = {.name = "bus", KIND_SETTINGS(settings)},
    .size = sizeof(struct bus),
    .tick = cssim_node_rest,
    .drive = cssim_faults_drive,
};

bool cssim_platform_locate(const struct cssim_platform *platform, uint64_t address,
                           struct cssim_register_place *place)
{
    for (size_t i = 0; address % 4 == 0 && i < platform->node_count; i++) {
        const struct node *node = platform->nodes[i];
        if (node->type->info.has_registers && address - node->config.base < CSSIM_REGISTER_BYTES) {
            *place = (struct cssim_register_place){i, address % CSSIM_REGISTER_BYTES};
            return true;
        }
    }
    return false;
}

/* Spends the time of an access, and returns the node that answers it. */
static struct node *begin_access(struct cssim_platform *platform, uint64_t address)
{
    struct cssim_register_place place;

    cssim_platform_advance(platform, platform->register_cycles);
    return cssim_platform_locate(platform, address, &place) ? platform->nodes[place.node] : NULL;
}

bool cssim_platform_read(struct cssim_platform *platform, uint64_t address, uint32_t *value)
{
    struct node *node = begin_access(platform, address);

    *value = 0;
    return node && cssim_node_access(node, address % CSSIM_REGISTER_BYTES, false, value);
}

bool cssim_platform_write(struct cssim_platform *platform, uint64_t address, uint32_t value)
{
    struct node *node = begin_access(platform, address);

    return node && cssim_node_access(node, address % CSSIM_REGISTER_BYTES, true, &value);
}

void cssim_platform_signal(struct cssim_platform *platform, size_t node, enum cssim_signal signal)
{
    struct node *target = platform->nodes[node];

    if (target->type->signal) {
        target->type->signal(target, signal);
        cssim_engine_refresh(target);
    }
}
