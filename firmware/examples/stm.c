/* Logs through an STM into an ETF. Its interrupt has a channel of its own, so it needs no lock. */
#include "board/tracing.h"

enum {
    /* The presets' address, which no ROM table tells. */
    STIMULUS_BASE = 0x0D000000,
    MAIN_CHANNEL = 1,
    TICK_CHANNEL = 2,
};

static struct cssim_fw_stm_channel tick_log;

static void tick(unsigned number)
{
    cssim_fw_stm_send(&tick_log, &number, sizeof(number));
}

int main(void)
{
    static const char first[] = "starting";
    static const char last[] = "the workload is done";
    struct cssim_fw_device etf = claim(CSSIM_FW_TMC_ETF, 0);
    struct cssim_fw_device stm = claim(CSSIM_FW_STM, 0);
    /* A 32-bit CPU's widest store may arrive in two halves. */
    unsigned width = sizeof(uintptr_t) == 4 ? 4 : cssim_fw_stm_data_bytes(stm);
    const struct cssim_fw_stm_channel main_log = {NULL, mmio_store, STIMULUS_BASE, MAIN_CHANNEL,
                                                  width};

    tick_log = main_log;
    tick_log.number = TICK_CHANNEL;
    require(cssim_fw_tmc_enable(etf, CSSIM_FW_TMC_CIRCULAR, NULL) == CSSIM_FW_OK,
            "the ETF is not ready");
    open_links(false);
    cssim_fw_stm_enable(stm,
                        &(struct cssim_fw_stm_options){.trace_id = 0x20,
                                                       .timestamps = true,
                                                       .timestamp_hertz = board_counter_hertz(),
                                                       .sync_period = 1024});

    cssim_fw_stm_send(&main_log, first, sizeof(first) - 1);
    run_workload(8, tick);
    cssim_fw_stm_send(&main_log, last, sizeof(last) - 1);

    require(cssim_fw_stm_disable(stm) == CSSIM_FW_OK, "the STM does not stop");
    stop_tmc(etf);
    empty_etf(etf);
    return 0;
}
