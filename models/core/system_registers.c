/* A CPU's way to its trace unit and its TRBE: MRS, MSR and TSB. */
#include "core/faults.h"

enum {
    /* Both assumed, in cycles of the trace bus. */
    ACCESS_CYCLES = 2,
    LONGEST_BARRIER = 1 << 16,

    TRACE_SPACE = CSSIM_SYSTEM_REGISTER(2, 1, 0, 0, 0),
    TRACE_SPACE_SIZE = CSSIM_SYSTEM_REGISTER(0, 0, 8, 0, 0),
    COPROCESSOR_SPACE = CSSIM_CP14_REGISTER(1, 0, 0, 0),
    BUFFER_SPACE = CSSIM_SYSTEM_REGISTER(3, 0, 9, 11, 0),
    BUFFER_SPACE_SIZE = 8,
};

static const struct {
    unsigned encoding;
    unsigned offset;
} cpu_registers[] = {
    {CSSIM_SYSTEM_REGISTER(3, 0, 1, 2, 1), OFFSET_TRFCR_EL1},
    {CSSIM_SYSTEM_REGISTER(3, 4, 1, 2, 1), OFFSET_TRFCR_EL2},
    {CSSIM_SYSTEM_REGISTER(2, 0, 1, 0, 4), OFFSET_OSLAR_EL1},
};

static struct node *part_of(const struct cssim_platform *platform, size_t cpu, bool is_source)
{
    for (size_t i = 0; i < platform->node_count; i++) {
        struct node *node = platform->nodes[i];
        if (node->type->info.belongs_to_cpu && node->config.cpu == cpu &&
            (node->type->source != NULL) == is_source) {
            return node;
        }
    }
    return NULL;
}

/* The word's number in a trace unit's memory map is CRn, op2 and CRm. */
static unsigned mapped_offset(unsigned encoding)
{
    return 4 * (field(encoding, 9, 7) << 7 | field(encoding, 2, 0) << 4 | field(encoding, 6, 3));
}

static bool offset_in_trace_unit(unsigned encoding, unsigned *offset)
{
    for (size_t i = 0; i < COUNT_OF(cpu_registers); i++) {
        if (encoding == cpu_registers[i].encoding) {
            *offset = cpu_registers[i].offset;
            return true;
        }
    }
    *offset = mapped_offset(encoding);
    return encoding - TRACE_SPACE < TRACE_SPACE_SIZE;
}

bool cssim_platform_system_locate(const struct cssim_platform *platform, size_t cpu,
                                  unsigned encoding, struct cssim_register_place *place)
{
    bool is_buffer = encoding - BUFFER_SPACE < BUFFER_SPACE_SIZE;
    const struct node *node = part_of(platform, cpu, !is_buffer);

    if (node && (node->config.kind == CSSIM_KIND_PTM || node->config.kind == CSSIM_KIND_ETM3)) {
        *place = (struct cssim_register_place){node->index, mapped_offset(encoding)};
        return encoding - COPROCESSOR_SPACE < TRACE_SPACE_SIZE;
    }
    if (!node || !node->type->info.has_system_registers) {
        return false;
    }
    *place = (struct cssim_register_place){node->index, 8 * (encoding - BUFFER_SPACE)};
    return is_buffer || offset_in_trace_unit(encoding, &place->offset);
}

static bool is_wide(const struct node *node, unsigned offset)
{
    const struct register_info *info = cssim_registers_of_type(node->type, offset);
    return info && (info->rules & RULE_WIDE) && offset % 8 == 0;
}

static bool access_register(struct cssim_platform *platform, size_t cpu, unsigned encoding,
                            bool is_write, uint64_t *value)
{
    struct cssim_register_place place;
    uint32_t halves[2] = {(uint32_t)*value, (uint32_t)(*value >> 32)};

    if (!cssim_platform_system_locate(platform, cpu, encoding, &place)) {
        return false;
    }
    struct node *node = platform->nodes[place.node];
    cssim_platform_advance(platform, ACCESS_CYCLES);
    /* The software lock guards only the memory map. */
    node->is_accessed_by_cpu = true;
    /* The upper half first, since enable bits are in the lower. */
    bool has_answered = (!is_wide(node, place.offset) ||
                         cssim_node_access(node, place.offset + 4, is_write, &halves[1])) &&
                        cssim_node_access(node, place.offset, is_write, &halves[0]);
    node->is_accessed_by_cpu = false;
    *value = (uint64_t)halves[1] << 32 | halves[0];
    return has_answered;
}

bool cssim_platform_system_read(struct cssim_platform *platform, size_t cpu, unsigned encoding,
                                uint64_t *value)
{
    *value = 0;
    return access_register(platform, cpu, encoding, false, value);
}

bool cssim_platform_system_write(struct cssim_platform *platform, size_t cpu, unsigned encoding,
                                 uint64_t value)
{
    return access_register(platform, cpu, encoding, true, &value);
}

void cssim_platform_trace_barrier(struct cssim_platform *platform, size_t cpu)
{
    struct node *unit = part_of(platform, cpu, true);
    uint64_t end = platform->now + LONGEST_BARRIER;

    if (!unit || (has_faults(platform) && cssim_faults_swallow_barrier(unit))) {
        return;
    }
    unit->type->source->push(unit);
    cssim_engine_refresh(unit);
    while (unit->type->source->is_pushing(unit) && platform->now < end) {
        cssim_platform_advance(platform, ACCESS_CYCLES);
    }
}
