/* The Trace Memory Controller, and the ETR's scatter-gather table. */
#include "driver/access.h"
#include "driver/system.h"

#define NO_DATA 0xFFFFFFFFU

enum {
    RSZ = 0x004,
    STS = 0x00C,
    RRD = 0x010,
    RWP = 0x018,
    TRG = 0x01C,
    CTL = 0x020,
    MODE = 0x028,
    BUFWM = 0x034,
    RWPHI = 0x03C,
    AXICTL = 0x110,
    DBALO = 0x118,
    FFCR = 0x304,

    STS_FULL = 1 << 0,
    STS_READY = 1 << 2,
    STS_MEMORY_ERROR = 1 << 5,
    AXICTL_NON_SECURE_CACHED = 0x3E,
    AXICTL_SCATTER_GATHER = 1 << 7,
    FFCR_FORMAT = 1 << 0,
    FFCR_FLUSH = 1 << 6,
    FFCR_STOP_ON_FLUSH = 1 << 12,

    ENTRY_LAST_PAGE = 1,
    ENTRY_PAGE = 2,
    ENTRY_LINK = 3,
    /* The last entry of a table page links to the next one. */
    PAGES_PER_TABLE_PAGE = CSSIM_FW_PAGE_BYTES / 4 - 1,
};

size_t cssim_fw_table_bytes(uint64_t size)
{
    uint64_t pages = size / CSSIM_FW_PAGE_BYTES;
    return (size_t)((pages + PAGES_PER_TABLE_PAGE - 1) / PAGES_PER_TABLE_PAGE) *
           CSSIM_FW_PAGE_BYTES;
}

static uint32_t table_entry(uint64_t address, uint32_t type)
{
    return (uint32_t)(address / CSSIM_FW_PAGE_BYTES) << 4 | type;
}

void cssim_fw_table_fill(const struct cssim_fw_etr_buffer *buffer, uint32_t *table)
{
    uint64_t pages = buffer->size / CSSIM_FW_PAGE_BYTES;
    uint64_t entry = 0;

    for (uint64_t page = 0; page < pages; page++) {
        if (page > 0 && page % PAGES_PER_TABLE_PAGE == 0) {
            table[entry] = table_entry(buffer->address + 4 * (entry + 1), ENTRY_LINK);
            entry++;
        }
        table[entry++] =
            table_entry(buffer->pages[page], page + 1 == pages ? ENTRY_LAST_PAGE : ENTRY_PAGE);
    }
}

enum cssim_fw_status cssim_fw_tmc_enable(struct cssim_fw_device tmc, enum cssim_fw_tmc_mode mode,
                                         const struct cssim_fw_etr_buffer *buffer)
{
    if (await(tmc, STS, STS_READY, STS_READY) != CSSIM_FW_OK) {
        return CSSIM_FW_TIMEOUT;
    }
    if (buffer) {
        set(tmc, RSZ, (uint32_t)(buffer->size / 4));
        set(tmc, AXICTL,
            AXICTL_NON_SECURE_CACHED | buffer->max_burst << 8 |
                (buffer->pages ? AXICTL_SCATTER_GATHER : 0));
        set_pair(tmc, DBALO, buffer->address);
    }
    set(tmc, MODE, mode);
    set(tmc, FFCR, FFCR_FORMAT);
    set(tmc, TRG, 0);
    set(tmc, BUFWM, 0);
    set(tmc, CTL, 1);
    return CSSIM_FW_OK;
}

void cssim_fw_tmc_begin_flush(struct cssim_fw_device tmc, bool then_stop)
{
    uint32_t control = get(tmc, FFCR);

    if (then_stop) {
        control |= FFCR_STOP_ON_FLUSH;
        set(tmc, FFCR, control);
    }
    set(tmc, FFCR, control | FFCR_FLUSH);
}

bool cssim_fw_tmc_has_flushed(struct cssim_fw_device tmc)
{
    uint32_t control = get(tmc, FFCR);

    return !(control & FFCR_FLUSH) &&
           (!(control & FFCR_STOP_ON_FLUSH) || cssim_fw_has_stopped(tmc));
}

void cssim_fw_tmc_disable(struct cssim_fw_device tmc)
{
    set(tmc, CTL, 0);
}

bool cssim_fw_tmc_has_wrapped(struct cssim_fw_device tmc)
{
    return get(tmc, STS) & STS_FULL;
}

bool cssim_fw_tmc_has_memory_error(struct cssim_fw_device tmc)
{
    return get(tmc, STS) & STS_MEMORY_ERROR;
}

size_t cssim_fw_tmc_read(struct cssim_fw_device tmc, uint32_t *words, size_t room)
{
    size_t count = 0;

    /* No frame holds a word of all ones, since that would be the reserved ID 0x7F. */
    while (count < room && (words[count] = get(tmc, RRD)) != NO_DATA) {
        count++;
    }
    return count;
}

static uint64_t read_write_pointer(struct cssim_fw_device etr)
{
    uint32_t high = get(etr, RWPHI);

    /* It may move between the two halves. */
    for (;;) {
        uint32_t low = get(etr, RWP);
        uint32_t high_again = get(etr, RWPHI);
        if (high_again == high) {
            return (uint64_t)high << 32 | low;
        }
        high = high_again;
    }
}

uint64_t cssim_fw_etr_write_offset(struct cssim_fw_device etr,
                                   const struct cssim_fw_etr_buffer *buffer)
{
    uint64_t pointer = read_write_pointer(etr);

    if (!buffer->pages) {
        return pointer - buffer->address < buffer->size ? pointer - buffer->address : buffer->size;
    }
    for (uint64_t page = 0; page < buffer->size / CSSIM_FW_PAGE_BYTES; page++) {
        if (pointer - buffer->pages[page] < CSSIM_FW_PAGE_BYTES) {
            return page * CSSIM_FW_PAGE_BYTES + pointer - buffer->pages[page];
        }
    }
    return buffer->size;
}
