/* Applies a register table's masks and rules to each access. A reserved offset reads as zero. */
#include "core/faults.h"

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

const struct register_info *cssim_registers_of_type(const struct node_type *type, unsigned offset)
{
    const struct register_info *info = cssim_registers_find(type->registers, offset);
    return info ? info : cssim_management_register(type, offset);
}

bool cssim_register_describe(enum cssim_kind kind, unsigned offset,
                             struct cssim_register_name *name)
{
    const struct node_type *type = cssim_node_type(kind);
    const struct register_info *info =
        type->registers ? cssim_registers_of_type(type, offset) : NULL;

    if (!info) {
        return false;
    }
    unsigned words = info->rules & RULE_WIDE ? 2 : 1;
    unsigned word = (offset - info->offset) / 4;
    *name = (struct cssim_register_name){
        .name = info->name,
        .index = info->repeat >= words ? (int)(info->first_index + word / words) : -1,
        .is_upper_half = word % words != 0,
        .fields = info->fields,
    };
    return true;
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
    const struct register_info *info = cssim_registers_of_type(node->type, offset);

    if (!info || (info->rules & RULE_WRITE_ONLY)) {
        return 0;
    }
    uint32_t value = info->read ? info->read(node) : REG(node, offset);
    return node->faults ? cssim_faults_filter_read(node, offset, value) : value;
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
    const struct register_info *info = cssim_registers_of_type(node->type, offset);

    if (!accepts_write(node, info) || (node->faults && cssim_faults_swallow_write(node, offset))) {
        node->ignored_writes++;
        return;
    }
    const struct cssim_observer *observer = &node->platform->observer;
    if (observer->register_written) {
        observer->register_written(observer->context, node->index, offset, value);
    }
    uint32_t old = REG(node, offset);
    REG(node, offset) = (old & ~info->writable) | (value & info->writable);
    /* An MSR writes the upper half and then the lower, and acts once. */
    bool is_half_done = node->is_accessed_by_cpu && (info->rules & RULE_WIDE) && offset % 8 != 0;
    if (info->written && !is_half_done) {
        info->written(node, old);
    }
}

void cssim_registers_force(struct node *node, unsigned offset, uint32_t value)
{
    bool was_accessed_by_cpu = node->is_accessed_by_cpu;

    node->is_accessed_by_cpu = true;
    cssim_registers_write(node, offset, value);
    node->is_accessed_by_cpu = was_accessed_by_cpu;
}

/* As writes, so that whoever follows the registers sees it too. */
void cssim_registers_forget(struct node *node, unsigned kept_offset)
{
    const struct register_table *table = node->type->registers;

    for (const struct register_info *row = table->rows; row < table->rows + table->count; row++) {
        for (unsigned word = 0; row->writable && row->offset != kept_offset && word <= row->repeat;
             word++) {
            cssim_registers_force(node, row->offset + 4 * word, row->reset);
        }
    }
    if (cssim_management_register(node->type, OFFSET_CLAIMCLR)) {
        cssim_registers_force(node, OFFSET_CLAIMCLR, ALL_BITS);
    }
}
