/* The legacy ETB and the TPIU, and the formatter controls that they have in common with the TMC. */
#include "driver/access.h"
#include "driver/system.h"

enum {
    ETB_RDP = 0x004,
    ETB_RRD = 0x010,
    ETB_RRP = 0x014,
    ETB_RWP = 0x018,
    ETB_TRG = 0x01C,
    ETB_CTL = 0x020,
    TPIU_SSPSR = 0x000,
    TPIU_CSPSR = 0x004,
    FFSR = 0x300,
    FFCR = 0x304,

    FFSR_STOPPED = 1 << 1,
    FFCR_FORMAT = 1 << 0,
    FFCR_CONTINUOUS = 1 << 1,
    FFCR_FLUSH_ON_TRIGGER = 1 << 5,
    FFCR_MARK_TRIGGER = 1 << 8,
    FFCR_STOP_ON_FLUSH = 1 << 12,
};

void cssim_fw_stop_on_trigger(struct cssim_fw_device sink)
{
    set(sink, FFCR,
        FFCR_FORMAT | FFCR_CONTINUOUS | FFCR_MARK_TRIGGER | FFCR_FLUSH_ON_TRIGGER |
            FFCR_STOP_ON_FLUSH);
}

bool cssim_fw_has_stopped(struct cssim_fw_device sink)
{
    return get(sink, FFSR) & FFSR_STOPPED;
}

void cssim_fw_etb10_enable(struct cssim_fw_device etb)
{
    set(etb, ETB_RWP, 0);
    set(etb, ETB_TRG, 0);
    set(etb, FFCR, FFCR_FORMAT);
    set(etb, ETB_CTL, 1);
}

uint32_t cssim_fw_etb10_words_held(struct cssim_fw_device etb)
{
    return get(etb, cssim_fw_tmc_has_wrapped(etb) ? ETB_RDP : ETB_RWP);
}

void cssim_fw_etb10_rewind(struct cssim_fw_device etb)
{
    set(etb, ETB_RRP, cssim_fw_tmc_has_wrapped(etb) ? get(etb, ETB_RWP) : 0);
}

void cssim_fw_etb10_read(struct cssim_fw_device etb, uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        words[i] = get(etb, ETB_RRD);
    }
}

void cssim_fw_tpiu_enable(struct cssim_fw_device tpiu)
{
    uint32_t widths = get(tpiu, TPIU_SSPSR);

    while (widths & (widths - 1)) {
        widths &= widths - 1;
    }
    set(tpiu, TPIU_CSPSR, widths);
    set(tpiu, FFCR, FFCR_CONTINUOUS);
}

enum cssim_fw_status cssim_fw_tpiu_stop(struct cssim_fw_device tpiu)
{
    cssim_fw_tmc_begin_flush(tpiu, true);
    return await(tpiu, FFSR, FFSR_STOPPED, FFSR_STOPPED);
}
