/* flow/symbols: the names of the code that ran, so that a run needs no file outside itself. */
#ifndef CSSIM_SYMBOLS_H
#define CSSIM_SYMBOLS_H

#include "formats/run_directory.h"

#include <stdint.h>

#define FLOW_SYMBOLS RUN_FLOW "/symbols"

void symbols_append(GString *text, uint64_t address, uint64_t size, const char *name);

/* An address as "0x4005f8 (main+0x18)", by the smallest symbol that holds it. */
char *symbols_describe(GBytes *text, uint64_t address);

#endif
