/* What the plugin writes into a boot's run directory. */
#ifndef CSSIM_PLUGIN_RESULTS_H
#define CSSIM_PLUGIN_RESULTS_H

#include "machine/machine.h"
#include "plugin/sinks.h"
#include "qemu/system/plugin.h"

struct results {
    struct run_directory *run;
    FILE *traces[CSSIM_MAX_NODES];
    struct {
        size_t node;
        FILE *file;
    } ports[CSSIM_MAX_NODES]; /* of the TPIUs */
    size_t port_count;
    struct sinks *sinks; /* NULL unless the guest is firmware */
};

/* Each source's bytes become a buffer of the snapshot, wherever they went in the guest. */
bool results_add_trace(struct results *results, const struct machine *machine, size_t node,
                       const uint8_t *data, size_t size, GError **error);
/* Empties each probe into its file, which is made once there is something to put in it. */
bool results_read_ports(struct results *results, const struct machine *machine, GError **error);
bool results_finish(struct results *results, struct machine *machine,
                    const struct plugin_totals *totals, GError **error);

#endif
