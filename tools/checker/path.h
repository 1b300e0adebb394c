/* Where a source's trace would go, with the registers as they are now. */
#ifndef CSSIM_CHECKER_PATH_H
#define CSSIM_CHECKER_PATH_H

#include "checker/state.h"

enum passage {
    PASSAGE_NONE,
    PASSAGE_THROUGH,
    PASSAGE_INTO, /* a sink that is capturing */
};

struct path {
    uint8_t passages[CSSIM_MAX_NODES];
    size_t sinks;
    bool uses_id; /* it does not end in a TRBE */
};

/* Unless `dead_ends` is NULL, it is told why each branch that reaches no sink ends. */
void path_follow(const struct checker *checker, size_t source, struct path *path,
                 GString *dead_ends);

/* The node that has stopped taking a source's trace, and will not start again; or -1. */
int path_find_stall(const struct checker *checker, size_t source);

#endif
