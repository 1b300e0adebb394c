/* Which registers and fields a driver touched, for each kind of component. */
#ifndef CSSIM_COVERAGE_H
#define CSSIM_COVERAGE_H

#include "cssim/tap.h"
#include "tree/description.h"

struct coverage;

struct coverage *coverage_new(void);
void coverage_free(struct coverage *coverage);
void coverage_add(struct coverage *coverage, enum cssim_kind kind,
                  const struct cssim_register_access *access);

/* The text of the report, for the kinds that the platform has. */
char *coverage_describe(const struct coverage *coverage, const struct description *description);

#endif
