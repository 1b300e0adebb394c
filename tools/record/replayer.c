#include "record/replayer.h"

#include "formats/symbols.h"
#include "record/filter_spec.h"
#include "record/provenance.h"

#include <string.h>

struct mapping {
    uint64_t address;
    struct flow_mapping extent;
    char *path;
};

struct replayer {
    const char *path;
    json_object *stats;
    struct provenance *earlier;
    struct trace_request request;
    GBytes *tree;
    struct flow_reader *reader;
    char *symbols;
    struct recording *recording;
    uint32_t thread;
    GQueue mappings; /* struct mapping: see take_mapping */
};

static void free_mapping(void *mapping)
{
    g_free(((struct mapping *)mapping)->path);
    g_free(mapping);
}

void replayer_free(struct replayer *replayer)
{
    g_queue_clear_full(&replayer->mappings, free_mapping);
    g_clear_pointer(&replayer->recording, recording_free);
    g_clear_pointer(&replayer->reader, flow_reader_free);
    g_clear_pointer(&replayer->earlier, provenance_free);
    json_object_put(replayer->stats);
    g_strfreev(replayer->request.settings);
    g_bytes_unref(replayer->tree);
    g_free(replayer->symbols);
    g_free(replayer);
}

static bool load(struct replayer *r, GError **error)
{
    g_autoptr(GBytes) events = NULL;
    g_autoptr(GBytes) symbols = NULL;

    if (!(r->stats = stats_read(r->path, error)) || !stats_require_flow(r->stats, error)) {
        return false;
    }
    if (stats_is_boot(r->stats)) {
        return fail(error, "the flow of a boot lacks the guest's memory and register reads; replay "
                           "takes a run of record");
    }
    if (g_strcmp0(stats_string(r->stats, "made_by"), "run") == 0) {
        return fail(error, "it is the run of a scenario; give that to `cssim run` again, or replay "
                           "the folder snapshot/ in it");
    }
    if (!(r->earlier = provenance_read(r->stats, error)) ||
        !(r->tree = run_directory_read(r->path, FLOW_PLATFORM, error)) ||
        !(symbols = run_directory_read(r->path, FLOW_SYMBOLS, error)) ||
        !(events = run_directory_read(r->path, FLOW_EVENTS, error))) {
        return false;
    }
    r->symbols = g_strndup(g_bytes_get_size(symbols) ? g_bytes_get_data(symbols, NULL) : "",
                           g_bytes_get_size(symbols));
    return (r->reader = flow_reader_new(events, error)) != NULL;
}

/* Another platform drops the earlier settings, and another way to capture drops the earlier one. */
static void merge(struct replayer *r, const struct trace_request *changes)
{
    const struct trace_request *earlier = &r->earlier->request;
    g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
    struct trace_request *request = &r->request;

    *request = *changes;
    if (!changes->platform) {
        request->platform = earlier->platform;
        request->cpus = changes->cpus ? changes->cpus : earlier->cpus;
        g_strv_builder_addv(settings, (const char **)earlier->settings);
    }
    if (changes->settings) {
        g_strv_builder_addv(settings, (const char **)changes->settings);
    }
    request->settings = g_strv_builder_end(settings);
    if (!changes->event && !changes->buffer_size && !changes->software_fifo) {
        request->buffer_size = earlier->buffer_size;
        request->software_fifo = earlier->software_fifo;
    }
    request->event = changes->event ? changes->event : earlier->event;
}

static bool take_content(struct replayer *r, GError **error)
{
    enum detail needed = r->recording->content.detail;
    enum detail held = r->earlier->content.detail;

    r->recording->content = r->earlier->content;
    if (needed <= held) {
        return true;
    }
    if (needed == DETAIL_CONDITIONS) {
        return fail(error,
                    "%s: its flow lacks the conditions of instructions, which an ETMv3 needs; "
                    "record the program with -p etm3",
                    r->path);
    }
    return fail(error,
                "%s: its flow lacks %sthe addresses and values of loads and stores, which data "
                "trace needs; record the program with -p etm3 -e cs_etm/data_addresses/u",
                r->path, held < DETAIL_CONDITIONS ? "the conditions of instructions and " : "");
}

static bool start(struct replayer *r, GError **error)
{
    g_autofree char *name = g_path_get_basename(r->earlier->outcome.arguments[0]);
    const char *program = r->earlier->outcome.path;
    struct recording *recording = r->recording;

    return (recording->filters = r->request.filters
                                     ? filter_spec_parse(r->request.filters, program, error)
                                     : g_array_ref(r->earlier->filters)) &&
           (recording->data_ranges =
                r->request.data_range
                    ? filter_spec_parse_data(r->request.data_range, program, error)
                    : g_array_ref(r->earlier->data_ranges)) &&
           recording_start(recording, name, error);
}

static bool flow_is_damaged(const struct replayer *r, GError **error)
{
    return fail(error, "%s: " FLOW_EVENTS " is damaged: it is not the flow of a program", r->path);
}

static bool add_mappings(struct replayer *r, GError **error)
{
    bool added = true;

    for (struct mapping *mapping; added && (mapping = g_queue_pop_head(&r->mappings));) {
        added = recording_add_mapping(r->recording, mapping->address, mapping->extent.size,
                                      mapping->extent.file_offset, mapping->path, error);
        free_mapping(mapping);
    }
    return added;
}

/* Moving a new filter interrupts the thread, at an address that only its next words tell. */
static bool take_mapping(struct replayer *r, const struct flow_record *record,
                         const uint32_t *payload, GError **error)
{
    const struct scheduler *scheduler = r->recording->scheduler;
    struct mapping *mapping = g_new(struct mapping, 1);
    bool may_interrupt = (r->request.filters || r->request.data_range) && scheduler->in_turn &&
                         !scheduler->in_kernel;

    mapping->address = record->value;
    memcpy(&mapping->extent, payload, sizeof(mapping->extent));
    mapping->path = g_strndup((const char *)payload + sizeof(mapping->extent),
                              record->size - sizeof(mapping->extent));
    g_queue_push_tail(&r->mappings, mapping);
    return may_interrupt || add_mappings(r, error);
}

static bool arrive(struct replayer *r, uint64_t address, GError **error)
{
    scheduler_note_address(r->recording->scheduler, address);
    return add_mappings(r, error);
}

/* The scheduler feeds exceptions and contexts apart, so such a record holds nothing else. */
static bool take_words(struct replayer *r, const uint32_t *words, size_t count, GError **error)
{
    struct scheduler *scheduler = r->recording->scheduler;
    const GArray *blocks = r->recording->machine->blocks;
    struct cssim_event event;

    if (count > 0 && *words > 0 && *words < blocks->len) {
        return arrive(r, g_array_index(blocks, struct cssim_block, *words).address, error) &&
               scheduler_run_blocks(scheduler, r->thread, words, count, error);
    }
    if (count == 0 || cssim_event_unpack(words, count, &event) != count) {
        return flow_is_damaged(r, error);
    }
    if (event.type == CSSIM_EVENT_EXCEPTION) {
        return arrive(r, event.return_address, error) &&
               scheduler_take_exception(scheduler, r->thread, event.exception, event.return_address,
                                        error);
    }
    r->thread = event.context.context_id - CHANNEL_GUEST_PID;
    return (event.type == CSSIM_EVENT_CONTEXT && r->thread < SCHEDULER_MOST_THREADS) ||
           flow_is_damaged(r, error);
}

static bool take_record(struct replayer *r, const struct flow_record *record,
                        const uint32_t *payload, GError **error)
{
    struct flow_code code;

    if (flow_record_code(record, payload, &code)) {
        machine_add_block(r->recording->machine, &code);
    } else if (record->type == FLOW_WORDS) {
        return take_words(r, payload, record->size / sizeof(*payload), error) &&
               recording_check(r->recording, error);
    } else if (record->type == FLOW_MAPPING) {
        return take_mapping(r, record, payload, error);
    }
    return true;
}

static bool follow_flow(struct replayer *r, GError **error)
{
    struct flow_record record;
    const uint32_t *payload;
    GError *damage = NULL;

    while (flow_reader_next(r->reader, &record, &payload, &damage)) {
        if (!take_record(r, &record, payload, error)) {
            return false;
        }
    }
    if (damage) {
        g_propagate_prefixed_error(error, damage, "%s: ", r->path);
        return false;
    }
    return (r->recording->scheduler->thread_count > 0 && recording_has_sound_flow(r->recording)) ||
           flow_is_damaged(r, error);
}

struct replayer *replayer_new(const char *path, const struct trace_request *changes, GError **error)
{
    AUTO(replayer) r = g_new0(struct replayer, 1);

    r->path = path;
    if (!load(r, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    merge(r, changes);
    bool is_sound = run_directory_require_apart(path, changes->output, error) &&
                    (r->recording = recording_new(&r->request, changes->platform ? NULL : r->tree,
                                                  r->earlier->content.is_aarch32, error)) &&
                    take_content(r, error);
    return is_sound ? g_steal_pointer(&r) : NULL;
}

const struct description *replayer_description(const struct replayer *replayer)
{
    return replayer->recording->description;
}

bool replayer_run(struct replayer *replayer, GError **error)
{
    struct replayer *r = replayer;

    if (!start(r, error)) {
        return false;
    }
    code_map_follow_run(r->recording->code, r->path, r->stats);
    return follow_flow(r, error) &&
           recording_finish(r->recording, &r->earlier->outcome, r->symbols, error);
}

bool replay_run(const char *path, const struct trace_request *changes, GError **error)
{
    AUTO(replayer) replayer = replayer_new(path, changes, error);
    return replayer && replayer_run(replayer, error);
}
