/* The PTM and the ETMv3 as kinds of node, and the cores whose ID values they can have. */
#include "sources/etm3.h"

enum {
    CORES_OF_A_KIND = 2,
    PIDR0 = 0xFE0,
};

struct core {
    uint8_t part; /* its low byte */
    uint32_t etmidr;
    uint32_t etmccer;
    uint32_t etmccr;
    uint32_t etmscr;
};

/* The first of each kind, and Cortex-A9's ETMIDR, are from captures. The rest is assumed. */
static const char *const ptm_names[CORES_OF_A_KIND] = {"cortex-a15", "cortex-a9"};
static const struct core ptm_cores[CORES_OF_A_KIND] = {
    {0x5F, 0x411CF312, 0x34C01AC2, 0x8D294004, 0},
    {0x50, 0x411CF301, 0x00C019A2, 0x8D294004, 0},
};

static const char *const etm3_names[CORES_OF_A_KIND] = {"cortex-a7", "cortex-a8"};
static const struct core etm3_cores[CORES_OF_A_KIND] = {
    {0x56, 0x410CF250, 0x344008F2, 0x8D014024, 0x0002000C},
    {0x21, 0x410CF236, 0x0000098A, 0x8D294024, 0x0002000C},
};

#define COMMON_SETTINGS(names, versions)                                                   \
    UNIT_FIFO_SETTING,                                                                     \
        [ETM3_CORE] = {"core",                                                             \
                       CSSIM_UNIT_CHOICE,                                                  \
                       0,                                                                  \
                       0,                                                                  \
                       CORES_OF_A_KIND - 1,                                                \
                       .meaning = "whose ID values it has: " versions,                     \
                       .source = "a capture from a TC2 board",                             \
                       .choices = names},                                                  \
        [ETM3_FIFOFULL] = {"fifofull",                                                     \
                           CSSIM_UNIT_SWITCH,                                              \
                           1,                                                              \
                           0,                                                              \
                           1,                                                              \
                           .meaning = "it can stall its CPU, which the real core cannot"}, \
        [ETM3_TIMESTAMP_INTERVAL] = {"timestamp-interval",                                 \
                                     CSSIM_UNIT_NUMBER,                                    \
                                     1024,                                                 \
                                     1,                                                    \
                                     1 << 24,                                              \
                                     .meaning = "CPU cycles between timestamps, if always asked"}

static const struct cssim_setting ptm_settings[] = {
    COMMON_SETTINGS(ptm_names, "cortex-a15 (PTM 1.1), cortex-a9 (1.0)"),
    [PTM_RETURN_STACK_DEPTH] = {"return-stack-depth", CSSIM_UNIT_NUMBER, 8, 1, RETURN_STACK_ROOM,
                                .meaning = "calls that the return stack remembers"},
};

static const struct cssim_setting etm3_settings[] = {
    COMMON_SETTINGS(etm3_names, "cortex-a7 (ETMv3.5), cortex-a8 (3.3)"),
};

static void init(struct node *node)
{
    bool is_ptm = node->config.kind == CSSIM_KIND_PTM;
    const struct core *core = &(is_ptm ? ptm_cores : etm3_cores)[node->config.settings[ETM3_CORE]];
    bool can_stall = node->config.settings[ETM3_FIFOFULL];

    cssim_unit_init((struct trace_unit *)node, is_ptm ? &cssim_ptm_protocol : &cssim_etm3_protocol);
    REG(node, PIDR0) = core->part;
    REG(node, ETMIDR) = core->etmidr;
    REG(node, ETMCCER) = core->etmccer;
    REG(node, ETMCCR) = core->etmccr | (can_stall ? ETMCCR_FIFOFULL : 0U);
    REG(node, ETMSCR) = core->etmscr | (can_stall ? ETMSCR_FIFOFULL : 0U);
    cssim_etm3_reset_os_lock(node);
}

static void signal(struct node *node, enum cssim_signal signal)
{
    unsigned input = (unsigned)signal - CSSIM_SIGNAL_EXTERNAL_INPUT;

    if (input < field(REG(node, ETMCCR), 19, 17)) {
        ((struct etm3 *)node)->state.resources.inputs |= (uint8_t)BIT(input);
    }
}

#define UNIT_BEHAVIOUR \
    TRACE_UNIT_BEHAVIOUR, .size = sizeof(struct etm3), .init = init, .signal = signal

const struct node_type cssim_ptm_type = {
    .info = {.name = "PTM", .has_registers = true, TRACE_UNIT_INFO, KIND_SETTINGS(ptm_settings)},
    .identity = {.part = 0x95F, .device_type = 0x13, .authentication = 0x8C},
    .registers = &cssim_ptm_registers,
    UNIT_BEHAVIOUR,
};

const struct node_type cssim_etm3_type = {
    .info = {.name = "ETMv3", .has_registers = true, TRACE_UNIT_INFO, KIND_SETTINGS(etm3_settings)},
    .identity = {.part = 0x956, .device_type = 0x13, .authentication = 0x8C},
    .registers = &cssim_etm3_registers,
    UNIT_BEHAVIOUR,
};
