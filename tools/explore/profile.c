#include "explore/profile.h"

#include "explore/packet_mix.h"
#include "explore/timeline.h"

#include <string.h>

enum {
    MOST_FUNCTIONS = 20,
    LONGEST_NAME = 200,
};

struct cost {
    const char *name;
    uint64_t instructions;
    uint64_t bytes;
};

/*
 * A branch is traced when the next block begins. So a piece ends with the first block of another
 * function, and all its bytes belong to the function before that.
 */
struct piece {
    const uint32_t *end;
    struct cost *cost;
    bool has_run; /* the function has, while traced */
    /* The unit's bytes up to its end. */
    uint64_t written;
    uint64_t lost;
};

struct lane_profile {
    struct walk walk;
    uint8_t excluded_levels;
    struct cost *costs;   /* by function */
    struct piece *pieces; /* of the words that the lane was last shown */
    size_t piece_room;
    size_t piece_count;
    size_t current;
    uint32_t running; /* the function of the last block in them */
    uint64_t bytes_written;
    uint64_t bytes_charged; /* less, until some instruction has been traced */
    uint64_t bytes_lost;
    struct trace_sample sample;
};

struct profile {
    struct timeline *timeline;
    struct lane_profile lanes[DESCRIPTION_MOST_CPUS];
};

/* What overflowed was made too. The last piece has all that came until now. */
static void charge_pieces(struct lane_profile *lane)
{
    for (size_t i = 0; i < lane->piece_count; i++) {
        const struct piece *piece = &lane->pieces[i];
        const uint64_t written = i + 1 < lane->piece_count ? piece->written : lane->sample.total;
        if (piece->has_run && written > lane->bytes_written) {
            piece->cost->bytes += written - lane->bytes_charged;
            lane->bytes_charged = written;
        }
        piece->cost->bytes += piece->lost - lane->bytes_lost;
        lane->bytes_written = written;
        lane->bytes_lost = piece->lost;
    }
    lane->bytes_written = lane->sample.total;
    lane->piece_count = lane->current = 0;
}

static const uint32_t *add_piece(struct lane_profile *lane, const uint32_t *word,
                                 const uint32_t *end)
{
    const struct workload *workload = lane->walk.workload;
    const uint32_t charged = lane->running;
    uint32_t running = charged;

    while (word < end && running == charged) {
        const struct cssim_block *block = workload_block(workload, *word);
        if (!block) {
            word += walk_event(&lane->walk, word, (size_t)(end - word));
            continue;
        }
        running = workload_owner(workload, *word++);
        if (!(lane->excluded_levels >> lane->walk.level & 1)) {
            lane->costs[running].instructions += block->instructions;
        }
    }
    lane->running = running;
    lane->pieces[lane->piece_count++] = (struct piece){
        word, &lane->costs[charged], lane->costs[charged].instructions > 0, 0, lane->bytes_lost};
    return word;
}

static size_t cut(void *context, size_t index, const uint32_t *words, size_t count)
{
    struct lane_profile *lane = &((struct profile *)context)->lanes[index];

    charge_pieces(lane);
    if (lane->piece_room < count) {
        lane->pieces = g_renew(struct piece, lane->pieces, count);
        lane->piece_room = count;
    }
    for (const uint32_t *word = words; word < words + count;) {
        word = add_piece(lane, word, words + count);
    }
    return (size_t)(lane->pieces->end - words);
}

static size_t extend(void *context, size_t index, const uint32_t *end, uint64_t written,
                     uint64_t lost)
{
    struct lane_profile *lane = &((struct profile *)context)->lanes[index];

    while (lane->pieces[lane->current].end > end) {
        lane->current--;
    }
    struct piece *piece = &lane->pieces[lane->current];
    piece->written = written;
    piece->lost = lost;
    return lane->current + 1 < lane->piece_count ? (size_t)(lane->pieces[++lane->current].end - end)
                                                 : 0;
}

static void written(void *context, size_t index, const uint8_t *data, size_t size)
{
    trace_sample_add(&((struct profile *)context)->lanes[index].sample, data, size);
}

static uint64_t sample(void *context)
{
    return timeline_sample(((struct profile *)context)->timeline);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct cost *)a)->name, ((const struct cost *)b)->name);
}

static int by_bytes(const void *left, const void *right)
{
    const struct cost *a = left;
    const struct cost *b = right;

    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

/* Functions of one name count together, whichever CPU ran them. */
static GArray *gather_costs(const struct profile *profile, size_t lanes)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct cost));
    GArray *merged = g_array_new(false, false, sizeof(struct cost));

    for (const struct lane_profile *lane = profile->lanes; lane < profile->lanes + lanes; lane++) {
        for (guint i = 0; i < lane->walk.workload->functions->len; i++) {
            lane->costs[i].name = function_at(lane->walk.workload->functions, i)->name;
            g_array_append_vals(all, &lane->costs[i], lane->costs[i].instructions > 0);
        }
    }
    g_array_sort(all, by_name);
    for (guint i = 0; i < all->len; i++) {
        const struct cost *cost = &g_array_index(all, struct cost, i);
        if (i == 0 || by_name(cost - 1, cost) != 0) {
            g_array_append_vals(merged, &(struct cost){cost->name}, 1);
        }
        g_array_index(merged, struct cost, merged->len - 1).instructions += cost->instructions;
        g_array_index(merged, struct cost, merged->len - 1).bytes += cost->bytes;
    }
    g_array_sort(merged, by_bytes);
    return merged;
}

static void describe_functions(const struct profile *profile, size_t lanes, json_object *page)
{
    g_autoptr(GArray) costs = gather_costs(profile, lanes);
    json_object *list = json_put_list(page, "functions");
    uint64_t instructions = 0;

    for (guint i = 0; i < costs->len; i++) {
        const struct cost *cost = &g_array_index(costs, struct cost, i);
        instructions += cost->instructions;
        if (i < MOST_FUNCTIONS) {
            json_object *entry = json_append_object(list);
            g_autofree char *name = g_strndup(cost->name, LONGEST_NAME);
            stats_set_text(entry, "name", name);
            stats_set_number(entry, "instructions", cost->instructions);
            stats_set_number(entry, "bytes", cost->bytes);
        }
    }
    stats_set_number(page, "instructions", instructions);
}

static bool describe_packets(const struct profile *profile, const struct trial *trial,
                             json_object *page, GError **error)
{
    double bytes[PACKET_CLASSES] = {0};
    bool is_sampled = false;

    for (size_t i = 0; i < trial->design->study->lanes->len; i++) {
        is_sampled |= profile->lanes[i].sample.stride > 1 || profile->lanes[i].bytes_lost > 0;
        if (!trace_sample_classify(
                &profile->lanes[i].sample,
                machine_describe_source(trial->machine, trial->design->route.sources[i]),
                profile->lanes[i].bytes_lost, bytes, error)) {
            return false;
        }
    }
    json_put(page, "packets_are_sampled", json_object_new_boolean(is_sampled));
    json_object *list = json_put_list(page, "packets");
    for (size_t i = 0; i < PACKET_CLASSES; i++) {
        if (bytes[i] > 0) {
            json_object *entry = json_append_object(list);
            stats_set_text(entry, "name", packet_class_names[i]);
            json_put(entry, "bytes", json_real(bytes[i]));
        }
    }
    return true;
}

bool profile_trial(struct trial *trial, json_object *page, GError **error)
{
    const struct study *study = trial->design->study;
    AUTO(timeline) timeline = timeline_new(trial);
    struct profile profile = {timeline};

    for (size_t i = 0; i < study->lanes->len; i++) {
        const struct workload *workload = study_lane(study, i).workload;
        profile.lanes[i] = (struct lane_profile){{workload},
                                                 trial->players[i].options.excluded_levels,
                                                 g_new0(struct cost, workload->functions->len)};
        trace_sample_init(&profile.lanes[i].sample);
    }
    trial->probe =
        (struct probe){&profile, cut, .written = written, .sample = sample, .extend = extend};
    bool is_sound = trial_run(trial, error);
    for (size_t i = 0; is_sound && i < study->lanes->len; i++) {
        charge_pieces(&profile.lanes[i]);
    }
    is_sound = is_sound && describe_packets(&profile, trial, page, error);
    trial->probe = (struct probe){0};
    json_put(page, "timeline", timeline_finish(timeline));
    describe_functions(&profile, study->lanes->len, page);
    for (size_t i = 0; i < study->lanes->len; i++) {
        trace_sample_clear(&profile.lanes[i].sample);
        g_free(profile.lanes[i].costs);
        g_free(profile.lanes[i].pieces);
    }
    return is_sound;
}
