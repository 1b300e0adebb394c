/* Traces itself through interrupts into scattered pages of memory, by an ETR's own table. */
#include "board/tracing.h"

enum {
    PAGES = 32,
    /* Odd, so that this many pages on always leads to a new one. */
    STRIDE = 13,
    LONGEST_BURST = 15,
};

static _Alignas(CSSIM_FW_PAGE_BYTES) uint8_t memory[PAGES][CSSIM_FW_PAGE_BYTES];
static _Alignas(CSSIM_FW_PAGE_BYTES) uint32_t table[CSSIM_FW_PAGE_BYTES / sizeof(uint32_t)];

int main(void)
{
    uint64_t pages[PAGES];
    const struct cssim_fw_etr_buffer buffer = {(uintptr_t)table, sizeof(memory), pages,
                                               LONGEST_BURST};
    struct cssim_fw_device etr = claim(CSSIM_FW_TMC_ETR, 0);

    for (size_t page = 0; page < PAGES; page++) {
        pages[page] = (uintptr_t)memory[page * STRIDE % PAGES];
    }
    cssim_fw_table_fill(&buffer, table);
    require(cssim_fw_tmc_enable(etr, CSSIM_FW_TMC_CIRCULAR, &buffer) == CSSIM_FW_OK,
            "the ETR is not ready");
    open_links(true);
    struct trace_unit unit = configure_trace_unit();

    start_trace(unit);
    run_workload(16, NULL);
    stop_trace(unit);

    stop_tmc(etr);
    require(!cssim_fw_tmc_has_memory_error(etr), "the ETR cannot write its pages");
    print_size("ETR", cssim_fw_tmc_has_wrapped(etr) ? buffer.size
                                                    : cssim_fw_etr_write_offset(etr, &buffer));
    cssim_fw_tmc_disable(etr);
    return 0;
}
