/* The options that `record` and `replay` share. */
#ifndef CSSIM_TRACE_OPTIONS_H
#define CSSIM_TRACE_OPTIONS_H

#include "record/recording.h"

/* A new table: those options, and then a command's own. */
GOptionEntry *trace_options_with(const GOptionEntry *own, struct trace_request *request);

#endif
