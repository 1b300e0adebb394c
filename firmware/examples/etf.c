/* Traces itself through interrupts into the RAM of an ETF, and reads that out. */
#include "board/tracing.h"

int main(void)
{
    struct cssim_fw_device etf = claim(CSSIM_FW_TMC_ETF, 0);

    require(cssim_fw_tmc_enable(etf, CSSIM_FW_TMC_CIRCULAR, NULL) == CSSIM_FW_OK,
            "the ETF is not ready");
    open_links(false);
    struct trace_unit unit = configure_trace_unit();

    start_trace(unit);
    run_workload(8, NULL);
    stop_trace(unit);

    stop_tmc(etf);
    empty_etf(etf);
    return 0;
}
