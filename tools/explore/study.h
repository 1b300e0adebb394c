/* What a sweep asks: some workloads on a platform, and a grid of settings. */
#ifndef CSSIM_EXPLORE_STUDY_H
#define CSSIM_EXPLORE_STUDY_H

#include "explore/knobs.h"
#include "explore/workload.h"

#define STUDY_PACE "cpu*.pace"

enum {
    STUDY_MOST_POINTS = 100000
};

/* As on the command line. Any may be NULL. */
struct study_request {
    char **runs;
    char **settings;
    char *platform;
    char *cpus;
    char *event;
    char *buffer_size;
    char *sources;
    char *duration;
    char *markers;
    char *find;
    char *history;
    gboolean step;
    /* For the report of a run: its sink is read as it was, and a boot's CPUs keep their units. */
    bool is_as_recorded;
};

struct axis {
    char *name;
    char **values;
    size_t count;
    size_t stride; /* points from one value to the next */
};

struct study {
    struct study_request request; /* borrowed */
    GPtrArray *workloads;
    GArray *lanes; /* struct lane: lane i runs on CPU i, unless it is as recorded */
    struct description *description;
    struct source_places sources;
    double duration; /* in seconds, or 0 */
    double history;
    GArray *axes;       /* struct axis; the one of --find is the last */
    bool has_own_paces; /* as the axis before that, for --find */
    size_t point_count;
};

struct study *study_new(const struct study_request *request, GError **error);
void study_free(struct study *study);
DEFINE_AUTO(study)

static inline const struct axis *study_axis(const struct study *study, size_t index)
{
    return &g_array_index(study->axes, struct axis, index);
}

static inline struct lane study_lane(const struct study *study, size_t index)
{
    return g_array_index(study->lanes, struct lane, index);
}

static inline const char *axis_value(const struct axis *axis, size_t point)
{
    return axis->values[point / axis->stride % axis->count];
}

/* The values that vary, as "NAME=VALUE NAME=VALUE", of the first `axis_count` axes. */
char *study_name_point(const struct study *study, size_t point, size_t axis_count);

#endif
