#include "explore/pairs.h"

enum {
    HISTOGRAM_BARS = 40,
    MOST_LISTED = 200,
};

static const char *const reasons[PAIR_FAULTS] = {
    [PAIR_OVERFLOWED] = "the FIFO overflowed",
    [PAIR_OVERWRITTEN] = "the buffer wrapped over it",
    [PAIR_DROPPED] = "the STM dropped a marker",
    [PAIR_EXCLUDED] = "a marker is at a level that is not traced",
    [PAIR_NO_START] = "an end had no start",
    [PAIR_NO_END] = "tracing stopped before its end",
};

struct pairs *pairs_new(void)
{
    struct pairs *pairs = g_new0(struct pairs, 1);

    pairs->all = g_array_new(false, false, sizeof(struct pair));
    for (size_t cpu = 0; cpu < DESCRIPTION_MOST_CPUS; cpu++) {
        pairs->open[cpu] = g_array_new(false, false, sizeof(struct hit));
    }
    return pairs;
}

void pairs_free(struct pairs *pairs)
{
    for (size_t cpu = 0; cpu < DESCRIPTION_MOST_CPUS; cpu++) {
        g_array_unref(pairs->open[cpu]);
    }
    g_array_unref(pairs->all);
    g_free(pairs);
}

static void add_pair(struct pairs *pairs, unsigned cpu, const struct hit *start,
                     const struct hit *end, enum pair_fault fault)
{
    struct pair pair = {
        .cpu = cpu,
        .fault = fault,
        .is_interleaved = end->number - start->number > 1,
        .is_interrupted = end->interruptions != start->interruptions,
        .first_position = start->position,
        .last_position = end->position,
        .began_at = start->nanoseconds,
        .nanoseconds = MAX(end->nanoseconds - start->nanoseconds, 0),
    };
    g_array_append_val(pairs->all, pair);
}

void pairs_add(struct pairs *pairs, unsigned cpu, struct hit hit)
{
    GArray *open = pairs->open[cpu];

    hit.number = pairs->hits[cpu]++;
    if (!hit.is_end) {
        g_array_append_val(open, hit);
    } else if (open->len == 0) {
        add_pair(pairs, cpu, &hit, &hit, PAIR_NO_START);
    } else {
        const struct hit *start = &g_array_index(open, struct hit, open->len - 1);
        add_pair(pairs, cpu, start, &hit, start->fault ? start->fault : hit.fault);
        g_array_set_size(open, open->len - 1);
    }
}

void pairs_break(struct pairs *pairs, unsigned cpu)
{
    for (guint i = 0; i < pairs->open[cpu]->len; i++) {
        const struct hit *start = &g_array_index(pairs->open[cpu], struct hit, i);
        add_pair(pairs, cpu, start, start, PAIR_NO_END);
    }
    g_array_set_size(pairs->open[cpu], 0);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void describe_times(json_object *result, GArray *times)
{
    g_array_sort(times, compare_times);
    const double *sorted = (const void *)times->data;
    size_t count = times->len;
    uint64_t bars[HISTOGRAM_BARS] = {0};
    double width = MAX((sorted[count - 1] - sorted[0]) / HISTOGRAM_BARS, 1);
    double sum = 0;

    for (size_t i = 0; i < count; i++) {
        sum += sorted[i];
        bars[MIN((size_t)((sorted[i] - sorted[0]) / width), HISTOGRAM_BARS - 1)]++;
    }
    json_put(result, "min_ns", json_real(sorted[0]));
    json_put(result, "median_ns", json_real(sorted[(count - 1) / 2]));
    json_put(result, "mean_ns", json_real(sum / (double)count));
    json_put(result, "p99_ns", json_real(sorted[(count * 99 + 99) / 100 - 1]));
    json_put(result, "max_ns", json_real(sorted[count - 1]));
    json_put(result, "bar_ns", json_real(width));
    json_object *list = json_put_list(result, "bars");
    for (size_t i = 0; i < HISTOGRAM_BARS; i++) {
        json_append(list, json_object_new_uint64(bars[i]));
    }
}

static void describe_counts(json_object *object, const uint64_t *counts)
{
    static const char *const classes[] = {"complete", "interrupted", "interleaved", "incomplete"};

    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        stats_set_number(object, classes[i], counts[i]);
    }
}

json_object *pairs_describe(const struct pairs *pairs)
{
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(double));
    json_object *result = json_object_new_object();
    json_object *listed = json_put_list(result, "first_incomplete");
    uint64_t counts[DESCRIPTION_MOST_CPUS][4] = {0};
    uint64_t totals[4] = {0};
    uint64_t faults[PAIR_FAULTS] = {0};

    for (guint i = 0; i < pairs->all->len; i++) {
        const struct pair *pair = &g_array_index(pairs->all, struct pair, i);
        size_t column = pair->fault ? 3 : pair->is_interleaved ? 2 : pair->is_interrupted;
        counts[pair->cpu][column]++;
        totals[column]++;
        faults[pair->fault]++;
        if (column == 0) {
            g_array_append_val(times, pair->nanoseconds);
        } else if (pair->fault && stats_length(listed) < MOST_LISTED) {
            json_object *entry = json_append_object(listed);
            stats_set_number(entry, "cpu", pair->cpu);
            json_put(entry, "at_us", json_real(pair->began_at / 1000));
            stats_set_text(entry, "reason", reasons[pair->fault]);
        }
    }
    describe_counts(result, totals);
    json_object *cpus = json_put_list(result, "cpus");
    for (unsigned cpu = 0; cpu < DESCRIPTION_MOST_CPUS; cpu++) {
        if (pairs->hits[cpu]) {
            json_object *entry = json_append_object(cpus);
            stats_set_number(entry, "cpu", cpu);
            describe_counts(entry, counts[cpu]);
        }
    }
    json_object *causes = json_put_list(result, "reasons");
    for (size_t fault = PAIR_WHOLE + 1; fault < PAIR_FAULTS; fault++) {
        if (faults[fault]) {
            json_object *entry = json_append_object(causes);
            stats_set_text(entry, "reason", reasons[fault]);
            stats_set_number(entry, "count", faults[fault]);
        }
    }
    if (times->len > 0) {
        describe_times(result, times);
    }
    return result;
}
