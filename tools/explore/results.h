/* A sweep's folder: its plan, a file for each point that is done, and results.csv. */
#ifndef CSSIM_EXPLORE_RESULTS_H
#define CSSIM_EXPLORE_RESULTS_H

#include "explore/json.h"
#include "explore/study.h"

#define RESULTS_PLAN "sweep.json"
#define RESULTS_CSV "results.csv"

/* Makes the folder, or checks that it holds the same sweep. Shards may do this at once. */
bool results_begin(const char *folder, const struct study *study, GError **error);

/* A point's row, or NULL if it is not done. */
json_object *results_get(const char *folder, size_t point);
bool results_put(const char *folder, size_t point, json_object *row, GError **error);

/* A list of every row; or NULL, with the number that are `missing`. */
json_object *results_get_all(const char *folder, const struct study *study, size_t *missing);
bool results_write_csv(const char *folder, const struct study *study, json_object *rows,
                       GError **error);

/* A sweep that was made earlier, whose runs are as they were. */
struct earlier_sweep {
    GPtrArray *texts;
    struct study_request request;
    struct study *study;
};

struct earlier_sweep *earlier_sweep_open(const char *folder, GError **error);
void earlier_sweep_free(struct earlier_sweep *sweep);
DEFINE_AUTO(earlier_sweep)

#endif
