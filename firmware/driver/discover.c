/* Walks ROM tables, and tells components apart by their ID registers. */
#include "driver/access.h"
#include "driver/system.h"

enum {
    ENTRIES_END = 0xF00,
    DEVARCH = 0xFBC,
    DEVID = 0xFC8,
    DEVTYPE = 0xFCC,
    PIDR0 = 0xFE0,
    PIDR1 = 0xFE4,
    CIDR1 = 0xFF4,

    ENTRY_PRESENT = 1 << 0,
    CLASS_ROM_TABLE = 0x1,
    ARCHITECTURE_ETM4 = 0x4A13,
    PART_TMC = 0x961,
    DEEPEST_NESTING = 8,
};

static enum cssim_fw_class classify(struct cssim_fw_device device, uint16_t part)
{
    static const enum cssim_fw_class tmcs[] = {CSSIM_FW_TMC_ETB, CSSIM_FW_TMC_ETR, CSSIM_FW_TMC_ETF,
                                               CSSIM_FW_UNKNOWN};
    static const struct {
        uint16_t part; /* or else */
        uint8_t device_type;
        enum cssim_fw_class class_of;
    } known[] = {
        {0x101, 0, CSSIM_FW_TIMESTAMP_GENERATOR},
        {0x9EE, 0, CSSIM_FW_CATU},
        {0x907, 0, CSSIM_FW_ETB10},
        {0, 0x11, CSSIM_FW_TPIU},
        {0, 0x12, CSSIM_FW_FUNNEL},
        {0, 0x13, CSSIM_FW_ETM3},
        {0, 0x14, CSSIM_FW_CTI},
        {0, 0x22, CSSIM_FW_REPLICATOR},
        {0, 0x63, CSSIM_FW_STM},
    };
    uint32_t device_type = get(device, DEVTYPE);

    if (get(device, CIDR1) >> 4 == CLASS_ROM_TABLE) {
        return CSSIM_FW_ROM_TABLE;
    }
    if (part == PART_TMC) {
        return tmcs[get(device, DEVID) >> 6 & 3];
    }
    if ((get(device, DEVARCH) & 0xFFFF) == ARCHITECTURE_ETM4) {
        return CSSIM_FW_ETM4;
    }
    for (size_t i = 0; i < sizeof(known) / sizeof(known[0]); i++) {
        if (known[i].part ? known[i].part == part : known[i].device_type == device_type) {
            return known[i].class_of;
        }
    }
    return CSSIM_FW_UNKNOWN;
}

size_t cssim_fw_discover(struct cssim_fw_device table, struct cssim_fw_component *found,
                         size_t room)
{
    uint64_t bases[DEEPEST_NESTING];
    unsigned offsets[DEEPEST_NESTING];
    size_t count = 0;

    bases[0] = table.base;
    offsets[0] = 0;
    for (int depth = 0; depth >= 0;) {
        struct cssim_fw_device device = table;
        device.base = bases[depth];
        uint32_t entry = offsets[depth] < ENTRIES_END ? get(device, offsets[depth]) : 0;
        offsets[depth] += 4;
        depth -= entry == 0;
        if (!(entry & ENTRY_PRESENT)) {
            continue;
        }
        device.base += (uint64_t)(int64_t)(int32_t)(entry & ~0xFFFU);
        uint16_t part = (uint16_t)((get(device, PIDR1) & 0xF) << 8 | get(device, PIDR0));
        enum cssim_fw_class class_of = classify(device, part);
        if (count < room) {
            found[count] = (struct cssim_fw_component){device.base, part, class_of};
        }
        count++;
        if (class_of == CSSIM_FW_ROM_TABLE && depth + 1 < DEEPEST_NESTING) {
            bases[++depth] = device.base;
            offsets[depth] = 0;
        }
    }
    return count;
}
