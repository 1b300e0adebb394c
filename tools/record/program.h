/* The program to trace, checked before anything is started. */
#ifndef CSSIM_PROGRAM_H
#define CSSIM_PROGRAM_H

#include "support/architecture.h"
#include "support/cleanup.h"
#include "support/error.h"

struct program {
    const struct architecture *architecture;
    char *launch_path;
    char *path;     /* with links resolved */
    char *sysroot;  /* NULL if it needs none */
    char *build_id; /* in hex, or NULL */
};

/* `sysroot` may be NULL. */
struct program *program_find(const char *name, const char *sysroot, GError **error);
void program_free(struct program *program);
DEFINE_AUTO(program)

#endif
