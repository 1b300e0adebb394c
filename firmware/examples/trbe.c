/* Traces itself through interrupts with an ETE, into the small circular buffer of its TRBE. */
#include "board/tracing.h"

enum {
    ID_TRACE_BUFFER_SHIFT = 44
};

static _Alignas(CSSIM_FW_PAGE_BYTES) uint8_t buffer[2 * CSSIM_FW_PAGE_BYTES];

static bool has_trbe(void)
{
    uint64_t features;

    __asm__("mrs %0, id_aa64dfr0_el1" : "=r"(features));
    return features >> ID_TRACE_BUFFER_SHIFT & 0xF;
}

int main(void)
{
    const struct cssim_fw_device trbe = {&board_io, .has_system_registers = true};

    require(has_trbe(), "this CPU has no TRBE; use -p ete");
    require(cssim_fw_trbe_enable(trbe, (uintptr_t)buffer, sizeof(buffer)) == CSSIM_FW_OK,
            "a higher level owns the TRBE");
    struct trace_unit unit = configure_trace_unit();

    start_trace(unit);
    run_workload(16, NULL);
    stop_trace(unit);

    cssim_fw_trbe_flush(trbe);
    cssim_fw_trbe_disable(trbe);
    require(!cssim_fw_trbe_has_failed(trbe), "the TRBE cannot write its buffer");
    print_size("TRBE",
               cssim_fw_trbe_has_wrapped(trbe) ? sizeof(buffer) : cssim_fw_trbe_write_offset(trbe));
    return 0;
}
