/* The text of --log-registers. */
#ifndef CSSIM_REGISTER_LOG_H
#define CSSIM_REGISTER_LOG_H

#include "boot/plan.h"
#include "boot/report.h"

#include <stdio.h>

/* Who made an access, by the symbols in a struct report. */
void register_log_name_caller(const void *report, uint64_t pc, GString *text);

/* `accesses` holds struct logged_access. False, with errno set, if a write fails. */
bool register_log_write(FILE *file, GBytes *accesses, const struct description *description,
                        const struct report *report);

#endif
