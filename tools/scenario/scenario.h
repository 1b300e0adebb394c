/* Runs a scenario. docs/scenarios.md describes the language. */
#ifndef CSSIM_SCENARIO_H
#define CSSIM_SCENARIO_H

#include "record/recording.h"
#include "scenario/script.h"

/*
 * Writes the run to the request's `output`. Its platform and CPUs replace the scenario's unless
 * they are NULL, and its settings come after the scenario's. Adds a line to `unmet` for each
 * expectation that does not hold. Returns the run's stats.json, or NULL if nothing was written.
 */
json_object *scenario_run(const struct script *script, const struct trace_request *request,
                          GPtrArray *unmet, GError **error);

#endif
