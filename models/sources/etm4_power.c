/* The loss and return of a trace unit's power. */
#include "cssim/power.h"

#include "core/platform.h"
#include "sources/etm4_registers.h"

enum {
    TRBLIMITR_EL1 = CSSIM_SYSTEM_REGISTER(3, 0, 9, 11, 0),
};

/* As writes, so that whoever follows the registers sees it too. */
static void lose_context(struct node *node)
{
    const struct register_table *table = node->type->registers;

    node->is_accessed_by_cpu = true;
    for (const struct register_info *row = table->rows; row < table->rows + table->count; row++) {
        for (unsigned word = 0; row->writable && row->offset != TRCPDCR && word <= row->repeat;
             word++) {
            cssim_registers_write(node, row->offset + 4 * word, row->reset);
        }
    }
    cssim_registers_write(node, TRCCLAIMCLR, ALL_BITS);
    node->is_accessed_by_cpu = false;
    REG(node, TRCPDSR) = TRCPDSR_STICKYPD;
}

void cssim_etm4_settle_power(struct etm4 *etm)
{
    bool is_held_up = !etm4_is_ete(etm) && etm4_setting(etm, ETM4_POWER_UP_REQUEST) &&
                      (REG(&etm->unit.node, TRCPDCR) & TRCPDCR_PU);
    bool is_unpowered = etm->is_cpu_off && !is_held_up;

    if (is_unpowered && !etm->is_unpowered) {
        lose_context(&etm->unit.node);
    }
    etm->is_unpowered = is_unpowered;
}

bool cssim_platform_set_power(struct cssim_platform *platform, size_t node, bool is_on)
{
    const struct cssim_node_config *config = &platform->nodes[node]->config;

    if (config->kind != CSSIM_KIND_ETM4 && config->kind != CSSIM_KIND_ETE) {
        return true;
    }
    struct etm4 *etm = (struct etm4 *)platform->nodes[node];
    bool was_unpowered = etm->is_unpowered;

    etm->is_cpu_off = !is_on;
    cssim_etm4_settle_power(etm);
    cssim_engine_refresh(&etm->unit.node);
    if (etm->is_unpowered && !was_unpowered) {
        cssim_platform_trace_barrier(platform, config->cpu);
        cssim_platform_system_write(platform, config->cpu, TRBLIMITR_EL1, 0);
    }
    return !etm->is_unpowered;
}
