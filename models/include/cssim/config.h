/* What a platform is built from: nodes, their settings, and the trace links between them. */
#ifndef CSSIM_CONFIG_H
#define CSSIM_CONFIG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum cssim_kind {
    CSSIM_KIND_BUS, /* holds the settings of the trace and register buses; one to a platform */
    CSSIM_KIND_CPU,
    CSSIM_KIND_TIMESTAMP_GENERATOR,
    CSSIM_KIND_ETM4,
    CSSIM_KIND_FUNNEL,
    CSSIM_KIND_STATIC_FUNNEL,
    CSSIM_KIND_REPLICATOR,
    CSSIM_KIND_STATIC_REPLICATOR,
    CSSIM_KIND_ETB,
    CSSIM_KIND_ETF,
    CSSIM_KIND_ETR,
    CSSIM_KIND_ETE,
    CSSIM_KIND_TRBE, /* lies between an ETE and its link, and passes trace on while disabled */
    CSSIM_KIND_PTM,
    CSSIM_KIND_ETM3,
    /* The user's own, with every port; a static one has no registers. See component.h. */
    CSSIM_KIND_CUSTOM,
    CSSIM_KIND_STATIC_CUSTOM,
    CSSIM_KIND_STM,
    CSSIM_KIND_CTI,
    CSSIM_KIND_CATU,
    CSSIM_KIND_ETB10, /* the ETB from before the TMC */
    CSSIM_KIND_TPIU,
    CSSIM_KIND_ROM_TABLE,
    /* These two stand in for a vendor's blocks. */
    CSSIM_KIND_PASS_THROUGH,
    CSSIM_KIND_IDLE_SOURCE,
    CSSIM_KIND_COUNT,
};

enum cssim_unit {
    CSSIM_UNIT_NUMBER,
    CSSIM_UNIT_BYTES,
    CSSIM_UNIT_HERTZ,
    CSSIM_UNIT_THOUSANDTHS,
    CSSIM_UNIT_SWITCH,
    CSSIM_UNIT_CHOICE,
};

struct cssim_setting {
    const char *name;
    enum cssim_unit unit;
    uint64_t initial;
    uint64_t minimum;
    uint64_t maximum;
    bool power_of_two;
    const char *meaning;
    /* Where the initial value comes from; NULL if it is assumed. */
    const char *source;
    const char *const *choices; /* the name of each value, from 0 to the maximum */
};

struct cssim_kind_info {
    const char *name;
    unsigned inputs;
    unsigned outputs;
    bool has_registers; /* in the memory map */
    bool has_system_registers;
    bool belongs_to_cpu;
    const struct cssim_setting *settings;
    size_t setting_count;
    const char *const *counters;
    size_t counter_count;
};

enum {
    CSSIM_MAX_NODES = 1024,
    CSSIM_MAX_PORTS = 8,
    CSSIM_MAX_SETTINGS = 16,
    CSSIM_NAME_BYTES = 32,
    CSSIM_REGISTER_BYTES = 4096,
    CSSIM_MAX_TRIGGERS = 32,
    CSSIM_MAX_ROM_ENTRIES = 960,
};

/* The far end of one of a CTI's triggers. */
struct cssim_trigger_wire {
    bool is_connected;
    uint8_t signal; /* that node's output (cssim/triggers.h), or its enum cssim_signal */
    uint16_t node;
};

struct cssim_node_config {
    enum cssim_kind kind;
    char name[CSSIM_NAME_BYTES];
    uint64_t base; /* of its registers */
    size_t cpu;    /* for a trace unit or a TRBE: the index of its CPU's node */
    uint64_t settings[CSSIM_MAX_SETTINGS];

    size_t rom_table;       /* the index of the one that lists it; 0 for the first ROM table */
    uint64_t stimulus_base; /* for an STM: the address of its channels */
    size_t etr;             /* for a CATU: the index of the ETR that it serves */
    /* For a CTI. One that is near a CPU has that `cpu`, which matters only to a device tree. */
    bool is_near_cpu;
    struct cssim_trigger_wire trigger_inputs[CSSIM_MAX_TRIGGERS];
    struct cssim_trigger_wire trigger_outputs[CSSIM_MAX_TRIGGERS];
};

struct cssim_link_config {
    size_t from;
    unsigned from_port;
    size_t to;
    unsigned to_port;
};

const struct cssim_kind_info *cssim_kind_describe(enum cssim_kind kind);

/* A node with every setting at its initial value. */
struct cssim_node_config cssim_node_config_make(enum cssim_kind kind, const char *name,
                                                uint64_t base);

/* The index of a setting, or -1 if this kind has none of that name. */
int cssim_setting_find(enum cssim_kind kind, const char *name);

struct cssim_register_name {
    const char *name;
    int index; /* in an array of registers, or -1 */
    bool is_upper_half;
    /* Its fields, as "NAME:bit NAME:high-low ...", or NULL if it is one number. */
    const char *fields;
};

/* Names the register at an offset. False if the offset is reserved. */
bool cssim_register_describe(enum cssim_kind kind, unsigned offset,
                             struct cssim_register_name *name);

bool cssim_setting_allows(const struct cssim_setting *setting, uint64_t value);

/* The value of a setting, or 0 if the node has none of that name. */
uint64_t cssim_node_config_get(const struct cssim_node_config *node, const char *name);

#endif
