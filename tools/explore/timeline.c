#include "explore/timeline.h"

#include <string.h>

enum {
    MOST_STEPS = 512,
    FIRST_STEP_CYCLES = 32,
    SAMPLES_PER_STEP = 32,
    BEAT_BYTES = 4,
};

enum measure {
    MEASURE_BANDWIDTH,
    MEASURE_LOST,
    MEASURE_LEVEL,
    MEASURES,
};

struct series {
    enum measure measure;
    size_t node;
    uint64_t capacity;
    uint64_t total;
    uint64_t values[MOST_STEPS]; /* the sum of each step, or the highest level seen in it */
};

struct timeline {
    const struct trial *trial;
    GArray *series;
    uint64_t step_cycles;
    uint64_t next_sample;
    size_t step;
};

#define SERIES(timeline, index) (&g_array_index((timeline)->series, struct series, index))

static const struct synthetic *synthetic_at(const struct design *design, size_t node)
{
    for (guint i = 0; i < design->synthetics->len; i++) {
        if (g_array_index(design->synthetics, struct synthetic, i).node == node) {
            return &g_array_index(design->synthetics, struct synthetic, i);
        }
    }
    return NULL;
}

static void add_series(struct timeline *timeline, enum measure measure, size_t node,
                       uint64_t capacity)
{
    for (guint i = 0; i < timeline->series->len; i++) {
        if (SERIES(timeline, i)->measure == measure && SERIES(timeline, i)->node == node) {
            return;
        }
    }
    g_array_append_vals(timeline->series, &(struct series){measure, node, capacity}, 1);
}

static void add_path(struct timeline *timeline, size_t source)
{
    const struct design *design = timeline->trial->design;
    const struct synthetic *synthetic = synthetic_at(design, source);

    add_series(timeline, MEASURE_BANDWIDTH, source, 0);
    add_series(timeline, MEASURE_LOST, source, 0);
    for (size_t node = source;;) {
        const struct cssim_node_config *config = description_node(design->description, node);
        int link = design->route.next_link[node];
        uint64_t capacity = config->kind == CSSIM_KIND_ETF && link >= 0
                                ? cssim_node_config_get(config, "ram-size")
                                : cssim_node_config_get(config, "fifo-size");
        capacity = node == source && synthetic ? synthetic->fifo_size : capacity;
        if (capacity > 0 && config->kind != CSSIM_KIND_TRBE) {
            add_series(timeline, MEASURE_LEVEL, node, capacity);
        }
        if (link < 0) {
            return;
        }
        node = description_link(design->description, (size_t)link)->to;
    }
}

struct timeline *timeline_new(const struct trial *trial)
{
    struct timeline *timeline = g_new(struct timeline, 1);

    *timeline = (struct timeline){trial, g_array_new(false, false, sizeof(struct series)),
                                  FIRST_STEP_CYCLES};
    for (size_t i = 0; i < trial->design->route.source_count; i++) {
        add_path(timeline, trial->design->route.sources[i]);
    }
    for (guint i = 0; i < trial->design->sinks->len; i++) {
        add_series(timeline, MEASURE_BANDWIDTH,
                   g_array_index(trial->design->sinks, struct sink_plan, i).node, 0);
    }
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    g_array_unref(timeline->series);
    g_free(timeline);
}

static uint64_t level_of(const struct trial *trial, size_t node)
{
    const struct synthetic *synthetic = synthetic_at(trial->design, node);
    struct cssim_gauge gauges[CSSIM_MAX_GAUGES];
    uint64_t level = synthetic ? synthetic->level : 0;

    /* An ETF on the way is all one queue of beats. */
    for (size_t i = 0, count = cssim_platform_gauges(trial->machine->platform, node, gauges);
         i < count; i++) {
        if (strcmp(gauges[i].name, "fifo_bytes") == 0) {
            level = gauges[i].value;
        } else if (strcmp(gauges[i].name, "in0_beats") == 0) {
            level = gauges[i].value * BEAT_BYTES;
        }
    }
    return level;
}

static void halve(struct timeline *timeline)
{
    for (guint i = 0; i < timeline->series->len; i++) {
        struct series *series = SERIES(timeline, i);
        for (size_t step = 0; step < MOST_STEPS; step++) {
            uint64_t a = 2 * step < MOST_STEPS ? series->values[2 * step] : 0;
            uint64_t b = 2 * step < MOST_STEPS ? series->values[2 * step + 1] : 0;
            series->values[step] = series->measure == MEASURE_LEVEL ? MAX(a, b) : a + b;
        }
    }
    timeline->step_cycles *= 2;
    timeline->step /= 2;
}

/* What has happened since the last sample belongs to that sample's step. */
static void take_sample(struct timeline *timeline, bool has_flushed)
{
    const struct trial *trial = timeline->trial;

    for (guint i = 0; i < timeline->series->len; i++) {
        struct series *series = SERIES(timeline, i);
        uint64_t *value = &series->values[timeline->step];
        uint64_t lost = trial_counter(trial, series->node, "bytes_lost");
        if (series->measure == MEASURE_LEVEL) {
            /* A FIFO that has overflowed was full, however soon it drained. */
            uint64_t level =
                lost > series->total ? series->capacity : level_of(trial, series->node);
            *value = MAX(*value, MIN(level, series->capacity));
            series->total = lost;
            continue;
        }
        uint64_t stored = trial_counter(trial, series->node, "bytes_stored");
        uint64_t total = series->measure == MEASURE_LOST
                             ? lost
                             : stored + trial_counter(trial, series->node, "bytes_written");
        /* The last flush takes time of its own, after the last step. */
        if (has_flushed && stored > 0) {
            continue;
        }
        *value += total - series->total;
        series->total = total;
    }
}

uint64_t timeline_sample(struct timeline *timeline)
{
    uint64_t now = trial_now(timeline->trial);
    uint64_t elapsed = now - timeline->trial->began_at;

    if (now >= timeline->next_sample) {
        take_sample(timeline, false);
        while (elapsed / timeline->step_cycles >= MOST_STEPS) {
            halve(timeline);
        }
        uint64_t period = timeline->step_cycles / SAMPLES_PER_STEP;
        timeline->step = elapsed / timeline->step_cycles;
        timeline->next_sample = now + period - elapsed % period;
    }
    return timeline->next_sample;
}

json_object *timeline_finish(struct timeline *timeline)
{
    static const char *const keys[MEASURES] = {"bandwidth", "lost", "levels"};
    const struct design *design = timeline->trial->design;
    double microseconds = (double)timeline->step_cycles * 1e6 / (double)design->bus_hertz;
    json_object *result = json_object_new_object();

    take_sample(timeline, true);
    json_put(result, "step_us", json_real(microseconds));
    for (size_t measure = 0; measure < MEASURES; measure++) {
        json_put_list(result, keys[measure]);
    }
    for (guint i = 0; i < timeline->series->len; i++) {
        const struct series *series = SERIES(timeline, i);
        json_object *entry =
            json_append_object(json_object_object_get(result, keys[series->measure]));
        /* In MB/s, bytes and percent. */
        const double scales[MEASURES] = {1 / microseconds, 1,
                                         100 / (double)MAX(series->capacity, 1)};
        stats_set_text(entry, "name", design_name(design, series->node));
        json_object *values = json_put_list(entry, "values");
        for (size_t step = 0; step <= timeline->step; step++) {
            json_append(values, json_real((double)series->values[step] * scales[series->measure]));
        }
    }
    return result;
}
