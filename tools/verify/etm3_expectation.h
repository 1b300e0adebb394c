/* What a decoder should give for a PTM or an ETMv3, and the data that an ETMv3 should trace. */
#ifndef CSSIM_ETM3_EXPECTATION_H
#define CSSIM_ETM3_EXPECTATION_H

#include "verify/etm3_oracle.h"
#include "verify/expectation.h"

struct expected_access {
    uint64_t position; /* of its instruction */
    struct cssim_access access;
};

/* The unit began to trace at this position, with this ETMCR. */
struct etm3_session {
    uint64_t position;
    uint32_t options;
};

struct etm3_expectation {
    struct expectation base;
    struct etm3_oracle oracle;
    GArray *sessions;

    /* The last block, and what the words after it have said, until the CPU goes on. */
    bool has_block;
    uint32_t block_number;
    struct cssim_context block_context;
    struct etm3_stretch stretch; /* its end is 0 once it does not hold for the next block */
    uint32_t failed;
    GArray *block_accesses; /* struct cssim_event */
    /* Where the CPU must go on, unless a branch ended that block. */
    uint64_t next_address;
    bool has_branched;

    GQueue accesses; /* struct expected_access, for the queued instructions */
};

#endif
