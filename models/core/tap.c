/* Every register access passes through here, so that a tap hears of it. */
#include "core/custom.h"
#include "core/faults.h"

void cssim_platform_tap(struct cssim_platform *platform, struct cssim_tap tap)
{
    platform->tap = tap;
}

uint32_t cssim_platform_peek_node(struct cssim_platform *platform, size_t node, unsigned offset)
{
    struct node *owner = platform->nodes[node];
    uint32_t value = 0;

    if (owner->type->info.has_registers) {
        cssim_platform_peek(platform, owner->config.base + offset, &value);
    } else if (owner->type->registers && !cssim_custom_component(owner)) {
        /* Reading a system register changes nothing. */
        value = cssim_registers_read(owner, offset);
    }
    return value;
}

bool cssim_platform_is_modelled(const struct cssim_platform *platform, size_t node)
{
    return !cssim_custom_component(platform->nodes[node]);
}

bool cssim_platform_is_locked(const struct cssim_platform *platform, size_t node)
{
    return !cssim_custom_component(platform->nodes[node]) &&
           cssim_management_locked(platform->nodes[node]);
}

static enum cssim_access_result why_ignored(const struct node *node, unsigned offset)
{
    const struct register_info *info = cssim_registers_of_type(node->type, offset);

    if (!info) {
        return CSSIM_ACCESS_NO_REGISTER;
    }
    if (info->writable == 0) {
        return CSSIM_ACCESS_READ_ONLY;
    }
    if (cssim_management_locked(node) && !(info->rules & RULE_IGNORES_LOCK)) {
        return CSSIM_ACCESS_LOCKED;
    }
    /* What is left is a register that this node's options leave out. */
    return !node->type->is_idle || node->type->is_idle(node) ? CSSIM_ACCESS_NO_REGISTER
                                                             : CSSIM_ACCESS_RUNNING;
}

static uint32_t writable_bits(const struct node *node, unsigned offset)
{
    if (cssim_custom_component(node)) {
        return ALL_BITS;
    }
    const struct register_info *info = cssim_registers_of_type(node->type, offset);
    return info ? info->writable : 0;
}

static bool perform(struct node *node, unsigned offset, bool is_write, uint32_t *value)
{
    if (node->type->access) {
        return node->type->access(node, offset, is_write, value);
    }
    if (is_write) {
        cssim_registers_write(node, offset, *value);
    } else {
        *value = cssim_registers_read(node, offset);
    }
    cssim_engine_refresh(node);
    return true;
}

bool cssim_node_access(struct node *node, unsigned offset, bool is_write, uint32_t *value)
{
    const struct cssim_tap *tap = &node->platform->tap;
    const uint64_t ignored_writes = node->ignored_writes;
    struct cssim_register_access access = {node->index, offset, is_write, *value};

    if (tap->before) {
        tap->before(tap->context, &access);
    }
    bool has_answered = perform(node, offset, is_write, value);
    if (tap->after) {
        access.value = *value;
        access.writable = writable_bits(node, offset);
        if (!has_answered) {
            access.result = CSSIM_ACCESS_BUS_ERROR;
        } else if (node->ignored_writes != ignored_writes) {
            access.result = why_ignored(node, offset);
        }
        tap->after(tap->context, &access);
    }
    if (has_faults(node->platform)) {
        cssim_faults_follow_access(node, offset, is_write, *value);
    }
    return has_answered;
}
