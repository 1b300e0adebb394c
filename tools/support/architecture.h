/* The two kinds of program and of kernel that cssim runs. */
#ifndef CSSIM_ARCHITECTURE_H
#define CSSIM_ARCHITECTURE_H

#include <stdint.h>

struct architecture {
    const char *name;   /* Debian's */
    const char *kernel; /* Linux's: the value of ARCH */
    const char *triplet;
    uint16_t elf_machine;
    uint8_t elf_class;
};

extern const struct architecture architecture_arm64;
extern const struct architecture architecture_armhf;

#endif
