/* The ETMv4 and the ETE as kinds of node. */
#include "sources/etm4.h"

static const struct cssim_setting settings[] = {
    UNIT_FIFO_SETTING,
    [ETM4_TIMESTAMP_INTERVAL] = {"timestamp-interval", CSSIM_UNIT_NUMBER, 1024, 1, 1 << 24,
                                 .meaning = "fewest CPU cycles between periodic timestamps"},
    [ETM4_RETURN_STACK_DEPTH] = {"return-stack-depth", CSSIM_UNIT_NUMBER, 4, 1, RETURN_STACK_ROOM,
                                 .meaning = "calls that the return stack remembers"},
};

static void init(struct node *node)
{
    struct etm4 *etm = (struct etm4 *)node;

    cssim_unit_init(&etm->unit, &cssim_etm4_protocol);
    cssim_atom_tables_build(&etm->atom_tables);
    cssim_etm4_reset_packer(etm);
}

#define UNIT_INFO TRACE_UNIT_INFO, KIND_SETTINGS(settings)
#define UNIT_BEHAVIOUR TRACE_UNIT_BEHAVIOUR, .size = sizeof(struct etm4), .init = init

const struct node_type cssim_etm4_type = {
    .info = {.name = "ETMv4", .has_registers = true, UNIT_INFO},
    .identity = {.part = 0xD0C,
                 .device_type = 0x13,
                 .architecture = 0x47724A13,
                 .authentication = 0x8C},
    .registers = &cssim_etm4_registers,
    UNIT_BEHAVIOUR,
};

const struct node_type cssim_ete_type = {
    .info = {.name = "ETE", .has_system_registers = true, UNIT_INFO},
    .identity = {.architecture = 0x47705A13, .authentication = 0x8C},
    .registers = &cssim_ete_registers,
    UNIT_BEHAVIOUR,
};
