#include "explore/sweep.h"

#include "explore/diagnosis.h"
#include "explore/markers.h"
#include "tree/settings.h"

#include <inttypes.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_JOBS = 1024,
    LOG_PERIOD_SECONDS = 10,
};

struct work {
    const char *folder;
    const struct study *study;
    const struct markers *markers;
    GMutex lock;
    size_t total;
    size_t done;
    gint64 began_at;
    gint64 shown_at;
    GError *failure;
};

static uint64_t lost_by(json_object *stats, const char *cause)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < json_count(stats, "losses"); i++) {
        json_object *loss = json_at(stats, "losses", i);
        bytes += strcmp(json_text(loss, "cause"), cause) == 0 ? stats_number(loss, "bytes") : 0;
    }
    return bytes;
}

static void set_first_overflow(void *row, const struct gap *gap, const char *function)
{
    (void)gap;
    stats_set_text(row, "first_overflow_in", function);
}

static void add_explanations(json_object *row, const struct trial *trial, json_object *stats)
{
    const struct study *study = trial->design->study;
    const char *bottleneck = diagnosis_bottleneck(stats);
    g_autofree char *programming = diagnosis_programming(trial->design);
    g_autoptr(GString) names = g_string_new(NULL);

    stats_set_text(row, "bottleneck", bottleneck ? bottleneck : "");
    stats_set_text(row, "first_overflow_in", "");
    for (guint i = 0; i < study->lanes->len; i++) {
        if (trial->players[i].gaps->len > 0) {
            gaps_locate(study_lane(study, i), trial->players[i].gaps, 1, set_first_overflow, row);
            break;
        }
    }
    for (char **run = study->request.runs; run && *run; run++) {
        g_autofree char *name = g_path_get_basename(*run);
        g_string_append_printf(names, "%s%s", names->len ? " " : "", name);
    }
    stats_set_text(row, "programming", programming);
    stats_set_text(row, "runs", names->str);
}

static json_object *make_row(const struct trial *trial, json_object *pairs)
{
    static const char *const pair_keys[] = {"complete", "interrupted", "interleaved", "incomplete",
                                            "min_ns",   "median_ns",   "max_ns"};
    g_autoptr(json_object) stats = trial_stats(trial);
    double microseconds = 1e6 / (double)trial->design->bus_hertz;
    json_object *row = json_object_new_object();

    stats_set_number(row, "trace_bytes", stats_number(stats, "trace_bytes"));
    stats_set_number(row, "lost_bytes", stats_number(stats, "lost_bytes"));
    stats_set_number(row, "overflow_bytes", lost_by(stats, "overflow"));
    stats_set_number(row, "wrap_bytes", lost_by(stats, "wrap"));
    stats_set_number(row, "stall_cycles", stats_number(stats, "stall_cycles"));
    json_put(row, "run_us", json_real((double)stats_number(stats, "bus_cycles") * microseconds));
    json_put(row, "history_us",
             json_real((double)stats_number(stats, "history_cycles") * microseconds));
    json_object_object_foreach(json_object_object_get(stats, "components"), name, component)
    {
        g_autofree char *key = g_strconcat(name, ".peak_level", NULL);
        if (json_object_object_get(component, "peak_level")) {
            stats_set_number(row, key, stats_number(component, "peak_level"));
        }
    }
    for (size_t i = 0; pairs && i < G_N_ELEMENTS(pair_keys); i++) {
        g_autofree char *key = g_strconcat("pairs_", pair_keys[i], NULL);
        json_put(row, key, json_object_get(json_object_object_get(pairs, pair_keys[i])));
    }
    add_explanations(row, trial, stats);
    return row;
}

static bool run_point(const struct work *work, size_t point, GError **error)
{
    AUTO(trial) trial = trial_new(work->study, point, error);
    g_autoptr(json_object) pairs = NULL;

    if (!trial || !(work->markers ? (pairs = markers_measure(work->markers, trial, error)) != NULL
                                  : trial_run(trial, error))) {
        return false;
    }
    g_autoptr(json_object) row = make_row(trial, pairs);
    return results_put(work->folder, point, row, error);
}

static void prefix_point(const struct study *study, size_t point, GError **error)
{
    g_autofree char *name = study_name_point(study, point, study->axes->len);
    g_prefix_error(error, "%s%s", name, *name ? ": " : "");
}

static void show_progress(struct work *work)
{
    gint64 now = g_get_monotonic_time();
    double left = (double)(now - work->began_at) / G_USEC_PER_SEC / (double)work->done *
                  (double)(work->total - work->done);

    if (isatty(STDERR_FILENO)) {
        (void)fprintf(stderr, "\r\033[K");
        if (work->done < work->total) {
            (void)fprintf(stderr, "%zu of %zu points, about %.0f s left", work->done, work->total,
                          left);
        }
    } else if (now - work->shown_at >= (gint64)LOG_PERIOD_SECONDS * G_USEC_PER_SEC) {
        say("%zu of %zu points, about %.0f s left", work->done, work->total, left);
        work->shown_at = now;
    }
}

static void run_task(void *task, void *context)
{
    struct work *work = context;
    size_t point = GPOINTER_TO_SIZE(task) - 1;
    g_autoptr(GError) error = NULL;

    if (g_atomic_pointer_get(&work->failure)) {
        return;
    }
    bool has_run = run_point(work, point, &error);
    g_mutex_lock(&work->lock);
    if (has_run) {
        work->done++;
        show_progress(work);
    } else if (!work->failure) {
        prefix_point(work->study, point, &error);
        g_atomic_pointer_set(&work->failure, g_steal_pointer(&error));
    }
    g_mutex_unlock(&work->lock);
}

/* Tries each value once, so that a mistake shows before anything runs. */
static bool check_values(const struct study *study, GError **error)
{
    for (guint i = 0; i < MAX(study->axes->len, 1); i++) {
        const struct axis *axis =
            study->axes->len ? study_axis(study, i) : &(struct axis){.count = 1};
        for (size_t value = i > 0; value < axis->count; value++) {
            AUTO(trial) trial = trial_new(study, value * axis->stride, error);
            if (!trial) {
                prefix_point(study, value * axis->stride, error);
                return false;
            }
        }
    }
    return true;
}

struct share {
    uint64_t shard; /* from 1 */
    uint64_t shards;
    uint64_t jobs;
};

static bool parse_share(const struct sweep_request *request, struct share *share, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(request->shard ? request->shard : "1/1", "/", -1);
    cpu_set_t allowed;

    if (g_strv_length(parts) != 2 || !settings_parse(CSSIM_UNIT_NUMBER, parts[0], &share->shard) ||
        !settings_parse(CSSIM_UNIT_NUMBER, parts[1], &share->shards) || share->shard == 0 ||
        share->shard > share->shards) {
        return fail(error, "--shard %s: write it as I/N, with I from 1 to N", request->shard);
    }
    /* A batch system gives a job only some of the machine's cores. */
    share->jobs = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                      ? (uint64_t)CPU_COUNT(&allowed)
                      : MOST_JOBS;
    return !request->jobs ||
           (settings_parse(CSSIM_UNIT_NUMBER, request->jobs, &share->jobs) && share->jobs > 0 &&
            share->jobs <= MOST_JOBS) ||
           fail(error, "--jobs %s: give a number from 1 to %d", request->jobs, MOST_JOBS);
}

static bool run_share(struct work *work, struct share share, GError **error)
{
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    size_t earlier = 0;

    for (size_t point = share.shard - 1; point < work->study->point_count; point += share.shards) {
        g_autoptr(json_object) row = results_get(work->folder, point);
        earlier += row != NULL;
        if (!row) {
            g_ptr_array_add(tasks, GSIZE_TO_POINTER(point + 1));
        }
    }
    if (earlier > 0) {
        say("%s: %zu points were done before, and %u are left", work->folder, earlier, tasks->len);
    }
    work->total = tasks->len;
    work->began_at = work->shown_at = g_get_monotonic_time();
    GThreadPool *pool = g_thread_pool_new(run_task, work, (int)share.jobs, false, NULL);
    for (guint i = 0; i < tasks->len; i++) {
        g_thread_pool_push(pool, tasks->pdata[i], NULL);
    }
    g_thread_pool_free(pool, false, true);
    if (work->failure) {
        g_propagate_error(error, work->failure);
    }
    return !work->failure;
}

bool sweep(const struct sweep_request *request, bool *is_found, GError **error)
{
    AUTO(study) study = NULL;
    AUTO(markers) markers = NULL;
    struct share share;
    size_t missing;

    if (!parse_share(request, &share, error) || !(study = study_new(&request->study, error)) ||
        (request->study.markers &&
         !(markers = markers_new(study, request->study.markers, error))) ||
        !check_values(study, error) || !results_begin(request->output, study, error) ||
        !run_share(&(struct work){request->output, study, markers}, share, error)) {
        return false;
    }
    g_autoptr(json_object) rows = results_get_all(request->output, study, &missing);
    if (!rows) {
        say("%s: this shard is done; %zu points are left to the others, and the last "
            "writes " RESULTS_CSV,
            request->output, missing);
        return true;
    }
    g_autoptr(json_object) lines = json_object_new_array();
    *is_found = sweep_add_verdict(lines, study, rows);
    if (!results_write_csv(request->output, study, rows, error)) {
        return false;
    }
    lines_add(lines, "the table is %s/" RESULTS_CSV ", and 'cssim report' draws it",
              request->output);
    lines_print(lines);
    return true;
}

size_t sweep_worst_point(json_object *rows)
{
    size_t worst = 0;

    for (size_t point = 0; point < stats_length(rows); point++) {
        if (stats_number(json_object_array_get_idx(rows, point), "lost_bytes") >
            stats_number(json_object_array_get_idx(rows, worst), "lost_bytes")) {
            worst = point;
        }
    }
    return worst;
}

static void add_programming(json_object *lines, json_object *rows)
{
    const char *first = json_text(json_object_array_get_idx(rows, 0), "programming");
    size_t stalling = 0;
    bool varies = false;

    for (size_t point = 0; point < stats_length(rows); point++) {
        const char *text = json_text(json_object_array_get_idx(rows, point), "programming");
        varies |= strcmp(text, first) != 0;
        stalling += g_str_has_prefix(text, "stalling") != 0;
    }
    if (!varies) {
        lines_add(lines, "programmed with %s", first);
    } else {
        lines_add(lines, "programmed with %s and the buffer in each row of the table",
                  stalling == 0                    ? "no stalling"
                  : stalling == stats_length(rows) ? "stalling"
                                                   : "the stalling");
    }
}

bool sweep_add_verdict(json_object *lines, const struct study *study, json_object *rows)
{
    size_t worst = sweep_worst_point(rows);
    json_object *row = json_object_array_get_idx(rows, worst);
    g_autofree char *name = study_name_point(study, worst, study->axes->len);
    size_t lossless = 0;

    add_programming(lines, rows);
    for (guint i = 0; i < study->workloads->len; i++) {
        const struct workload *workload = study->workloads->pdata[i];
        if (workload->stm_writes > 0) {
            lines_add(lines,
                      "%s has %" PRIu64
                      " writes to an STM, which are left out; --sources can stand for them",
                      workload->path, workload->stm_writes);
        }
    }
    if (study->request.find) {
        return finder_add_verdict(lines, study, rows);
    }
    for (size_t point = 0; point < study->point_count; point++) {
        lossless += stats_number(json_object_array_get_idx(rows, point), "lost_bytes") == 0;
    }
    if (study->point_count > 1) {
        lines_add(lines, "%zu of %zu points lose nothing", lossless, study->point_count);
    }
    if (lossless < study->point_count || study->point_count == 1) {
        const char *bottleneck = json_text(row, "bottleneck");
        lines_add(lines, "%s%s%s loses %" PRIu64 " bytes by overflow and %" PRIu64 " by wrap%s%s",
                  *name ? "the worst (" : "it", name, *name ? ")" : "",
                  stats_number(row, "overflow_bytes"), stats_number(row, "wrap_bytes"),
                  *bottleneck ? "; its bottleneck is " : "", bottleneck);
    }
    return true;
}
