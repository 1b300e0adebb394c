/* Traces into every sink of `full` at once, and then tears down and reuses the ETR's memory. */
#include "board/tracing.h"

#ifndef THROUGH_CATU
#define THROUGH_CATU 0
#endif

enum {
    PAGES = 2,
    TMC_CTL = 0x020,
    TMC_MODE = 0x028,
    TMC_FFCR = 0x304,
};

static _Alignas(CSSIM_FW_PAGE_BYTES) uint8_t memory[PAGES][CSSIM_FW_PAGE_BYTES];
static _Alignas(CSSIM_FW_PAGE_BYTES) uint64_t table[CSSIM_FW_PAGE_BYTES / sizeof(uint64_t)];

static void start_etr(struct cssim_fw_device etr, struct cssim_fw_device catu)
{
    const uint64_t pages[PAGES] = {(uintptr_t)memory[1], (uintptr_t)memory[0]};
    struct cssim_fw_etr_buffer buffer = {(uintptr_t)table, sizeof(memory), pages, 15};

    if (THROUGH_CATU) {
        cssim_fw_catu_table_fill(&buffer, table);
        cssim_fw_catu_enable(catu, &buffer);
        buffer = (struct cssim_fw_etr_buffer){CSSIM_FW_CATU_INPUT, sizeof(memory), NULL, 15};
    } else {
        cssim_fw_table_fill(&buffer, (void *)table);
    }
    cssim_fw_tmc_enable(etr, CSSIM_FW_TMC_CIRCULAR, &buffer);
}

static struct cssim_fw_device find_tpiu(void)
{
    const struct cssim_fw_component *component;

    for (discover(&component); component->class_of != CSSIM_FW_TPIU;) {
        component++;
    }
    return (struct cssim_fw_device){&board_io, component->base};
}

int main(void)
{
    struct cssim_fw_device etr = claim(CSSIM_FW_TMC_ETR, 0);
    struct cssim_fw_device catu = claim(CSSIM_FW_CATU, 0);
    struct cssim_fw_device etb = claim(CSSIM_FW_TMC_ETB, 0);
    struct cssim_fw_device legacy = claim(CSSIM_FW_ETB10, 0);

    start_etr(etr, catu);
    /* With no frames. */
    WORD_AT(etb.base + TMC_MODE) = CSSIM_FW_TMC_CIRCULAR;
    WORD_AT(etb.base + TMC_FFCR) = 0;
    WORD_AT(etb.base + TMC_CTL) = 1;
    cssim_fw_etb10_enable(legacy);
    open_links(true);
    cssim_fw_tpiu_enable(find_tpiu());
    struct trace_unit unit = configure_trace_unit();

    start_trace(unit);
    run_workload(16, NULL);
    stop_trace(unit);

    stop_tmc(etr);
    stop_tmc(etb);
    stop_tmc(legacy);
    cssim_fw_tpiu_stop(find_tpiu());
    cssim_fw_tmc_disable(etr);
    cssim_fw_catu_disable(catu);
    __builtin_memset(memory, 0xA5, sizeof(memory));
    __builtin_memset(table, 0, sizeof(table));
    return 0;
}
