/* What firmware has traced into its own sinks, kept as a snapshot of each. */
#ifndef CSSIM_PLUGIN_SINKS_H
#define CSSIM_PLUGIN_SINKS_H

#include "cssim/watch.h"
#include "formats/stats.h"
#include "machine/machine.h"

struct kept_sink {
    GString *bytes; /* NULL until it has stored something */
    struct cssim_sink_state state;
    uint64_t bytes_stored; /* its counter, when it was read */
};

struct sinks {
    struct kept_sink kept[CSSIM_MAX_NODES];
};

/* Before a register write. Once a sink is off, its memory is the firmware's to use again. */
void sinks_note_write(struct sinks *sinks, const struct machine *machine,
                      struct cssim_register_place place, uint64_t value);

/* `sources` are those that put out any trace. Lists the sinks in `stats`. A TPIU's file must be
 * closed. */
bool sinks_write(struct sinks *sinks, const struct machine *machine, const GArray *sources,
                 const struct run_directory *run, json_object *stats, GError **error);

#endif
