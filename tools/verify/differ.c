#include "verify/differ.h"

#include "formats/frames.h"
#include "formats/stats.h"
#include "verify/decoder.h"

#include <inttypes.h>
#include <string.h>

struct side {
    const char *path;
    json_object *stats; /* NULL for a bare snapshot */
    struct snapshot *snapshot;
};

static void side_clear(struct side *side)
{
    json_object_put(side->stats);
    g_clear_pointer(&side->snapshot, snapshot_free);
}

static bool load(struct side *side, GError **error)
{
    g_autofree char *index = g_build_filename(side->path, SNAPSHOT_INDEX, NULL);
    const bool is_bare = g_file_test(index, G_FILE_TEST_EXISTS);

    if ((is_bare || (side->stats = stats_read(side->path, error))) &&
        (side->snapshot = snapshot_read(side->path, is_bare ? "." : RUN_SNAPSHOT, error))) {
        return true;
    }
    g_prefix_error(error, "%s: ", side->path);
    return false;
}

static const struct trace_source *source_at(const struct side *side, guint index)
{
    return &g_array_index(side->snapshot->sources, struct trace_source, index);
}

static int find_source(const struct side *side, const char *name)
{
    for (guint i = 0; i < side->snapshot->sources->len; i++) {
        if (strcmp(source_at(side, i)->name, name) == 0) {
            return (int)i;
        }
    }
    return -1;
}

struct gathering {
    unsigned id;
    GString *bytes;
};

static gboolean gather(void *context, unsigned id, uint8_t byte, size_t offset)
{
    const struct gathering *gathering = context;

    (void)offset;
    if (id == gathering->id) {
        g_string_append_c(gathering->bytes, (char)byte);
    }
    return true;
}

/* Without frames and other sources. */
static GBytes *own_bytes(const struct side *side, guint index)
{
    const struct trace_source *source = source_at(side, index);
    GBytes *buffer = side->snapshot->traces->pdata[index];

    if (source->is_raw) {
        return g_bytes_ref(buffer);
    }
    struct gathering gathering = {source->ids.trace_id, g_string_new(NULL)};
    frames_walk(g_bytes_get_data(buffer, NULL), g_bytes_get_size(buffer), gather, &gathering);
    return g_string_free_to_bytes(gathering.bytes);
}

static size_t same_bytes(GBytes *a, GBytes *b)
{
    const uint8_t *one = g_bytes_get_data(a, NULL);
    const uint8_t *other = g_bytes_get_data(b, NULL);
    size_t same = 0;

    while (same < MIN(g_bytes_get_size(a), g_bytes_get_size(b)) && one[same] == other[same]) {
        same++;
    }
    return same;
}

struct search {
    uint64_t offset;
    uint64_t packets; /* before the one that holds it */
    bool has_found;
};

static bool pass_packet(void *context, const struct decoder_packet *packet)
{
    struct search *search = context;

    search->has_found = packet->offset + packet->size > search->offset;
    search->packets += !search->has_found;
    return !search->has_found;
}

static bool describe_packet(const struct side *side, guint index, GBytes *bytes, size_t offset,
                            GString *report, GError **error)
{
    struct trace_source raw = *source_at(side, index);
    struct search search = {offset};

    raw.is_raw = true;
    AUTO(decoder)
    decoder = decoder_new(
        &raw, &(struct decoder_client){&search, pass_packet, .skips_bad_packets = true}, error);
    if (!decoder) {
        return false;
    }
    g_autofree char *complaint =
        decoder_run(decoder, g_bytes_get_data(bytes, NULL), 0, g_bytes_get_size(bytes));
    g_autofree char *packet = decoder_describe_packet(decoder, UINT64_MAX);
    g_string_append_printf(report, "  %s: after %" PRIu64 " packets, %s\n", side->path,
                           search.packets,
                           search.has_found                    ? packet
                           : offset == g_bytes_get_size(bytes) ? "the end"
                           : complaint                         ? complaint
                                                               : "bytes that are no packet");
    return true;
}

static bool compare_source(const struct side *a, guint index, const struct side *b, GString *report,
                           GError **error)
{
    const char *name = source_at(a, index)->name;
    const int other = find_source(b, name);

    if (other < 0) {
        g_string_append_printf(report, "%s has trace only in %s\n", name, a->path);
        return true;
    }
    g_autoptr(GBytes) one = own_bytes(a, index);
    g_autoptr(GBytes) two = own_bytes(b, (guint)other);
    if (g_bytes_equal(one, two)) {
        return true;
    }
    const size_t same = same_bytes(one, two);
    g_string_append_printf(report, "%s differs at byte %zu of its trace\n", name, same);
    return describe_packet(a, index, one, same, report, error) &&
           describe_packet(b, (guint)other, two, same, report, error);
}

static void compare_buffers(const struct side *a, const struct side *b, GString *report)
{
    for (guint i = 0; i < a->snapshot->sources->len && report->len == 0; i++) {
        const guint other = (guint)find_source(b, source_at(a, i)->name);
        GBytes *one = a->snapshot->traces->pdata[i];
        GBytes *two = b->snapshot->traces->pdata[other];
        if (!g_bytes_equal(one, two)) {
            g_string_append_printf(
                report,
                "each source has the same packets, but the frames differ at byte "
                "%zu of %s\n",
                same_bytes(one, two), source_at(a, i)->buffer);
        }
    }
}

static void compare_value(const char *name, json_object *one, json_object *two, GString *report)
{
    if (!json_object_equal(one, two)) {
        g_string_append_printf(report, "%s: %s, %s\n", name,
                               one ? json_object_get_string(one) : "none",
                               two ? json_object_get_string(two) : "none");
    }
}

/* A setting that only one has belongs to a node that only one has. */
static void compare_members(const struct side *a, const struct side *b, const char *key,
                            bool needs_both, GString *report)
{
    json_object *one = json_object_object_get(a->stats, key);
    json_object *two = json_object_object_get(b->stats, key);

    if (!json_object_is_type(one, json_type_object) ||
        !json_object_is_type(two, json_type_object)) {
        return;
    }
    const struct json_object_iterator end = json_object_iter_end(one);
    for (struct json_object_iterator at = json_object_iter_begin(one);
         !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
        const char *name = json_object_iter_peek_name(&at);
        json_object *other = json_object_object_get(two, name);
        if (other || !needs_both) {
            compare_value(name, json_object_iter_peek_value(&at), other, report);
        }
    }
    const struct json_object_iterator last = json_object_iter_end(two);
    for (struct json_object_iterator at = json_object_iter_begin(two);
         !needs_both && !json_object_iter_equal(&at, &last); json_object_iter_next(&at)) {
        const char *name = json_object_iter_peek_name(&at);
        if (!json_object_object_get(one, name)) {
            compare_value(name, NULL, json_object_iter_peek_value(&at), report);
        }
    }
}

static void compare_registers(const struct trace_source *a, const struct trace_source *b,
                              GString *report)
{
    const char *name = a->kind == CSSIM_KIND_STM ? "STMTCSR"
                       : source_is_armv7(a)      ? "ETMCR"
                                                 : "TRCCONFIGR";

    if (a->ids.config != b->ids.config) {
        g_string_append_printf(report, "%s.%s: 0x%x, 0x%x\n", a->name, name, a->ids.config,
                               b->ids.config);
    }
    if (a->ids.trace_id != b->ids.trace_id) {
        g_string_append_printf(report, "trace ID of %s: 0x%x, 0x%x\n", a->name, a->ids.trace_id,
                               b->ids.trace_id);
    }
}

static void compare_settings(const struct side *a, const struct side *b, GString *report)
{
    static const char *const keys[] = {"made_by", "platform", "command", "scenario", "seed"};

    for (size_t i = 0; a->stats && b->stats && i < G_N_ELEMENTS(keys); i++) {
        compare_value(keys[i], json_object_object_get(a->stats, keys[i]),
                      json_object_object_get(b->stats, keys[i]), report);
    }
    compare_members(a, b, "settings", true, report);
    compare_members(a, b, "options", false, report);
    compare_members(a, b, "versions", false, report);
    for (guint i = 0; i < a->snapshot->sources->len; i++) {
        const int other = find_source(b, source_at(a, i)->name);
        if (other >= 0) {
            compare_registers(source_at(a, i), source_at(b, (guint)other), report);
        }
    }
}

bool differ_compare(const char *first, const char *second, GString *report, bool *is_same,
                    GError **error)
{
    __attribute__((cleanup(side_clear))) struct side a = {first};
    __attribute__((cleanup(side_clear))) struct side b = {second};
    g_autoptr(GString) settings = g_string_new(NULL);

    if (!load(&a, error) || !load(&b, error)) {
        return false;
    }
    for (guint i = 0; i < a.snapshot->sources->len; i++) {
        if (!compare_source(&a, i, &b, report, error)) {
            return false;
        }
    }
    for (guint i = 0; i < b.snapshot->sources->len; i++) {
        if (find_source(&a, source_at(&b, i)->name) < 0) {
            g_string_append_printf(report, "%s has trace only in %s\n", source_at(&b, i)->name,
                                   second);
        }
    }
    compare_buffers(&a, &b, report);
    *is_same = report->len == 0;
    compare_settings(&a, &b, settings);
    g_string_append(report, *is_same ? "the trace is the same\n" : "");
    if (settings->len > 0) {
        g_string_replace(g_string_truncate(settings, settings->len - 1), "\n", "\n  ", 0);
        g_string_append_printf(report, "settings that differ:\n  %s\n", settings->str);
    } else if (!*is_same) {
        g_string_append(report, "no recorded setting differs\n");
    }
    return true;
}
