/*
 * The Cross Trigger Interface of SoC-400 (DDI 0480). A channel is the OR of the inputs that are
 * mapped to it and of the application's bits; the gate limits only what crosses the matrix.
 *
 * Chosen: a trigger takes one cycle from any input to any output. A node sees the rising edges of
 * an output, and acknowledges them. An output that leads to no node stays high until CTIINTACK.
 */
#include "core/triggers.h"

enum setting {
    TRIGGERS,
    CHANNELS,
    MATRIX,
};

static const struct cssim_setting settings[] = {
    [TRIGGERS] = {"triggers", CSSIM_UNIT_NUMBER, 8, 1, CSSIM_MAX_TRIGGERS,
                  .meaning = "trigger inputs, and as many outputs", .source = "SoC-400"},
    [CHANNELS] = {"channels", CSSIM_UNIT_NUMBER, 4, 1, 15, .meaning = "channels of the matrix",
                  .source = "SoC-400"},
    [MATRIX] = {"cti-ctm-id", CSSIM_UNIT_NUMBER, 0, 0, CTI_MATRICES - 1,
                .meaning = "the matrix that it is on", .source = "Linux's default"},
};

static const char *const counters[] = {"outputs_raised"};

struct cti {
    struct node node;
    uint32_t application_pulses;
    struct activity channels; /* that it drives itself */
    uint32_t matrix_levels;
    uint32_t output_levels;
    uint32_t unacknowledged;
    uint64_t outputs_raised;
};

static void mapping_written(struct node *node, uint32_t old);
static void acknowledge_written(struct node *node, uint32_t old);
static void set_written(struct node *node, uint32_t old);
static void clear_written(struct node *node, uint32_t old);
static void pulse_written(struct node *node, uint32_t old);
static uint32_t read_inputs(struct node *node);
static uint32_t read_outputs(struct node *node);
static uint32_t read_channels_in(struct node *node);
static uint32_t read_channels_out(struct node *node);

#define COMMAND(hook) .writable = ALL_BITS, .rules = RULE_WRITE_ONLY, .written = (hook)
#define MAPPING .writable = ALL_BITS, .written = mapping_written

#define CTI_REGISTERS(ROW)                                                                 \
    ROW(CTICONTROL, 0x000, .writable = 1, .written = mapping_written, .fields = "GLBEN:0") \
    ROW(CTIINTACK, 0x010, COMMAND(acknowledge_written))                                    \
    ROW(CTIAPPSET, 0x014, .writable = ALL_BITS, .written = set_written)                    \
    ROW(CTIAPPCLEAR, 0x018, COMMAND(clear_written))                                        \
    ROW(CTIAPPPULSE, 0x01C, COMMAND(pulse_written))                                        \
    ROW(CTIINEN, 0x020, .repeat = CSSIM_MAX_TRIGGERS - 1, MAPPING)                         \
    ROW(CTIOUTEN, 0x0A0, .repeat = CSSIM_MAX_TRIGGERS - 1, MAPPING)                        \
    ROW(CTITRIGINSTATUS, 0x130, .read = read_inputs)                                       \
    ROW(CTITRIGOUTSTATUS, 0x134, .read = read_outputs)                                     \
    ROW(CTICHINSTATUS, 0x138, .read = read_channels_in)                                    \
    ROW(CTICHOUTSTATUS, 0x13C, .read = read_channels_out)                                  \
    ROW(CTIGATE, 0x140, MAPPING)                                                           \
    ROW(ASICCTL, 0x144, .writable = 0xFF)                                                  \
    ROW(DEVID, 0xFC8, .read = read_device_id, .fields = "EXTMUXNUM:4-0 NUMTRIG:15-8 NUMCH:19-16")

static uint32_t read_device_id(struct node *node)
{
    return (uint32_t)(node->config.settings[CHANNELS] << 16 | node->config.settings[TRIGGERS] << 8);
}

enum {
    CTI_REGISTERS(REGISTER_OFFSET)
};
static const struct register_table registers = REGISTER_TABLE(CTI_REGISTERS(REGISTER_INFO));

static uint32_t all_channels(const struct node *node)
{
    return BIT(node->config.settings[CHANNELS]) - 1;
}

/* Clears the bits of channels and triggers that it lacks. */
static void mapping_written(struct node *node, uint32_t old)
{
    (void)old;
    for (unsigned n = 0; n < CSSIM_MAX_TRIGGERS; n++) {
        uint32_t channels = n < node->config.settings[TRIGGERS] ? all_channels(node) : 0;
        REG(node, CTIINEN + 4 * n) &= channels;
        REG(node, CTIOUTEN + 4 * n) &= channels;
    }
    REG(node, CTIGATE) &= all_channels(node);
    cssim_triggers_reroute(node->platform);
}

static void acknowledge_written(struct node *node, uint32_t old)
{
    (void)old;
    ((struct cti *)node)->unacknowledged &= ~REG(node, CTIINTACK);
}

static void set_written(struct node *node, uint32_t old)
{
    REG(node, CTIAPPSET) = (REG(node, CTIAPPSET) | old) & all_channels(node);
    cssim_triggers_reroute(node->platform);
}

static void clear_written(struct node *node, uint32_t old)
{
    (void)old;
    REG(node, CTIAPPSET) &= ~REG(node, CTIAPPCLEAR);
    cssim_triggers_reroute(node->platform);
}

static void pulse_written(struct node *node, uint32_t old)
{
    (void)old;
    ((struct cti *)node)->application_pulses |= REG(node, CTIAPPPULSE) & all_channels(node);
    cssim_triggers_reroute(node->platform);
}

/* The node that an input comes from, or NULL. */
static struct node *origin_of(const struct node *node, unsigned input)
{
    const struct cssim_trigger_wire *wire = &node->config.trigger_inputs[input];
    return wire->is_connected ? node->platform->nodes[wire->node] : NULL;
}

static struct activity input_activity(const struct node *node)
{
    struct activity inputs = {0};

    for (unsigned n = 0; n < node->config.settings[TRIGGERS]; n++) {
        const struct node *origin = origin_of(node, n);
        unsigned output = node->config.trigger_inputs[n].signal;
        if (origin) {
            inputs.levels |= (origin->trigger_levels >> output & 1) << n;
            inputs.pulses |= (origin->trigger_pulses >> output & 1) << n;
        }
    }
    return inputs;
}

static uint32_t read_inputs(struct node *node)
{
    return input_activity(node).levels;
}

static uint32_t read_outputs(struct node *node)
{
    const struct cti *cti = (struct cti *)node;
    return cti->output_levels | cti->unacknowledged;
}

static uint32_t read_channels_in(struct node *node)
{
    return ((struct cti *)node)->matrix_levels;
}

static uint32_t read_channels_out(struct node *node)
{
    return ((struct cti *)node)->channels.levels & REG(node, CTIGATE);
}

void cssim_cti_route(const struct node *node)
{
    for (unsigned n = 0; REG(node, CTICONTROL) && n < node->config.settings[TRIGGERS]; n++) {
        if (REG(node, CTIINEN + 4 * n) && origin_of(node, n)) {
            origin_of(node, n)->routed_triggers |= BIT(node->config.trigger_inputs[n].signal);
        }
    }
}

void cssim_cti_gather(struct node *node, struct activity *matrices)
{
    struct cti *cti = (struct cti *)node;
    struct activity *matrix = &matrices[node->config.settings[MATRIX]];

    cti->channels = (struct activity){0};
    if (REG(node, CTICONTROL)) {
        struct activity inputs = input_activity(node);
        cti->channels = (struct activity){REG(node, CTIAPPSET), cti->application_pulses};
        for (unsigned n = 0; n < node->config.settings[TRIGGERS]; n++) {
            cti->channels.levels |= inputs.levels & BIT(n) ? REG(node, CTIINEN + 4 * n) : 0;
            cti->channels.pulses |= inputs.pulses & BIT(n) ? REG(node, CTIINEN + 4 * n) : 0;
        }
    }
    cti->application_pulses = 0;
    matrix->levels |= cti->channels.levels & REG(node, CTIGATE);
    matrix->pulses |= cti->channels.pulses & REG(node, CTIGATE);
}

static void raise_output(struct cti *cti, unsigned output)
{
    const struct cssim_trigger_wire *wire = &cti->node.config.trigger_outputs[output];

    cti->outputs_raised++;
    cssim_trigger_pulse(&cti->node, output);
    if (wire->is_connected) {
        cssim_platform_signal(cti->node.platform, wire->node, (enum cssim_signal)wire->signal);
    } else {
        cti->unacknowledged |= BIT(output);
    }
}

void cssim_cti_scatter(struct node *node, const struct activity *matrices)
{
    struct cti *cti = (struct cti *)node;
    const struct activity *matrix = &matrices[node->config.settings[MATRIX]];
    uint32_t gate = REG(node, CTICONTROL) ? REG(node, CTIGATE) : 0;
    uint32_t levels = cti->channels.levels | (matrix->levels & gate);
    uint32_t active = levels | cti->channels.pulses | (matrix->pulses & gate);
    uint32_t were_high = cti->output_levels;

    cti->matrix_levels = matrix->levels;
    cti->output_levels = 0;
    for (unsigned n = 0; active && n < node->config.settings[TRIGGERS]; n++) {
        cti->output_levels |= REG(node, CTIOUTEN + 4 * n) & levels ? BIT(n) : 0;
        if ((REG(node, CTIOUTEN + 4 * n) & active) && !(were_high & BIT(n))) {
            raise_output(cti, n);
        }
    }
}

static void init(struct node *node)
{
    REG(node, CTIGATE) = all_channels(node);
}

static uint64_t counter(const struct node *node, size_t index)
{
    (void)index;
    return ((const struct cti *)node)->outputs_raised;
}

const struct node_type cssim_cti_type = {
    .info = {.name = "CTI",
             .has_registers = true,
             KIND_SETTINGS(settings),
             KIND_COUNTERS(counters)},
    .size = sizeof(struct cti),
    .identity = {.part = 0x906, .device_type = 0x14},
    .registers = &registers,
    .init = init,
    .tick = cssim_node_rest,
    .drive = cssim_node_sleep,
    .counter = counter,
};
