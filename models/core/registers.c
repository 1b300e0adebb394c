/* Applies a register table's masks and rules to each access. A reserved offset reads as zero. */
#include "core/platform.h"

const struct register_info *cssim_registers_find(const struct register_table *table,
                                                 unsigned offset)
{
    for (const struct register_info *info = table->rows; info < table->rows + table->count;
         info++) {
        if (offset >= info->offset && offset <= info->offset + 4U * info->repeat) {
            return info;
        }
    }
    return NULL;
}

static const struct register_info *find(const struct node *node, unsigned offset)
{
    const struct register_info *info = cssim_registers_find(node->type->registers, offset);
    return info ? info : cssim_management_register(node, offset);
}

void cssim_registers_reset(struct node *node, const struct register_table *table)
{
    for (const struct register_info *info = table->rows; info < table->rows + table->count;
         info++) {
        for (unsigned word = 0; word <= info->repeat; word++) {
            REG(node, info->offset + 4 * word) = info->reset;
        }
    }
}

uint32_t cssim_registers_read(struct node *node, unsigned offset)
{
    const struct register_info *info = find(node, offset);

    if (!info || (info->rules & RULE_WRITE_ONLY)) {
        return 0;
    }
    return info->read ? info->read(node) : REG(node, offset);
}

static bool accepts_write(const struct node *node, const struct register_info *info)
{
    if (!info || info->writable == 0) {
        return false;
    }
    if (cssim_management_locked(node) && !(info->rules & RULE_IGNORES_LOCK)) {
        return false;
    }
    return !(info->rules & RULE_WHEN_IDLE) || node->type->is_idle(node);
}

void cssim_registers_write(struct node *node, unsigned offset, uint32_t value)
{
    const struct register_info *info = find(node, offset);

    if (!accepts_write(node, info)) {
        node->ignored_writes++;
        return;
    }
    const struct cssim_observer *observer = &node->platform->observer;
    if (observer->register_written) {
        observer->register_written(observer->context, node->index, offset, value);
    }
    uint32_t old = REG(node, offset);
    REG(node, offset) = (old & ~info->writable) | (value & info->writable);
    if (info->written) {
        info->written(node, old);
    }
}
