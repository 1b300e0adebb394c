/* Compares one long trace in parts, side by side. */
#ifndef CSSIM_VERIFY_PARTS_H
#define CSSIM_VERIFY_PARTS_H

#include "verify/comparison.h"

struct parts_request {
    guint jobs;
    /* Gets the first version of all the code that ran. */
    bool (*accepts_code)(void *context, const struct code_image *ran);
    void *context;
};

/*
 * True if all matches, and then it has added to `tally`. Otherwise, or if the trace is short, only
 * a comparison of the whole can tell. It leaves the input's expectation unread.
 */
bool parts_match(const struct comparison_input *input, const struct parts_request *request,
                 struct tally *tally);

#endif
