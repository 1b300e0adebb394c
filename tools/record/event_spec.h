/* The options -e and -m, in perf's syntax. */
#ifndef CSSIM_EVENT_SPEC_H
#define CSSIM_EVENT_SPEC_H

#include "support/error.h"

#include <stdint.h>

struct event_spec {
    char sink[32]; /* empty for the default */
    uint64_t timestamp;
    uint64_t cycacc;
    uint64_t cc_threshold;
    uint64_t contextid;
    uint64_t retstack;
    uint64_t branch_broadcast;
    uint64_t q_elements;
    uint64_t data_addresses;
    uint64_t data_values;
    uint64_t sync_period;
    uint64_t stall; /* EVENT_STALL_IF_LOSSLESS, 0 or 1 */
};

enum {
    EVENT_STALL_IF_LOSSLESS = 2
};

/* `text` may be NULL. */
bool event_spec_parse(const char *text, struct event_spec *spec, GError **error);
bool buffer_size_parse(const char *text, uint64_t *size, GError **error);

#endif
