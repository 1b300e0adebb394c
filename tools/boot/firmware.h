/* A bare-metal ELF file, in place of Linux. */
#ifndef CSSIM_BOOT_FIRMWARE_H
#define CSSIM_BOOT_FIRMWARE_H

#include "formats/elf_file.h"
#include "tree/description.h"

#define FIRMWARE_RAM_START UINT64_C(0x40000000)
#define FIRMWARE_RAM_BYTES UINT64_C(0x80000000)

/* Fails unless the machine can load and start it. */
struct elf_file *firmware_open(const char *path, GError **error);

/* Its symbols, as the lines of a guest's report. */
char *firmware_list_symbols(const struct elf_file *file);

/* Firmware finds the components by a ROM table, and most boards' trees leave theirs out. */
bool firmware_add_rom_table(struct description *description, GError **error);

/* The address of the first ROM table, or 0. */
uint64_t firmware_rom_table(const struct description *description);

#endif
