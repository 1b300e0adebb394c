/* A ROM table of class 1 (IHI 0029), with 32-bit entries and no power domains. */
#include "core/platform.h"

enum {
    ENTRY_PRESENT = BIT(0),
    ENTRY_32_BIT_FORMAT = BIT(1),
};

#define ROM_REGISTERS(ROW) ROW(ROMENTRY, 0x000, .repeat = CSSIM_MAX_ROM_ENTRIES - 1)

enum {
    ROM_REGISTERS(REGISTER_OFFSET)
};
static const struct register_table registers = REGISTER_TABLE(ROM_REGISTERS(REGISTER_INFO));

static void init(struct node *node)
{
    const struct cssim_platform *platform = node->platform;
    bool is_first = true;
    unsigned offset = ROMENTRY;

    for (size_t i = 0; i < node->index; i++) {
        is_first &= platform->nodes[i]->config.kind != CSSIM_KIND_ROM_TABLE;
    }
    for (size_t i = 0; i < platform->node_count; i++) {
        const struct cssim_node_config *entry = &platform->nodes[i]->config;
        if (cssim_rom_table_lists(node->index, is_first, entry, i)) {
            REG(node, offset) =
                (uint32_t)(entry->base - node->config.base) | ENTRY_32_BIT_FORMAT | ENTRY_PRESENT;
            offset += 4;
        }
    }
}

bool cssim_rom_table_lists(size_t table, bool is_first, const struct cssim_node_config *node,
                           size_t index)
{
    return index != table && cssim_kind_describe(node->kind)->has_registers &&
           (node->rom_table ? node->rom_table == table : is_first);
}

const struct node_type cssim_rom_table_type = {
    .info = {.name = "ROM table", .has_registers = true},
    .size = sizeof(struct node),
    .identity = {.part = 0x4A0, .component_class = CLASS_ROM_TABLE},
    .registers = &registers,
    .init = init,
};
