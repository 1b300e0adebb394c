#include "silicon/reencoder.h"

#include "formats/frames.h"
#include "formats/stats.h"
#include "silicon/element_reader.h"

#include <inttypes.h>
#include <string.h>

enum {
    LARGEST_BUFFER_MIB = 256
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
static uint64_t count_identical(const GArray *theirs, GBytes *their_bytes, const GArray *ours,
                                GBytes *our_bytes)
{
    uint64_t identical = 0;

    for (guint i = 0, k = 0; i < theirs->len && k < ours->len;) {
        const struct packet_place *a = &g_array_index(theirs, struct packet_place, i);
        const struct packet_place *b = &g_array_index(ours, struct packet_place, k);
        const void *first = g_bytes_get_region(their_bytes, 1, a->offset, a->size);
        const void *second = g_bytes_get_region(our_bytes, 1, b->offset, b->size);
        identical += a->first_element == b->first_element && a->size == b->size && first &&
                     second && memcmp(first, second, a->size) == 0;
        i += a->first_element <= b->first_element;
        k += b->first_element <= a->first_element;
    }
    return identical;
}

/* Replaces a source's buffer with our bytes, and describes the fit in `entry`. */
static bool reencode(const struct trace_source *source, GBytes **buffer, json_object *entry,
                     GError **error)
{
    g_autoptr(GBytes) captured = bytes_of_source(source, *buffer);
    AUTO(element_reading) theirs = element_reading_new(source, captured, error);

    if (!theirs) {
        return false;
    }
    g_bytes_unref(*buffer);
    *buffer = g_byte_array_free_to_bytes(g_steal_pointer(&theirs->repacked));
    AUTO(element_reading) ours = element_reading_new(source, *buffer, error);
    if (!ours) {
        return false;
    }
    stats_set_text(entry, "captured_as", source->name);
    stats_set_number(entry, "packets", theirs->packets->len);
    stats_set_number(entry, "identical_packets",
                     count_identical(theirs->packets, captured, ours->packets, *buffer));
    stats_set_number(entry, "elements", theirs->element_count);
    stats_set_number(entry, "unread_bytes", theirs->unread_bytes);
    json_object_object_add(entry, "same_elements",
                           json_object_new_boolean(strcmp(theirs->digest, ours->digest) == 0));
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

/* Sources get names of our own, since those become the names of files. */
static bool reencode_all(struct snapshot *snapshot, json_object *stats, GError **error)
{
    for (guint i = 0; i < snapshot->sources->len;) {
        struct trace_source *source = &g_array_index(snapshot->sources, struct trace_source, i);
        GBytes **buffer = (GBytes **)&snapshot->traces->pdata[i];
        g_autoptr(json_object) fit = json_object_new_object();

        if (g_bytes_get_size(*buffer) > (size_t)LARGEST_BUFFER_MIB << 20) {
            return fail(error, "%s holds more than %d MiB; cut it short", source->buffer,
                        LARGEST_BUFFER_MIB);
        }
        if (!reencode(source, buffer, fit, error)) {
            return false;
        }
        if (stats_number(fit, "packets") == 0) {
            snapshot_remove_source(snapshot, i);
            continue;
        }
        (void)snprintf(source->name, sizeof(source->name), "%s%u",
                       source->kind == CSSIM_KIND_ETE ? "ete" : "etm", i);
        g_strlcpy(source->buffer, source->name, sizeof(source->buffer));
        source->is_raw = true;
        source->cpu = i++;
        json_object_object_add(
            stats_add_buffer(stats, source->name, true, g_bytes_get_size(*buffer)), "fit",
            g_steal_pointer(&fit));
    }
    return true;
}

bool reencode_snapshot(const char *path, const char *output, bool *has_same_elements,
                       GError **error)
{
    g_autoptr(json_object) stats = stats_begin(STATS_MADE_FROM_SNAPSHOT);
    AUTO(snapshot) snapshot = snapshot_read(path, "", error);

    if (!snapshot || !reencode_all(snapshot, stats, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    if (snapshot->sources->len == 0) {
        return fail(error, "%s has no trace that cssim can read and that starts with a sync%s%s",
                    path, snapshot->passed_over->len ? "; " : "",
                    snapshot->passed_over->len ? (char *)snapshot->passed_over->pdata[0] : "");
    }
    for (guint i = 0; i < snapshot->passed_over->len; i++) {
        stats_add_note(stats, snapshot->passed_over->pdata[i]);
        say("left out %s", (char *)snapshot->passed_over->pdata[i]);
    }
    AUTO(run_directory)
    run = run_directory_require_apart(path, output, error) ? run_directory_begin(output, error)
                                                           : NULL;
    if (!run || !snapshot_write_whole(run, snapshot, error) || !stats_write(run, stats, error) ||
        !run_directory_commit(run, error)) {
        return false;
    }
    json_object *buffers = json_object_object_get(stats, "buffers");
    *has_same_elements = true;
    for (size_t i = 0; i < stats_length(buffers); i++) {
        *has_same_elements &=
            print_fit(json_object_object_get(json_object_array_get_idx(buffers, i), "fit"));
    }
    return true;
}
