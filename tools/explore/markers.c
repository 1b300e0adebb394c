#include "explore/markers.h"

#include "cssim/stm.h"
#include "support/pattern.h"
#include "tree/settings.h"

#include <string.h>

#define CHANNEL_PREFIX "stm:"

enum {
    START,
    END,
    /* Between two looks at the sink, which tell what a wrap overwrites. */
    LONGEST_PIECE = 64,
};

/* For each block and each marker: 1 more than the index of its instruction there, or 0. */
typedef uint16_t places_t[2];

struct markers {
    const struct study *study;
    bool are_channels;
    uint64_t channels[2];
    GHashTable *places; /* places_t[], by workload */
};

static GArray *find_addresses(const struct workload *workload, const char *text)
{
    GArray *addresses = g_array_new(false, false, sizeof(uint64_t));
    const char *plus = strrchr(text, '+');
    uint64_t number = 0;

    if (g_str_has_prefix(text, "0x") &&
        g_ascii_string_to_unsigned(text + 2, 16, 0, UINT64_MAX, &number, NULL)) {
        return g_array_append_val(addresses, number);
    }
    bool has_offset = plus && settings_parse(CSSIM_UNIT_NUMBER, plus + 1, &number);
    g_autofree char *pattern = has_offset ? g_strndup(text, (size_t)(plus - text)) : g_strdup(text);
    for (guint i = 1; i < workload->functions->len; i++) {
        const struct function *function = function_at(workload->functions, i);
        if (pattern_matches(pattern, function->name)) {
            g_array_append_vals(addresses, &(uint64_t){function->address + number}, 1);
        }
    }
    return addresses;
}

static bool place_marker(const struct workload *workload, const char *text, size_t which,
                         places_t *places)
{
    g_autoptr(GArray) addresses = find_addresses(workload, text);
    bool is_placed = false;

    for (uint32_t number = 1; number < workload->blocks->len; number++) {
        const struct cssim_block *block = workload_block(workload, number);
        for (guint k = 0; k < addresses->len; k++) {
            uint64_t offset = (g_array_index(addresses, uint64_t, k) | 1) - (block->address | 1);
            for (unsigned i = 0; offset < block->size && i < block->instructions; i++) {
                if (cssim_block_offset(block, i) == offset) {
                    places[number][which] = (uint16_t)(i + 1);
                    is_placed = true;
                }
            }
        }
    }
    return is_placed;
}

static bool place_markers(struct markers *markers, char *const *texts, GError **error)
{
    bool is_placed[2] = {false, false};

    for (guint i = 0; i < markers->study->workloads->len; i++) {
        struct workload *workload = markers->study->workloads->pdata[i];
        places_t *places = g_new0(places_t, workload->blocks->len);
        g_hash_table_insert(markers->places, workload, places);
        if (workload->options.filter_count > 0) {
            return fail(error, "%s was recorded with --filter; record it without", workload->path);
        }
        is_placed[START] |= place_marker(workload, texts[START], START, places);
        is_placed[END] |= place_marker(workload, texts[END], END, places);
    }
    return (is_placed[START] && is_placed[END]) ||
           fail(error, "no instruction ran at %s; the names are in the run's flow/symbols",
                texts[is_placed[START] ? END : START]);
}

static bool parse(struct markers *markers, const char *text, GError **error)
{
    g_auto(GStrv) texts = g_strsplit(text, ",", -1);

    if (g_strv_length(texts) != 2 || !*g_strstrip(texts[START]) || !*g_strstrip(texts[END]) ||
        strcmp(texts[START], texts[END]) == 0) {
        return fail(error, "give two different markers as START,END: symbols, addresses such as "
                           "0x400580, or channels such as " CHANNEL_PREFIX "4");
    }
    markers->are_channels = g_str_has_prefix(texts[START], CHANNEL_PREFIX) ||
                            g_str_has_prefix(texts[END], CHANNEL_PREFIX);
    if (!markers->are_channels) {
        return place_markers(markers, texts, error);
    }
    for (size_t i = START; i <= END; i++) {
        if (!g_str_has_prefix(texts[i], CHANNEL_PREFIX) ||
            !settings_parse(CSSIM_UNIT_NUMBER, texts[i] + strlen(CHANNEL_PREFIX),
                            &markers->channels[i])) {
            return fail(error, "give both markers as channels, such as stm:4,stm:5");
        }
    }
    return markers->study->request.is_as_recorded ||
           fail(error, "a sweep does not replay an STM's writes; give these markers to 'cssim "
                       "report' with the run");
}

struct markers *markers_new(const struct study *study, const char *text, GError **error)
{
    AUTO(markers) markers = g_new0(struct markers, 1);

    markers->study = study;
    markers->places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!parse(markers, text, error)) {
        g_prefix_error(error, "--markers %s: ", text);
        return NULL;
    }
    return g_steal_pointer(&markers);
}

void markers_free(struct markers *markers)
{
    g_hash_table_unref(markers->places);
    g_free(markers);
}

bool markers_are_channels(const struct markers *markers)
{
    return markers->are_channels;
}

struct sync {
    uint64_t position;
    uint64_t stored; /* by the sink */
};

struct follower {
    unsigned cpu;
    double instruction_nanoseconds;
    places_t *places;
    struct walk walk;
    uint32_t marked_block; /* that ends the piece, or 0 */
    GArray *syncs;
};

struct watch {
    struct trial *trial;
    struct pairs *pairs;
    struct follower followers[DESCRIPTION_MOST_CPUS];
};

static size_t cut(void *context, size_t lane, const uint32_t *words, size_t count)
{
    struct follower *follower = &((struct watch *)context)->followers[lane];
    size_t taken = 0;

    follower->marked_block = 0;
    while (taken < MIN(count, LONGEST_PIECE) && !follower->marked_block) {
        const struct cssim_block *block = workload_block(follower->walk.workload, words[taken]);
        if (!block) {
            taken += walk_event(&follower->walk, words + taken, count - taken);
            continue;
        }
        const uint16_t *places = follower->places[words[taken]];
        follower->marked_block = places[START] || places[END] ? words[taken] : 0;
        follower->walk.position += block->instructions;
        taken++;
    }
    return taken;
}

static void reached(void *context, size_t lane)
{
    struct watch *watch = context;
    const struct trial *trial = watch->trial;
    const struct follower *follower = &watch->followers[lane];
    const uint16_t *places = follower->places[follower->marked_block];
    const struct walk *walk = &follower->walk;
    double now =
        (double)(trial_now(trial) - trial->began_at) * 1e9 / (double)trial->design->bus_hertz;
    bool is_excluded = trial->players[lane].options.excluded_levels >> walk->level & 1;

    for (size_t i = 0; i < 2 && follower->marked_block; i++) {
        size_t which = i ^ (places[END] < places[START]);
        unsigned after = workload_block(walk->workload, follower->marked_block)->instructions;
        if (places[which]) {
            pairs_add(watch->pairs, follower->cpu,
                      (struct hit){which == END, is_excluded ? PAIR_EXCLUDED : PAIR_WHOLE,
                                   now + (places[which] - 1) * follower->instruction_nanoseconds,
                                   walk->position - after + places[which] - 1,
                                   walk->interruptions});
        }
    }
}

static void paused(void *context, size_t lane)
{
    struct watch *watch = context;
    pairs_break(watch->pairs, watch->followers[lane].cpu);
}

static void restarted(void *context, size_t lane, uint64_t position)
{
    struct watch *watch = context;
    struct sync sync = {
        position,
        trial_counter(watch->trial, watch->trial->design->route.sinks[lane], "bytes_stored")};

    g_array_append_val(watch->followers[lane].syncs, sync);
}

/* A decoder starts at the first sync that the buffer still holds. */
static uint64_t first_kept(const struct watch *watch, size_t lane)
{
    const GArray *syncs = watch->followers[lane].syncs;
    uint64_t lost = trial_overwritten(watch->trial, watch->trial->design->route.sinks[lane]);

    for (guint i = 0; i < syncs->len; i++) {
        if (g_array_index(syncs, struct sync, i).stored >= lost) {
            return g_array_index(syncs, struct sync, i).position;
        }
    }
    return UINT64_MAX;
}

static bool meets_gap(const GArray *gaps, const struct pair *pair)
{
    guint low = 0;

    for (guint high = gaps->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(gaps, struct gap, middle).until <= pair->first_position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < gaps->len && g_array_index(gaps, struct gap, low).from <= pair->last_position;
}

static void note_losses(const struct watch *watch, size_t lane)
{
    uint64_t kept = first_kept(watch, lane);

    for (guint i = 0; i < watch->pairs->all->len; i++) {
        struct pair *pair = &g_array_index(watch->pairs->all, struct pair, i);
        if (pair->cpu != watch->followers[lane].cpu || pair->fault) {
            continue;
        }
        if (meets_gap(watch->trial->players[lane].gaps, pair)) {
            pair->fault = PAIR_OVERFLOWED;
        } else if (pair->first_position < kept) {
            pair->fault = PAIR_OVERWRITTEN;
        }
    }
}

json_object *markers_measure(const struct markers *markers, struct trial *trial, GError **error)
{
    const struct description *description = trial->design->description;
    AUTO(pairs) pairs = pairs_new();
    struct watch watch = {trial, pairs};
    size_t lanes = markers->study->lanes->len;

    for (size_t i = 0; i < lanes; i++) {
        const struct workload *workload = study_lane(markers->study, i).workload;
        size_t cpu = description_node(description, trial->design->route.sources[i])->cpu;
        const struct cssim_node_config *node = description_node(description, cpu);
        watch.followers[i] = (struct follower){
            (unsigned)cpu,
            1e12 /
                (double)(cssim_node_config_get(node, "clock") * cssim_node_config_get(node, "ipc")),
            g_hash_table_lookup(markers->places, workload),
            {workload},
            .syncs = g_array_new(false, false, sizeof(struct sync)),
        };
    }
    trial->probe = (struct probe){&watch, cut, reached, paused, restarted};
    bool has_run = trial_run(trial, error);
    trial->probe = (struct probe){0};
    for (size_t i = 0; i < lanes; i++) {
        note_losses(&watch, i);
        g_array_unref(watch.followers[i].syncs);
    }
    return has_run ? pairs_describe(pairs) : NULL;
}

json_object *markers_measure_channels(const struct markers *markers)
{
    const struct description *description = markers->study->description;
    const struct workload *workload = markers->study->workloads->pdata[0];
    double cycle = 1e9 / (double)description_setting(description, CSSIM_KIND_BUS, "clock");
    AUTO(flow_reader) reader = flow_reader_new(workload->events, NULL);
    AUTO(pairs) pairs = pairs_new();
    struct walk walks[DESCRIPTION_MOST_CPUS] = {0};
    struct flow_record record;
    const uint32_t *words;

    while (flow_reader_next(reader, &record, &words, NULL)) {
        size_t count = record.size / sizeof(*words);
        if (record.type == FLOW_WORDS && record.node < description->nodes->len) {
            struct walk *walk = &walks[description_node(description, record.node)->cpu];
            for (size_t i = 0; i < count;) {
                i += words[i] < CSSIM_EVENT_FIRST ? 1 : walk_event(walk, words + i, count - i);
            }
        } else if (record.type == FLOW_STIMULUS) {
            struct flow_stimulus write;
            memcpy(&write, words, sizeof(write));
            uint64_t channel = write.offset / CSSIM_STM_CHANNEL_BYTES;
            unsigned cpu = write.cpu % DESCRIPTION_MOST_CPUS;
            if (channel == markers->channels[START] || channel == markers->channels[END]) {
                pairs_add(pairs, cpu,
                          (struct hit){channel == markers->channels[END],
                                       write.dropped ? PAIR_DROPPED : PAIR_WHOLE,
                                       (double)record.value * cycle, 0, walks[cpu].interruptions});
            }
        }
    }
    for (unsigned cpu = 0; cpu < DESCRIPTION_MOST_CPUS; cpu++) {
        pairs_break(pairs, cpu);
    }
    return pairs_describe(pairs);
}
