/* The options --filter and --data-range, in perf's syntax. */
#ifndef CSSIM_FILTER_SPEC_H
#define CSSIM_FILTER_SPEC_H

#include "driver/driver.h"
#include "support/error.h"

struct filter_spec {
    enum cssim_fw_filter_type type;
    char *path; /* with links resolved; empty if `file_offset` is an address */
    uint64_t file_offset;
    uint64_t size;
};

/* An array of struct filter_spec. A filter that names no file is in `program`. */
GArray *filter_spec_parse(char *const *texts, const char *program, GError **error);

/* An array of one struct filter_spec, or of none if `text` is NULL. */
GArray *filter_spec_parse_data(const char *text, const char *program, GError **error);

#endif
