/* stats.json. docs/formats.md describes it. */
#ifndef CSSIM_STATS_H
#define CSSIM_STATS_H

#include "formats/run_directory.h"
#include "tree/description.h"

#include <json-c/json.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

#define STATS_MADE_BY_FIRMWARE "run of firmware"
#define STATS_SINKS "sinks"
#define STATS_MADE_FROM_SNAPSHOT "replay of a snapshot"

/* For a run that no platform made. */
json_object *stats_begin(const char *made_by);

/* What every run has: totals, counters and settings. Its `lost_bytes` are the overflows. */
json_object *stats_new(const char *made_by, const struct description *description,
                       const struct cssim_platform *platform);

/* A buffer of the snapshot, whose bytes count in `trace_bytes`. */
json_object *stats_add_buffer(json_object *stats, const char *name, bool is_raw, uint64_t bytes);
void stats_add_note(json_object *stats, const char *text);
void stats_set_command(json_object *stats, char *const *arguments, int exit_status);
void stats_add_loss(json_object *stats, const char *component, const char *cause, uint64_t bytes);
void stats_set_number(json_object *object, const char *key, uint64_t value);
void stats_set_text(json_object *object, const char *key, const char *text);
/* `texts` ends with NULL, or is NULL. */
void stats_set_list(json_object *object, const char *key, char *const *texts);
bool stats_write(const struct run_directory *run, json_object *stats, GError **error);

/* Whether a folder holds a stats.json that cssim wrote. */
bool stats_exist(const char *run_path);
json_object *stats_read(const char *run_path, GError **error);

/* These give 0, NULL or an empty list for what is missing or of another type. */
uint64_t stats_number(json_object *object, const char *key);
const char *stats_string(json_object *object, const char *key);
size_t stats_length(json_object *array);
json_object *stats_component(json_object *stats, const char *name);

/* Of Linux or of firmware: the guest had its own driver. */
bool stats_is_boot(json_object *stats);

/* Fails for the replay of a snapshot. */
bool stats_require_flow(json_object *stats, GError **error);

/* The first element of a list whose `key` is `text`, or NULL. */
json_object *stats_find(json_object *stats, const char *list, const char *key, const char *text);

#endif
