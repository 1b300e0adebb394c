/* The ETMv4 and the ETE as kinds of node. */
#include "sources/etm4_registers.h"

#define NUMBER(place, name, initial, least, most, text) \
    [place] = {name, CSSIM_UNIT_NUMBER, initial, least, most, .meaning = (text)}
#define SWITCH(place, name, initial, text) \
    [place] = {name, CSSIM_UNIT_SWITCH, initial, 0, 1, .meaning = (text)}
#define CORE(names)                                                           \
    [ETM4_CORE] = {"core", CSSIM_UNIT_CHOICE, .maximum = COUNT_OF(names) - 1, \
                   .meaning = "whose ID registers it has", .choices = (names)}
#define COMMON_SETTINGS(cores)                                                                   \
    UNIT_FIFO_SETTING, CORE(cores),                                                              \
        NUMBER(ETM4_TIMESTAMP_INTERVAL, "timestamp-interval", 1024, 1, 1 << 24,                  \
               "fewest CPU cycles between periodic timestamps"),                                 \
        NUMBER(ETM4_RETURN_STACK_DEPTH, "return-stack-depth", 4, 1, RETURN_STACK_ROOM,           \
               "calls that the return stack remembers"),                                         \
        SWITCH(ETM4_Q_ELEMENTS, "q-elements", 0, "offer Q elements, even if the core has none"), \
        NUMBER(ETM4_SPECULATION_DEPTH, "speculation-depth", 0, 0, 255,                           \
               "most branches that are traced before they are sure"),                            \
        NUMBER(ETM4_SPECULATION_SEED, "speculation-seed", 1, 0, UINT32_MAX,                      \
               "seed of the branch predictor"),                                                  \
        SWITCH(ETM4_COMMITS_IN_COUNTS, "commits-in-counts", 0,                                   \
               "cycle counts carry commits, whatever the core")

static const struct cssim_setting etm4_settings[] = {
    COMMON_SETTINGS(cssim_etm4_core_names),
    SWITCH(ETM4_POWER_UP_REQUEST, "power-up-request", 1,
           "TRCPDCR keeps it powered when its CPU is not"),
    SWITCH(ETM4_OS_LOCK_FAULTS, "os-lock-faults", 0,
           "bus errors under the OS lock, and no software lock"),
};

static const struct cssim_setting ete_settings[] = {
    COMMON_SETTINGS(cssim_ete_core_names),
    SWITCH(ETE_SOURCE_ADDRESSES, "source-addresses", 0,
           "a taken branch's address replaces the atoms before it"),
    SWITCH(ETE_TIMESTAMP_MARKERS, "timestamp-markers", 0,
           "a marker before each timestamp, whatever the core"),
};

static void init(struct node *node)
{
    struct etm4 *etm = (struct etm4 *)node;

    cssim_unit_init(&etm->unit, &cssim_etm4_protocol);
    cssim_etm4_identify(etm);
    cssim_etm4_seed_predictor(etm);
    cssim_atom_tables_build(&etm->atom_tables);
    cssim_packer_init(&etm->state.packer, &etm->atom_tables, etm4_is_ete(etm), REG(node, TRCIDR0),
                      REG(node, TRCIDR2));
}

#define UNIT_BEHAVIOUR                                                                            \
    TRACE_UNIT_BEHAVIOUR, .size = sizeof(struct etm4), .init = init, .access = cssim_etm4_access, \
                          .signal = cssim_unit_signal

const struct node_type cssim_etm4_type = {
    .info = {.name = "ETMv4", .has_registers = true, TRACE_UNIT_INFO, KIND_SETTINGS(etm4_settings)},
    .identity = {.part = 0xD0C,
                 .device_type = 0x13,
                 .architecture = 0x47724A13,
                 .authentication = 0x8C},
    .registers = &cssim_etm4_registers,
    UNIT_BEHAVIOUR,
};

const struct node_type cssim_ete_type = {
    .info = {.name = "ETE",
             .has_system_registers = true,
             TRACE_UNIT_INFO,
             KIND_SETTINGS(ete_settings)},
    .identity = {.architecture = 0x47705A13, .authentication = 0x8C},
    .registers = &cssim_ete_registers,
    UNIT_BEHAVIOUR,
};
