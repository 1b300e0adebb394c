#include "board/tracing.h"

enum {
    MOST_COMPONENTS = 256,
    READ_WORDS = 256,
    ALL_INPUTS = 0xFF,
    BOTH_OUTPUTS = 3,
    HOLD_TIME = 3,
};

size_t discover(const struct cssim_fw_component **components)
{
    static struct cssim_fw_component found[MOST_COMPONENTS];
    static size_t count;

    if (count == 0) {
        count = cssim_fw_discover((struct cssim_fw_device){&board_io, board_rom_table()}, found,
                                  MOST_COMPONENTS);
        require(count <= MOST_COMPONENTS, "the ROM table has too many components");
    }
    *components = found;
    return count;
}

size_t count_of(enum cssim_fw_class class_of)
{
    const struct cssim_fw_component *components;
    size_t count = 0;

    for (size_t i = discover(&components); i-- > 0;) {
        count += components[i].class_of == class_of;
    }
    return count;
}

static struct cssim_fw_device claim_device(struct cssim_fw_device device)
{
    require(cssim_fw_claim(device) == CSSIM_FW_OK, "someone else has claimed a component");
    return device;
}

struct cssim_fw_device claim(enum cssim_fw_class class_of, size_t index)
{
    const struct cssim_fw_component *component;

    require(index < count_of(class_of), "the platform lacks a component that this example needs");
    discover(&component);
    while (component->class_of != class_of || index-- > 0) {
        component++;
    }
    return claim_device((struct cssim_fw_device){&board_io, component->base});
}

void open_links(bool passes_etfs)
{
    /* It runs from reset, and would hold up its replicator. */
    for (size_t i = 0; i < count_of(CSSIM_FW_TPIU); i++) {
        require(cssim_fw_tpiu_stop(claim(CSSIM_FW_TPIU, i)) == CSSIM_FW_OK, "a TPIU does not stop");
    }
    for (size_t i = 0; i < count_of(CSSIM_FW_REPLICATOR); i++) {
        cssim_fw_replicator_set(claim(CSSIM_FW_REPLICATOR, i), BOTH_OUTPUTS);
    }
    for (size_t i = 0; passes_etfs && i < count_of(CSSIM_FW_TMC_ETF); i++) {
        require(cssim_fw_tmc_enable(claim(CSSIM_FW_TMC_ETF, i), CSSIM_FW_TMC_HARDWARE_FIFO, NULL) ==
                    CSSIM_FW_OK,
                "an ETF is not ready");
    }
    for (size_t i = 0; i < count_of(CSSIM_FW_FUNNEL); i++) {
        cssim_fw_funnel_set(claim(CSSIM_FW_FUNNEL, i), ALL_INPUTS, HOLD_TIME, 0);
    }
}

static struct trace_unit claim_trace_unit(void)
{
    if (count_of(CSSIM_FW_ETM3) > 0) {
        return (struct trace_unit){&cssim_fw_etm3, claim(CSSIM_FW_ETM3, 0)};
    }
    /* An ETE has only system registers, so no ROM table lists it. */
    return (struct trace_unit){&cssim_fw_etm4, count_of(CSSIM_FW_ETM4) > 0
                                                   ? claim(CSSIM_FW_ETM4, 0)
                                                   : claim_device((struct cssim_fw_device){
                                                         &board_io, .has_system_registers = true})};
}

struct trace_unit configure_trace_unit(void)
{
    static const struct cssim_fw_trace_options options = {
        .trace_id = 0x10, .sync_period = 10, .stall = true};
    struct trace_unit unit = claim_trace_unit();

    require(unit.driver->configure(unit.device, &options) == CSSIM_FW_OK,
            "the trace unit does not take its options");
    return unit;
}

void start_trace(struct trace_unit unit)
{
    require(unit.driver->enable(unit.device, true) == CSSIM_FW_OK, "the trace unit does not start");
}

void stop_trace(struct trace_unit unit)
{
    bool started;

    require(unit.driver->disable(unit.device, &started) == CSSIM_FW_OK,
            "the trace unit does not stop");
}

void stop_tmc(struct cssim_fw_device tmc)
{
    cssim_fw_tmc_begin_flush(tmc, true);
    for (uint32_t polls = 0; !cssim_fw_tmc_has_flushed(tmc); polls++) {
        require(polls < board_io.poll_limit, "the sink does not stop");
    }
}

void empty_etf(struct cssim_fw_device etf)
{
    uint32_t words[READ_WORDS];
    size_t total = 0;

    for (size_t count; (count = cssim_fw_tmc_read(etf, words, READ_WORDS)) > 0;) {
        total += count;
    }
    cssim_fw_tmc_disable(etf);
    print_size("ETF", total * sizeof(*words));
}

void print_size(const char *sink, uint64_t bytes)
{
    print("the ");
    print(sink);
    print(" took ");
    print_decimal((uint32_t)bytes);
    print(" bytes\n");
}
