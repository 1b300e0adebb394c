/* The part of stats.json that says how a recording was made, so that `replay` can make it again. */
#ifndef CSSIM_PROVENANCE_H
#define CSSIM_PROVENANCE_H

#include "record/recording.h"

#define FLOW_PLATFORM RUN_FLOW "/platform.dtb"

void provenance_write(json_object *stats, const struct recording *recording,
                      const struct program_outcome *outcome);

/* Its strings are borrowed from the stats. */
struct provenance {
    struct trace_request request;
    struct program_outcome outcome;
    struct flow_content content;
    GArray *filters; /* struct filter_spec */
    GArray *data_ranges;
};

struct provenance *provenance_read(json_object *stats, GError **error);
void provenance_free(struct provenance *provenance);
DEFINE_AUTO(provenance)

#endif
