// What a Verilated design prints goes to standard error: standard output is the traced program's.
#ifndef CSSIM_RTL_PRINT_H
#define CSSIM_RTL_PRINT_H

#include <cstdio>

#define VL_PRINTF(...) (void)std::fprintf(stderr, __VA_ARGS__)

#endif
