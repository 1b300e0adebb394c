#include "explore/report.h"

#include "explore/diagnosis.h"
#include "explore/markers.h"
#include "explore/page.h"
#include "explore/profile.h"
#include "explore/sweep.h"
#include "tree/settings.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_LISTED = 500,
    MOST_FUNCTIONS = 20,
    LONGEST_NAME = 200,
    BUS_BYTES = 4,
};

struct function_loss {
    const char *name;
    uint64_t overflows;
    uint64_t instructions;
};

struct overflows {
    const char *unit;
    uint64_t end; /* the unit's last position */
    json_object *listed;
    GHashTable *by_function; /* struct function_loss */
};

static void note_overflow(void *context, const struct gap *gap, const char *function)
{
    struct overflows *overflows = context;
    struct function_loss *loss = g_hash_table_lookup(overflows->by_function, function);
    uint64_t missed = MAX(MIN(gap->until, overflows->end), gap->from) - gap->from;

    if (!loss) {
        loss = g_new0(struct function_loss, 1);
        loss->name = function;
        g_hash_table_insert(overflows->by_function, (char *)function, loss);
    }
    loss->overflows++;
    loss->instructions += missed;
    if (stats_length(overflows->listed) < MOST_LISTED) {
        json_object *entry = json_append_object(overflows->listed);
        g_autofree char *name = g_strndup(function, LONGEST_NAME);
        stats_set_text(entry, "unit", overflows->unit);
        stats_set_text(entry, "name", name);
        stats_set_number(entry, "position", gap->from);
        stats_set_number(entry, "instructions", missed);
    }
}

static void locate_overflows(struct overflows *overflows, json_object *stats, const char *unit,
                             struct lane lane, const GArray *gaps)
{
    json_object *counters = stats_component(stats, unit);

    overflows->unit = unit;
    overflows->end = stats_number(counters, "instructions") + stats_number(counters, "exceptions");
    gaps_locate(lane, gaps, gaps->len, note_overflow, overflows);
}

/* A run's own marks say where it overflowed. */
static bool locate_in_run(struct overflows *overflows, const struct study *study, GError **error)
{
    const struct workload *workload = study->workloads->pdata[0];
    g_autoptr(GBytes) file = run_directory_read(workload->path, FLOW_MARKS, error);

    for (guint i = 0; file && i < workload->units->len; i++) {
        const struct flow_mark *marks = g_bytes_get_data(file, NULL);
        g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(struct gap));
        guint node = (guint)g_array_index(workload->units, int, i);
        for (size_t k = 0; k < g_bytes_get_size(file) / sizeof(*marks); k++) {
            if (marks[k].node == node) {
                gaps_follow(gaps, marks[k].type, marks[k].position);
            }
        }
        if (node >= study->description->nodes->len) {
            return fail(error, "%s: its flow does not fit its platform", workload->path);
        }
        locate_overflows(overflows, workload->stats,
                         description_node(study->description, node)->name,
                         (struct lane){workload, (int)node}, gaps);
    }
    return file != NULL;
}

static int by_instructions(const void *left, const void *right)
{
    const struct function_loss *a = left;
    const struct function_loss *b = right;

    return a->instructions == b->instructions  ? strcmp(a->name, b->name)
           : a->instructions < b->instructions ? 1
                                               : -1;
}

static void describe_overflows(json_object *page, const struct overflows *overflows)
{
    g_autoptr(GList) losses =
        g_list_sort(g_hash_table_get_values(overflows->by_function), by_instructions);
    json_object *list = json_put_list(page, "overflows_by_function");

    for (GList *next = losses; next && stats_length(list) < MOST_FUNCTIONS; next = next->next) {
        const struct function_loss *loss = next->data;
        json_object *entry = json_append_object(list);
        g_autofree char *name = g_strndup(loss->name, LONGEST_NAME);
        stats_set_text(entry, "name", name);
        stats_set_number(entry, "overflows", loss->overflows);
        stats_set_number(entry, "instructions", loss->instructions);
    }
    if (losses) {
        lines_add(json_object_object_get(page, "verdict"), "overflows took most from %s",
                  json_text(json_object_array_get_idx(list, 0), "name"));
    }
}

/* `trial` is NULL for a run, whose own counters and marks hold. */
static bool describe_losses(json_object *page, const struct study *study, const struct trial *trial,
                            json_object *stats, GError **error)
{
    g_autoptr(GHashTable) by_function =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    struct overflows overflows = {.listed = json_put_list(page, "overflows"), by_function};
    const char *bottleneck = diagnosis_bottleneck(stats);
    uint64_t hertz = trial ? trial->design->bus_hertz
                           : description_setting(study->description, CSSIM_KIND_BUS, "clock");

    for (size_t i = 0; i < json_count(stats, "losses"); i++) {
        g_autofree char *cause = diagnosis_cause(stats, json_at(stats, "losses", i));
        stats_set_text(json_at(stats, "losses", i), "why", cause);
    }
    json_put(page, "stats", json_object_get(stats));
    stats_set_text(page, "bottleneck", bottleneck ? bottleneck : "");
    stats_set_number(page, "bus_hertz", hertz);
    stats_set_number(page, "link_capacity", hertz * BUS_BYTES);
    lines_add_losses(json_object_object_get(page, "verdict"), stats);
    for (guint i = 0; trial && i < study->lanes->len; i++) {
        locate_overflows(&overflows, stats,
                         design_name(trial->design, trial->design->route.sources[i]),
                         study_lane(study, i), trial->players[i].gaps);
    }
    if (!trial && !locate_in_run(&overflows, study, error)) {
        return false;
    }
    describe_overflows(page, &overflows);
    return true;
}

static bool describe_pairs(json_object *page, const struct study *study, size_t point,
                           const struct markers *markers, GError **error)
{
    AUTO(trial) trial = NULL;
    json_object *pairs = NULL;

    if (markers_are_channels(markers)) {
        pairs = markers_measure_channels(markers);
    } else if (!(trial = trial_new(study, point, error)) ||
               !(pairs = markers_measure(markers, trial, error))) {
        return false;
    }
    lines_add_pairs(json_object_object_get(page, "verdict"), json_put(page, "pairs", pairs));
    return true;
}

static bool describe_point(json_object *page, const struct study *study, size_t point,
                           const char *marker_text, GError **error)
{
    const struct workload *run = study->request.is_as_recorded ? study->workloads->pdata[0] : NULL;
    json_object *lines = json_object_object_get(page, "verdict");
    AUTO(markers) markers = NULL;
    AUTO(trial) trial = NULL;

    if ((marker_text && !(markers = markers_new(study, marker_text, error))) ||
        ((!run || study->lanes->len > 0) &&
         (!(trial = trial_new(study, point, error)) || !profile_trial(trial, page, error)))) {
        return false;
    }
    if (run && run->provenance && trial) {
        g_autofree char *programming = diagnosis_programming(trial->design);
        lines_add(lines, "programmed with %s", programming);
    } else if (run && stats_is_boot(run->stats)) {
        lines_add(lines, "programmed by the guest; what its drivers let wrap is not counted");
    }
    g_autoptr(json_object) stats = run ? json_object_get(run->stats) : trial_stats(trial);
    stats_set_text(page, "markers", marker_text ? marker_text : "");
    return describe_losses(page, study, run ? NULL : trial, stats, error) &&
           (!markers || describe_pairs(page, study, point, markers, error));
}

static bool describe_run(json_object *page, const struct report_request *request, GError **error)
{
    char *runs[] = {request->folder, NULL};

    if (request->row) {
        return fail(error, "--row picks a row of a sweep, and %s is none", request->folder);
    }
    AUTO(study) study = study_new(&(struct study_request){runs, .is_as_recorded = true}, error);
    return study && describe_point(page, study, 0, request->markers, error);
}

/* The numbers of the table, by column, so that a large grid takes little room. */
static void describe_grid(json_object *page, const struct study *study, json_object *rows)
{
    json_object *axes = json_put_list(page, "axes");
    json_object *columns = json_put(page, "columns", json_object_new_object());

    for (guint i = 0; i < study->axes->len; i++) {
        json_object *axis = json_append_object(axes);
        stats_set_text(axis, "name", study_axis(study, i)->name);
        stats_set_list(axis, "values", study_axis(study, i)->values);
        stats_set_number(axis, "stride", study_axis(study, i)->stride);
    }
    json_object_object_foreach(json_object_array_get_idx(rows, 0), name, first)
    {
        if (json_object_is_type(first, json_type_string)) {
            continue;
        }
        json_object *column = json_put_list(columns, name);
        for (size_t point = 0; point < study->point_count; point++) {
            json_append(column, json_object_get(json_object_object_get(
                                    json_object_array_get_idx(rows, point), name)));
        }
    }
}

static bool describe_sweep(json_object *page, const struct report_request *request, GError **error)
{
    AUTO(earlier_sweep) sweep = earlier_sweep_open(request->folder, error);
    json_object *lines = json_object_object_get(page, "verdict");
    size_t missing;

    if (!sweep) {
        return false;
    }
    const struct study *study = sweep->study;
    g_autoptr(json_object) rows = results_get_all(request->folder, study, &missing);
    if (!rows) {
        return fail(error, "%s lacks %zu of its %zu points; run its sweep again to finish it",
                    request->folder, missing, study->point_count);
    }
    uint64_t row = sweep_worst_point(rows) + 1;
    if (request->row &&
        (!settings_parse(CSSIM_UNIT_NUMBER, request->row, &row) || row - 1 >= study->point_count)) {
        return fail(error, "--row %s: give a number from 1 to %zu", request->row,
                    study->point_count);
    }
    g_autofree char *name = study_name_point(study, row - 1, study->axes->len);
    sweep_add_verdict(lines, study, rows);
    if (*name) {
        lines_add(lines, "in row %" PRIu64 " (%s):", row, name);
    }
    stats_set_number(page, "row", row);
    stats_set_text(page, "point", name);
    describe_grid(page, study, rows);
    return describe_point(page, study, row - 1,
                          request->markers ? request->markers : study->request.markers, error);
}

bool write_report(const struct report_request *request, GError **error)
{
    g_autofree char *plan = g_build_filename(request->folder, RESULTS_PLAN, NULL);
    g_autofree char *library = page_load_library(error);
    g_autoptr(json_object) page = json_object_new_object();
    json_object *lines = json_put_list(page, "verdict");

    stats_set_text(page, "name", request->folder);
    if (!library || !page_may_replace(request->output, error) ||
        !(g_file_test(plan, G_FILE_TEST_EXISTS) ? describe_sweep : describe_run)(page, request,
                                                                                 error) ||
        !page_write(request->output, library, page, error)) {
        return false;
    }
    lines_add(lines, "the page is %s", request->output);
    lines_print(lines);
    return true;
}
