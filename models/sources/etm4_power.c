/* The loss and return of a trace unit's power. */
#include "cssim/power.h"

#include "core/faults.h"
#include "sources/etm4_registers.h"

enum {
    TRBLIMITR_EL1 = CSSIM_SYSTEM_REGISTER(3, 0, 9, 11, 0),
};

void cssim_etm4_settle_power(struct etm4 *etm)
{
    struct node *node = &etm->unit.node;
    bool is_held_up = !etm4_is_ete(etm) && etm4_setting(etm, ETM4_POWER_UP_REQUEST) &&
                      (REG(node, TRCPDCR) & TRCPDCR_PU);
    bool is_unpowered = (etm->is_cpu_off && !is_held_up) ||
                        has_fault(node, CSSIM_FAULT_LOST_POWER) ||
                        has_fault(node, CSSIM_FAULT_LOST_CONTEXT);

    if (is_unpowered && !etm->is_unpowered) {
        cssim_registers_forget(node, TRCPDCR);
        REG(node, TRCPDSR) = TRCPDSR_STICKYPD;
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
