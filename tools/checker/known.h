/* The real but harmless mistakes of Linux's own drivers. docs/checker.md shows each. */
#ifndef CSSIM_CHECKER_KNOWN_H
#define CSSIM_CHECKER_KNOWN_H

#include "formats/stats.h"

/* Where Linux makes this mistake, or NULL. */
const char *known_in_linux(json_object *finding);

#endif
