/*
 * The CoreSight Address Translation Unit of SoC-600 (100806), between an ETR and memory. Each of
 * its tables maps 1 MiB in pages of 4 KiB, and links to the table before and the one after.
 *
 * Left out: the interrupt. Chosen: entries are fetched ahead, so translation takes no time; a
 * disabled CATU passes addresses through.
 */
#include "sinks/catu.h"

#include "core/memory_port.h"
#include "core/platform.h"

enum {
    PAGE_BITS = 12,
    TABLE_BITS = 20,
    ADDRESS_BITS = 48,
    ENTRY_VALID = BIT(0),
    ENTRY_BEFORE = 510,
    ENTRY_AFTER = 511,
    STATUS_ADDRESS_ERROR = BIT(0),
    STATUS_AXI_ERROR = BIT(4),
    STATUS_READY = BIT(8),
};

#define PAGE_MASK ((UINT64_C(1) << PAGE_BITS) - 1)

struct catu {
    struct node node;
    uint64_t table;  /* the one that it used last */
    uint64_t region; /* the addresses that this maps, over 1 MiB */
    uint64_t translations;
};

static void control_written(struct node *node, uint32_t old);

#define SETTING(mask) .writable = (mask), .rules = RULE_WHEN_IDLE

#define CATU_REGISTERS(ROW)                                                              \
    ROW(CONTROL, 0x000, .writable = 1, .written = control_written, .fields = "ENABLE:0") \
    ROW(MODE, 0x004, SETTING(1), .fields = "TRANSLATE:0")                                \
    ROW(AXICTRL, 0x008, SETTING(0xF3), .fields = "ARPROT:1-0 ARCACHE:7-4")               \
    ROW(IRQEN, 0x00C, .writable = 1)                                                     \
    ROW(SLADDRLO, 0x020, SETTING(0xFFFFF000))                                            \
    ROW(SLADDRHI, 0x024, SETTING(0xFFFF))                                                \
    ROW(INADDRLO, 0x028, SETTING(0xFFF00000))                                            \
    ROW(INADDRHI, 0x02C, SETTING(0xFFFF))                                                \
    ROW(STATUS, 0x100, .reset = STATUS_READY, .fields = "ADDRERR:0 AXIERR:4 READY:8")    \
    ROW(DEVID, 0xFC8, .reset = ADDRESS_BITS, .fields = "AXIAW:5-0")

enum {
    CATU_REGISTERS(REGISTER_OFFSET)
};
static const struct register_table registers = REGISTER_TABLE(CATU_REGISTERS(REGISTER_INFO));

static const char *const counters[] = {"translations"};

static uint64_t read_pair(const struct node *node, unsigned low)
{
    return (uint64_t)REG(node, low + 4) << 32 | REG(node, low);
}

static void control_written(struct node *node, uint32_t old)
{
    struct catu *catu = (struct catu *)node;

    if (!REG(node, CONTROL)) {
        REG(node, STATUS) |= STATUS_READY;
    } else if (!old) {
        REG(node, STATUS) = 0;
        catu->table = read_pair(node, SLADDRLO);
        catu->region = read_pair(node, INADDRLO) >> TABLE_BITS;
    }
}

static bool note_error(struct catu *catu, uint32_t error)
{
    REG(&catu->node, STATUS) |= error;
    return false;
}

static bool follow_entry(struct catu *catu, uint64_t index, uint64_t *target)
{
    const struct cssim_memory *memory = node_memory(&catu->node);
    uint64_t entry;

    if (!memory->read || !memory->read(memory->context, catu->table + index * sizeof(entry), &entry,
                                       sizeof(entry))) {
        return note_error(catu, STATUS_AXI_ERROR);
    }
    if (!(entry & ENTRY_VALID)) {
        return note_error(catu, STATUS_ADDRESS_ERROR);
    }
    *target = entry & ~PAGE_MASK;
    return true;
}

static bool translates(const struct node *node)
{
    return REG(node, CONTROL) && REG(node, MODE);
}

/* An ETR's accesses stay inside a page. */
static bool translate(struct catu *catu, uint64_t *address)
{
    uint64_t region = *address >> TABLE_BITS;
    uint64_t page;

    if (!translates(&catu->node)) {
        return true;
    }
    if (*address < read_pair(&catu->node, INADDRLO)) {
        return note_error(catu, STATUS_ADDRESS_ERROR);
    }
    while (catu->region != region) {
        bool is_ahead = region > catu->region;
        if (!follow_entry(catu, is_ahead ? ENTRY_AFTER : ENTRY_BEFORE, &catu->table)) {
            return false;
        }
        catu->region = is_ahead ? catu->region + 1 : catu->region - 1;
    }
    if (!follow_entry(catu, field((uint32_t)*address, TABLE_BITS - 1, PAGE_BITS), &page)) {
        return false;
    }
    catu->translations++;
    *address = page | (*address & PAGE_MASK);
    return true;
}

static bool read_through(void *catu, uint64_t address, void *data, size_t size)
{
    const struct cssim_memory *memory = node_memory(catu);
    return translate(catu, &address) && memory->read &&
           memory->read(memory->context, address, data, size);
}

static bool write_through(void *catu, uint64_t address, const void *data, size_t size)
{
    const struct cssim_memory *memory = node_memory(catu);
    return translate(catu, &address) && memory->write &&
           memory->write(memory->context, address, data, size);
}

static uint64_t delay_through(void *catu)
{
    return memory_delay(node_memory(catu));
}

static uint64_t forecast_through(void *catu, uint64_t address, size_t size)
{
    return translates(catu) ? NEVER : memory_forecast(node_memory(catu), address, size);
}

struct cssim_memory cssim_catu_memory_for(const struct node *etr)
{
    for (size_t i = 0; i < etr->platform->node_count; i++) {
        struct node *node = etr->platform->nodes[i];
        if (node->type == &cssim_catu_type && node->config.etr == etr->index) {
            return (struct cssim_memory){node,
                                         read_through,
                                         write_through,
                                         NULL,
                                         node_memory(node)->delay ? delay_through : NULL,
                                         forecast_through};
        }
    }
    return *node_memory(etr);
}

static bool is_idle(const struct node *node)
{
    return !REG(node, CONTROL);
}

static uint64_t counter(const struct node *node, size_t index)
{
    (void)index;
    return ((const struct catu *)node)->translations;
}

const struct node_type cssim_catu_type = {
    .info = {.name = "CATU", .has_registers = true, KIND_COUNTERS(counters)},
    .size = sizeof(struct catu),
    .identity = {.part = 0x9EE},
    .registers = &registers,
    .is_idle = is_idle,
    .counter = counter,
};
