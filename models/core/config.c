/* The kinds of node, and their settings by name. */
#include "core/node.h"

#include <stdio.h>
#include <string.h>

/* Their behaviour comes from the user, in custom.c. */
static const struct node_type custom_type = {
    .info = {"custom component", CSSIM_MAX_PORTS, CSSIM_MAX_PORTS, .has_registers = true}};
static const struct node_type static_custom_type = {
    .info = {"static custom component", CSSIM_MAX_PORTS, CSSIM_MAX_PORTS}};

static const struct node_type *const types[CSSIM_KIND_COUNT] = {
    [CSSIM_KIND_BUS] = &cssim_bus_type,
    [CSSIM_KIND_CUSTOM] = &custom_type,
    [CSSIM_KIND_STATIC_CUSTOM] = &static_custom_type,
    [CSSIM_KIND_CPU] = &cssim_cpu_type,
    [CSSIM_KIND_TIMESTAMP_GENERATOR] = &cssim_timestamp_generator_type,
    [CSSIM_KIND_ETM4] = &cssim_etm4_type,
    [CSSIM_KIND_FUNNEL] = &cssim_funnel_type,
    [CSSIM_KIND_STATIC_FUNNEL] = &cssim_static_funnel_type,
    [CSSIM_KIND_REPLICATOR] = &cssim_replicator_type,
    [CSSIM_KIND_STATIC_REPLICATOR] = &cssim_static_replicator_type,
    [CSSIM_KIND_ETB] = &cssim_etb_type,
    [CSSIM_KIND_ETF] = &cssim_etf_type,
    [CSSIM_KIND_ETR] = &cssim_etr_type,
    [CSSIM_KIND_ETE] = &cssim_ete_type,
    [CSSIM_KIND_TRBE] = &cssim_trbe_type,
    [CSSIM_KIND_PTM] = &cssim_ptm_type,
    [CSSIM_KIND_ETM3] = &cssim_etm3_type,
    [CSSIM_KIND_STM] = &cssim_stm_type,
    [CSSIM_KIND_CTI] = &cssim_cti_type,
    [CSSIM_KIND_CATU] = &cssim_catu_type,
    [CSSIM_KIND_ETB10] = &cssim_etb10_type,
    [CSSIM_KIND_TPIU] = &cssim_tpiu_type,
    [CSSIM_KIND_ROM_TABLE] = &cssim_rom_table_type,
    [CSSIM_KIND_PASS_THROUGH] = &cssim_pass_through_type,
    [CSSIM_KIND_IDLE_SOURCE] = &cssim_idle_source_type,
};

const struct node_type *cssim_node_type(enum cssim_kind kind)
{
    return types[kind];
}

void cssim_node_rest(struct node *node, uint64_t now)
{
    (void)node;
    (void)now;
}

uint64_t cssim_node_sleep(struct node *node, uint64_t now)
{
    cssim_node_rest(node, now);
    return NEVER;
}

const struct cssim_kind_info *cssim_kind_describe(enum cssim_kind kind)
{
    return &types[kind]->info;
}

struct cssim_node_config cssim_node_config_make(enum cssim_kind kind, const char *name,
                                                uint64_t base)
{
    const struct cssim_kind_info *info = cssim_kind_describe(kind);
    struct cssim_node_config node = {.kind = kind, .base = base};

    (void)snprintf(node.name, sizeof(node.name), "%s", name);
    for (size_t i = 0; i < info->setting_count; i++) {
        node.settings[i] = info->settings[i].initial;
    }
    return node;
}

int cssim_setting_find(enum cssim_kind kind, const char *name)
{
    const struct cssim_kind_info *info = cssim_kind_describe(kind);

    for (size_t i = 0; i < info->setting_count; i++) {
        if (strcmp(info->settings[i].name, name) == 0) {
            return (int)i;
        }
    }
    return -1;
}

bool cssim_setting_allows(const struct cssim_setting *setting, uint64_t value)
{
    return value >= setting->minimum && value <= setting->maximum &&
           (!setting->power_of_two || (value & (value - 1)) == 0);
}

uint64_t cssim_node_config_get(const struct cssim_node_config *node, const char *name)
{
    int index = cssim_setting_find(node->kind, name);
    return index < 0 ? 0 : node->settings[index];
}
