/*
 * The messages that an STM should trace, worked out from the writes to its channels and registers.
 * This shares no code with the model.
 */
#ifndef CSSIM_STM_EXPECTATION_H
#define CSSIM_STM_EXPECTATION_H

#include "cssim/stp.h"
#include "formats/flow_file.h"
#include "formats/stats.h"

struct stm_message {
    struct cssim_stp_element element; /* without a timestamp */
    bool wants_timestamp;
    bool may_drop;
    /* How many of its write's messages were dropped, and whether it is the first of two. */
    uint8_t dropped;
    bool has_second_half;
};

/* Those of the STM of this name, in order. Adds the writes that it should ignore to `ignored`. */
GArray *stm_expect_messages(GBytes *events, json_object *stats, const char *name, uint64_t *ignored,
                            GError **error);

#endif
