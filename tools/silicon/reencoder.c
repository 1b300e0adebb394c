#include "silicon/reencoder.h"

#include "formats/frames.h"
#include "silicon/element_reader.h"
#include "silicon/passage.h"

#include <inttypes.h>
#include <string.h>

enum {
    LARGEST_BUFFER_MIB = 256,
    LARGEST_SNAPSHOT_GIB = 16,
};

struct stream {
    unsigned id;
    GByteArray *bytes;
};

static gboolean keep_byte(void *context, unsigned id, uint8_t byte, size_t offset)
{
    struct stream *stream = context;

    (void)offset;
    if (id == stream->id) {
        g_byte_array_append(stream->bytes, &byte, 1);
    }
    return true;
}

static GBytes *bytes_of_source(const struct trace_source *source, GBytes *buffer)
{
    if (source->is_raw) {
        return g_bytes_ref(buffer);
    }
    struct stream stream = {source->ids.trace_id % FRAME_IDS, g_byte_array_new()};
    frames_walk(g_bytes_get_data(buffer, NULL), g_bytes_get_size(buffer), keep_byte, &stream);
    return g_byte_array_free_to_bytes(stream.bytes);
}

/* Those that begin at the same element, and have the same bytes. */
static uint64_t count_identical(const struct element_reading *theirs,
                                const struct element_reading *ours)
{
    uint64_t identical = 0;

    for (guint i = 0, k = 0; i < theirs->packets->len && k < ours->packets->len;) {
        const struct packet_place *a = &g_array_index(theirs->packets, struct packet_place, i);
        const struct packet_place *b = &g_array_index(ours->packets, struct packet_place, k);
        identical +=
            a->first_element == b->first_element && a->size == b->size &&
            memcmp(theirs->forms->data + a->offset, ours->forms->data + b->offset, a->size) == 0;
        i += a->first_element <= b->first_element;
        k += b->first_element <= a->first_element;
    }
    return identical;
}

/* Replaces a source's bytes with those of `unit`, and describes the fit in `entry`. */
static bool reencode(const struct trace_source *source, const struct trace_source *unit,
                     GBytes **bytes, json_object *entry, GError **error)
{
    g_autoptr(GBytes) captured = g_steal_pointer(bytes);
    AUTO(element_reading) theirs = element_reading_new(source, unit, captured, error);

    if (!theirs) {
        return false;
    }
    *bytes = g_byte_array_free_to_bytes(g_steal_pointer(&theirs->repacked));
    AUTO(element_reading) ours = element_reading_new(unit, unit, *bytes, error);
    if (!ours) {
        return false;
    }
    stats_set_text(entry, "captured_as", source->name);
    stats_set_number(entry, "packets", theirs->packets->len);
    stats_set_number(entry, "identical_packets", count_identical(theirs, ours));
    stats_set_number(entry, "elements", theirs->element_count);
    stats_set_number(entry, "unread_bytes", theirs->unread_bytes);
    json_object_object_add(entry, "same_elements",
                           json_object_new_boolean(theirs->digest == ours->digest));
    return true;
}

static bool print_fit(json_object *entry)
{
    uint64_t packets = stats_number(entry, "packets");
    uint64_t identical = stats_number(entry, "identical_packets");
    uint64_t hundredths = 10000 * identical / packets;
    bool is_same = stats_number(entry, "same_elements");

    printf("%s: %" PRIu64 " of %" PRIu64 " packets identical (%" PRIu64 ".%02" PRIu64
           "%%), %s elements; %" PRIu64 " bytes unread\n",
           stats_string(entry, "captured_as"), identical, packets, hundredths / 100,
           hundredths % 100, is_same ? "the same" : "DIFFERENT",
           stats_number(entry, "unread_bytes"));
    return is_same;
}

/* Without a platform, sources get names of our own, since those become the names of files. */
static void name_source(struct trace_source *source, guint index)
{
    (void)snprintf(source->name, sizeof(source->name), "%s%u",
                   source->kind == CSSIM_KIND_STM   ? "stm"
                   : source->kind == CSSIM_KIND_ETE ? "ete"
                                                    : "etm",
                   index);
    g_strlcpy(source->buffer, source->name, sizeof(source->buffer));
    source->is_raw = true;
    source->cpu = index;
}

/* Sources may share a buffer or an image, and each gets a copy. */
static bool check_size(const struct snapshot *snapshot, GError **error)
{
    uint64_t total = 0;

    for (guint i = 0; i < snapshot->sources->len; i++) {
        const GArray *dumps = snapshot->dumps->pdata[i];
        size_t size = g_bytes_get_size(snapshot->traces->pdata[i]);
        if (size > (size_t)LARGEST_BUFFER_MIB << 20) {
            return fail(error, "%s holds more than %d MiB; cut it short",
                        g_array_index(snapshot->sources, struct trace_source, i).buffer,
                        LARGEST_BUFFER_MIB);
        }
        total += size;
        for (guint k = 0; k < dumps->len; k++) {
            total += g_bytes_get_size(g_array_index(dumps, struct code_dump, k).bytes);
        }
    }
    return total <= (uint64_t)LARGEST_SNAPSHOT_GIB << 30 ||
           fail(error, "its sources have over %d GiB of trace and code, which is the limit",
                LARGEST_SNAPSHOT_GIB);
}

/* Leaves each source with its own bytes, and adds its fit to `fits`. `passage` may be NULL. */
static bool reencode_all(struct snapshot *snapshot, struct recording *passage, json_object *fits,
                         GError **error)
{
    for (guint i = 0; i < snapshot->sources->len;) {
        struct trace_source *source = &g_array_index(snapshot->sources, struct trace_source, i);
        struct trace_source unit = *source;
        GBytes **bytes = (GBytes **)&snapshot->traces->pdata[i];
        g_autoptr(GBytes) buffer = g_steal_pointer(bytes);
        g_autoptr(json_object) fit = json_object_new_object();

        *bytes = bytes_of_source(source, buffer);
        if (passage && source->kind == CSSIM_KIND_STM) {
            g_ptr_array_add(
                snapshot->passed_over,
                g_strdup_printf("%s: with -p, only the CPUs' trace is sent", source->name));
            snapshot_remove_source(snapshot, i);
            continue;
        }
        if (!passage) {
            name_source(&unit, i);
        }
        if (g_bytes_get_size(*bytes) > 0 &&
            ((passage && !passage_adopt(passage, i, &unit, error)) ||
             !reencode(source, &unit, bytes, fit, error))) {
            return false;
        }
        if (stats_number(fit, "packets") == 0) {
            snapshot_remove_source(snapshot, i);
            continue;
        }
        *source = unit;
        json_object_array_add(fits, g_steal_pointer(&fit));
        i++;
    }
    return snapshot->sources->len > 0 ||
           fail(error, "it has no trace that cssim can read and that starts with a sync%s%s",
                snapshot->passed_over->len ? "; " : "",
                snapshot->passed_over->len ? (char *)snapshot->passed_over->pdata[0] : "");
}

static json_object *write_buffers(const struct run_directory *run, const struct snapshot *snapshot,
                                  json_object *fits, GError **error)
{
    g_autoptr(json_object) stats = stats_begin(STATS_MADE_FROM_SNAPSHOT);

    for (guint i = 0; i < snapshot->sources->len; i++) {
        const char *name = g_array_index(snapshot->sources, struct trace_source, i).buffer;
        g_autofree char *path = snapshot_buffer_path(name);
        GBytes *bytes = snapshot->traces->pdata[i];
        if (!run_directory_put_bytes(run, path, bytes, error)) {
            return NULL;
        }
        json_object_object_add(stats_add_buffer(stats, name, true, g_bytes_get_size(bytes)), "fit",
                               json_object_get(json_object_array_get_idx(fits, i)));
    }
    return g_steal_pointer(&stats);
}

static bool write_run(struct run_directory *run, struct recording *passage,
                      struct snapshot *snapshot, json_object *fits, GError **error)
{
    g_autoptr(json_object) stats = passage ? passage_send(passage, snapshot, error)
                                           : write_buffers(run, snapshot, fits, error);

    if (!stats) {
        return false;
    }
    for (guint i = 0; passage && i < snapshot->sources->len; i++) {
        const char *name = g_array_index(snapshot->sources, struct trace_source, i).name;
        json_object_object_add(stats_component(stats, name), "fit",
                               json_object_get(json_object_array_get_idx(fits, i)));
    }
    for (guint i = 0; i < snapshot->passed_over->len; i++) {
        stats_add_note(stats, snapshot->passed_over->pdata[i]);
        say("left out %s", (char *)snapshot->passed_over->pdata[i]);
    }
    if (stats_number(stats, "lost_bytes") > 0) {
        say("%" PRIu64 " bytes were lost in a sink that wrapped",
            stats_number(stats, "lost_bytes"));
    }
    return snapshot_write_with_dumps(run, snapshot, error) && stats_write(run, stats, error) &&
           run_directory_commit(run, error);
}

bool reencode_snapshot(const char *path, const struct trace_request *request,
                       bool *has_same_elements, GError **error)
{
    g_autoptr(json_object) fits = json_object_new_array();
    AUTO(snapshot) snapshot = snapshot_read(path, "", error);
    AUTO(recording) passage = NULL;
    AUTO(run_directory) own_run = NULL;

    if (!snapshot || !check_size(snapshot, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    if (!run_directory_require_apart(path, request->output, error) ||
        !(request->platform ? (passage = passage_begin(request, error)) != NULL
                            : (own_run = run_directory_begin(request->output, error)) != NULL)) {
        return false;
    }
    if (!reencode_all(snapshot, passage, fits, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    if (!write_run(passage ? passage->run : own_run, passage, snapshot, fits, error)) {
        return false;
    }
    *has_same_elements = true;
    for (size_t i = 0; i < stats_length(fits); i++) {
        *has_same_elements &= print_fit(json_object_array_get_idx(fits, i));
    }
    return true;
}
