/* Gathers what the page of a run or of a sweep shows, and prints the same verdict. */
#ifndef CSSIM_EXPLORE_REPORT_H
#define CSSIM_EXPLORE_REPORT_H

#include "support/error.h"

/* As on the command line. `markers` and `row` may be NULL. */
struct report_request {
    char *folder;
    char *output;
    char *markers;
    char *row;
};

bool write_report(const struct report_request *request, GError **error);

#endif
