/* What cssim needs from an ELF file. */
#ifndef CSSIM_ELF_FILE_H
#define CSSIM_ELF_FILE_H

#include "support/architecture.h"
#include "support/cleanup.h"
#include "support/error.h"

#include <gelf.h>

struct elf_file {
    GMappedFile *mapped;
    Elf *elf;
    GElf_Ehdr header;
};

struct elf_symbol {
    const char *name; /* borrowed from the file */
    uint64_t file_offset;
    uint64_t size;
    uint64_t address; /* only of a label */
};

struct elf_file *elf_file_open(const char *path, GError **error);
void elf_file_free(struct elf_file *file);
DEFINE_AUTO(elf_file)

/* NULL for any other machine, byte order or size of pointer. */
const struct architecture *elf_file_architecture(const struct elf_file *file);

/* False if the file ends before its last segment does. */
bool elf_file_is_whole(const struct elf_file *file);

/* The dynamic loader that it asks for, or NULL. */
char *elf_file_interpreter(const struct elf_file *file);
GBytes *elf_file_build_id(const struct elf_file *file);

/* Whether it has the note in which a C library names the Linux that it needs. */
bool elf_file_needs_linux(const struct elf_file *file);

/* Its functions, as struct elf_symbol, from both symbol tables. */
GArray *elf_file_functions(const struct elf_file *file);

/* Its functions, and the names in its code that an assembler has given no type. */
GArray *elf_file_labels(const struct elf_file *file);

/* Its variables. Their offsets are where they would be if the file went on from its code. */
GArray *elf_file_variables(const struct elf_file *file);

#endif
