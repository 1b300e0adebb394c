/* Lists the trace system, from the ROM table that the CPU points to. */
#include "board/tracing.h"

static const char *const names[] = {
    [CSSIM_FW_UNKNOWN] = "unknown",
    [CSSIM_FW_ROM_TABLE] = "ROM table",
    [CSSIM_FW_TIMESTAMP_GENERATOR] = "timestamp generator",
    [CSSIM_FW_ETM4] = "ETMv4",
    [CSSIM_FW_ETM3] = "PTM or ETMv3",
    [CSSIM_FW_STM] = "STM",
    [CSSIM_FW_FUNNEL] = "funnel",
    [CSSIM_FW_REPLICATOR] = "replicator",
    [CSSIM_FW_TMC_ETB] = "ETB",
    [CSSIM_FW_TMC_ETF] = "ETF",
    [CSSIM_FW_TMC_ETR] = "ETR",
    [CSSIM_FW_CATU] = "CATU",
    [CSSIM_FW_ETB10] = "legacy ETB",
    [CSSIM_FW_TPIU] = "TPIU",
    [CSSIM_FW_CTI] = "CTI",
};

int main(void)
{
    const struct cssim_fw_component *components;
    size_t count = discover(&components);

    print_hex((uint32_t)board_rom_table());
    print(" ROM table\n");
    for (size_t i = 0; i < count; i++) {
        print_hex((uint32_t)components[i].base);
        print(" ");
        print(names[components[i].class_of]);
        print(", part ");
        print_hex(components[i].part);
        print("\n");
    }
    return 0;
}
