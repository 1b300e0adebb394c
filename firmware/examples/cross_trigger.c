/*
 * Keeps the trace that leads up to a fault. When the CPU reaches `fault`, its ETMv4 tells its CTI,
 * the matrix tells the ETF's CTI, and the ETF stops while the program runs on. Without a CTI at the
 * CPU, `fault` pulses the channel itself.
 */
#include "board/tracing.h"

enum {
    /* The presets' wiring, which no ROM table tells. */
    SYSTEM_CTI = 0,
    FIRST_CPU_CTI = 1,
    FROM_TRACE_UNIT = 4,
    TO_ETF_TRIGGER = 6,

    CHANNEL = 1 << 2,
    FAULTY_TICK = 4,

    TRCEVENTCTL0R = 0x020,
    TRCRSCTLR2 = 0x208,
    TRCACVR0 = 0x400,
    TRCACATR0 = 0x480,
    SELECT_COMPARATOR_0 = 0x40001,
    EVENT_SELECTOR_2 = 2,
};

static struct cssim_fw_device system_cti;
static bool is_watched;

__attribute__((noinline)) static void fault(void)
{
    if (!is_watched) {
        cssim_fw_cti_pulse(system_cti, CHANNEL);
    }
}

static void tick(unsigned number)
{
    if (number == FAULTY_TICK) {
        fault();
    }
}

static void watch_for_fault(struct cssim_fw_device etm)
{
    struct cssim_fw_device cti = claim(CSSIM_FW_CTI, FIRST_CPU_CTI);

    WORD_AT(etm.base + TRCACVR0) = (uint32_t)(uintptr_t)fault;
    WORD_AT(etm.base + TRCACVR0 + 4) = 0;
    WORD_AT(etm.base + TRCACATR0) = 0;
    WORD_AT(etm.base + TRCRSCTLR2) = SELECT_COMPARATOR_0;
    WORD_AT(etm.base + TRCEVENTCTL0R) = EVENT_SELECTOR_2;
    cssim_fw_cti_map_input(cti, FROM_TRACE_UNIT, CHANNEL);
    cssim_fw_cti_enable(cti, CHANNEL);
}

int main(void)
{
    struct cssim_fw_device etf = claim(CSSIM_FW_TMC_ETF, 0);

    require(cssim_fw_tmc_enable(etf, CSSIM_FW_TMC_CIRCULAR, NULL) == CSSIM_FW_OK,
            "the ETF is not ready");
    cssim_fw_stop_on_trigger(etf);
    system_cti = claim(CSSIM_FW_CTI, SYSTEM_CTI);
    cssim_fw_cti_map_output(system_cti, TO_ETF_TRIGGER, CHANNEL);
    cssim_fw_cti_enable(system_cti, CHANNEL);
    open_links(false);
    struct trace_unit unit = configure_trace_unit();
    is_watched = count_of(CSSIM_FW_ETM4) > 0 && count_of(CSSIM_FW_CTI) > FIRST_CPU_CTI;
    if (is_watched) {
        watch_for_fault(unit.device);
    }

    start_trace(unit);
    run_workload(2 * FAULTY_TICK, tick);
    stop_trace(unit);

    require(cssim_fw_has_stopped(etf), "the trigger did not stop the ETF");
    print(is_watched ? "the trace unit's trigger stopped the ETF\n" : "a pulse stopped the ETF\n");
    empty_etf(etf);
    return 0;
}
