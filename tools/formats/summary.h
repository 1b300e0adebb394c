#ifndef CSSIM_SUMMARY_H
#define CSSIM_SUMMARY_H

#include "formats/stats.h"

/* Says on standard error what a run holds, what stalled, and what was lost, where and why. */
void summary_print(const char *run_name, json_object *stats);

#endif
