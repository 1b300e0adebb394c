/* What a decoder should give for an ETMv4 or an ETE, beyond ranges and exceptions. */
#ifndef CSSIM_ETM4_EXPECTATION_H
#define CSSIM_ETM4_EXPECTATION_H

#include "verify/expectation.h"

enum note_type {
    NOTE_EVENTS,
    NOTE_TRANSACTION_START,
    NOTE_TRANSACTION_COMMIT,
    NOTE_TRANSACTION_FAILURE,
};

/* A packet that has a fixed place among the items. */
struct note {
    enum note_type type;
    uint8_t events;
    uint64_t items_before;
    uint64_t position;
};

struct etm4_expectation {
    struct expectation base;
    struct view_oracle view;
    /* What it says of the present context, whatever the address. */
    bool is_allowed;
    bool views_all;
    bool uses_q;

    struct cssim_block last_block; /* of the run */
    GQueue notes;
    unsigned transaction_depth;
    bool is_in_transaction; /* as far as the trace has said */

    /* Where the flow does not fix the ViewInst event, the run's marks say what it was. */
    const struct flow_mark *mark;
    const struct flow_mark *marks_end;
    bool is_marked_off;
};

#endif
