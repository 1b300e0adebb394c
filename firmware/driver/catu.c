/* The CoreSight Address Translation Unit, and its tables. */
#include "driver/access.h"
#include "driver/system.h"

enum {
    CONTROL = 0x000,
    MODE = 0x004,
    AXICTRL = 0x008,
    IRQEN = 0x00C,
    SLADDRLO = 0x020,
    INADDRLO = 0x028,
    STATUS = 0x100,

    AXICTRL_NON_SECURE_CACHED = 0x72,
    STATUS_READY = 1 << 8,

    ENTRY_VALID = 1,
    PAGES_PER_TABLE = 256,
    ENTRY_BEFORE = 510,
    ENTRY_AFTER = 511,
    TABLE_ENTRIES = 512,
};

static size_t table_count(uint64_t size)
{
    return (size_t)((size / CSSIM_FW_PAGE_BYTES + PAGES_PER_TABLE - 1) / PAGES_PER_TABLE);
}

size_t cssim_fw_catu_table_bytes(uint64_t size)
{
    return table_count(size) * CSSIM_FW_PAGE_BYTES;
}

void cssim_fw_catu_table_fill(const struct cssim_fw_etr_buffer *buffer, uint64_t *tables)
{
    size_t count = table_count(buffer->size);

    for (size_t n = 0; n < count; n++, tables += TABLE_ENTRIES) {
        uint64_t address = buffer->address + (uint64_t)n * CSSIM_FW_PAGE_BYTES;
        for (size_t entry = 0; entry < PAGES_PER_TABLE; entry++) {
            size_t page = n * PAGES_PER_TABLE + entry;
            tables[entry] =
                page < buffer->size / CSSIM_FW_PAGE_BYTES ? buffer->pages[page] | ENTRY_VALID : 0;
        }
        tables[ENTRY_BEFORE] = n > 0 ? (address - CSSIM_FW_PAGE_BYTES) | ENTRY_VALID : 0;
        tables[ENTRY_AFTER] = n + 1 < count ? (address + CSSIM_FW_PAGE_BYTES) | ENTRY_VALID : 0;
    }
}

enum cssim_fw_status cssim_fw_catu_enable(struct cssim_fw_device catu,
                                          const struct cssim_fw_etr_buffer *buffer)
{
    if (await(catu, STATUS, STATUS_READY, STATUS_READY) != CSSIM_FW_OK) {
        return CSSIM_FW_TIMEOUT;
    }
    set(catu, AXICTRL, AXICTRL_NON_SECURE_CACHED);
    set_pair(catu, SLADDRLO, buffer ? buffer->address : 0);
    set_pair(catu, INADDRLO, buffer ? CSSIM_FW_CATU_INPUT : 0);
    set(catu, IRQEN, 0);
    set(catu, MODE, buffer != NULL);
    set(catu, CONTROL, 1);
    return CSSIM_FW_OK;
}

void cssim_fw_catu_disable(struct cssim_fw_device catu)
{
    set(catu, CONTROL, 0);
}
