#include "plugin/sinks.h"

#include "formats/frames.h"

enum {
    TMC_CTL = 0x020,
    TRBLIMITR_EL1 = 0x000,
    ENABLE = 1 << 0,
    BYPASS_END = 0x01,
    FIRST_RESERVED_ID = 0x70,
};

static void append(void *bytes, const uint8_t *data, size_t size)
{
    g_string_append_len(bytes, (const char *)data, (gssize)size);
}

/* A TMC that makes no frames ends its trace with a one, and fills the rest with zeros. */
static void drop_end_mark(GString *bytes)
{
    size_t size = bytes->len;

    while (size > 0 && bytes->str[size - 1] == 0) {
        size--;
    }
    if (size > 0 && bytes->str[size - 1] == BYPASS_END) {
        g_string_truncate(bytes, size - 1);
    }
}

static void read_if_changed(struct sinks *sinks, const struct machine *machine, size_t node)
{
    struct kept_sink *kept = &sinks->kept[node];
    uint64_t stored = cssim_platform_counter(machine->platform, node, "bytes_stored");

    if (stored == kept->bytes_stored) {
        return;
    }
    kept->bytes = kept->bytes ? g_string_truncate(kept->bytes, 0) : g_string_new(NULL);
    kept->state = cssim_platform_peek_sink(machine->platform, node, append, kept->bytes);
    kept->bytes_stored = stored;
    if (!kept->state.has_frames &&
        description_node(machine->description, node)->kind != CSSIM_KIND_TRBE) {
        drop_end_mark(kept->bytes);
    }
}

static void read_port(struct kept_sink *kept, const struct run_directory *run, const char *tpiu)
{
    g_autofree char *name = g_strconcat(tpiu, ".port", NULL);
    g_autoptr(GBytes) port = run_directory_read(run_directory_draft(run), name, NULL);
    g_autoptr(GBytes) frames = port ? frames_from_port(port, 0, 0) : g_bytes_new(NULL, 0);

    *kept = (struct kept_sink){g_string_new(NULL), {.has_frames = true}};
    append(kept->bytes, g_bytes_get_data(frames, NULL),
           g_bytes_get_size(frames) / FRAME_BYTES * FRAME_BYTES);
}

void sinks_note_write(struct sinks *sinks, const struct machine *machine,
                      struct cssim_register_place place, uint64_t value)
{
    enum cssim_kind kind = description_node(machine->description, place.node)->kind;

    if (!(value & ENABLE) && ((kind == CSSIM_KIND_ETR && place.offset == TMC_CTL) ||
                              (kind == CSSIM_KIND_TRBE && place.offset == TRBLIMITR_EL1))) {
        read_if_changed(sinks, machine, place.node);
    }
}

static gboolean note_id(void *has_id, unsigned id, uint8_t byte, size_t offset)
{
    (void)byte, (void)offset;
    return ((bool *)has_id)[id] = true;
}

static gboolean is_not_from_source(void *has_found, unsigned id, uint8_t byte, size_t offset)
{
    (void)byte, (void)offset;
    return !(*(bool *)has_found = id != 0 && id < FIRST_RESERVED_ID);
}

/* Padding and the marks of triggers are none. */
static bool holds_trace(const struct kept_sink *kept)
{
    bool has_found = false;

    if (!kept->bytes || !kept->state.has_frames) {
        return kept->bytes && kept->bytes->len > 0;
    }
    frames_walk((const uint8_t *)kept->bytes->str, kept->bytes->len, is_not_from_source,
                &has_found);
    return has_found;
}

/* Without frames, a TMC's trace has an owner only if one source put out any. */
static GArray *sources_in(const struct kept_sink *kept, const struct cssim_node_config *sink,
                          const GArray *sources)
{
    GArray *found = g_array_new(false, false, sizeof(struct trace_source));
    bool has_id[FRAME_IDS] = {0};

    if (kept->state.has_frames) {
        frames_walk((const uint8_t *)kept->bytes->str, kept->bytes->len, note_id, has_id);
    }
    for (guint i = 0; i < sources->len; i++) {
        struct trace_source source = g_array_index(sources, struct trace_source, i);
        if (sink->kind == CSSIM_KIND_TRBE ? source.kind == CSSIM_KIND_ETE && source.cpu == sink->cpu
            : kept->state.has_frames      ? has_id[source.ids.trace_id % FRAME_IDS]
                                          : sources->len == 1) {
            source.is_raw = !kept->state.has_frames;
            g_strlcpy(source.buffer, sink->name, sizeof(source.buffer));
            g_array_append_val(found, source);
        }
    }
    return found;
}

static bool write_sink(const struct kept_sink *kept, const struct machine *machine,
                       const struct cssim_node_config *sink, const GArray *sources,
                       const struct run_directory *run, GError **error)
{
    g_autofree char *folder = g_build_filename(RUN_SINKS, sink->name, NULL);
    g_autofree char *path = snapshot_buffer_path(sink->name);
    g_autoptr(GBytes) bytes = g_bytes_new_static(kept->bytes->str, kept->bytes->len);
    g_autoptr(GArray) held = sources_in(kept, sink, sources);
    AUTO(run_directory) part = run_directory_nest(run, folder, error);

    return part && run_directory_put_bytes(part, path, bytes, error) &&
           snapshot_write(part, held, machine->code, false, error);
}

bool sinks_write(struct sinks *sinks, const struct machine *machine, const GArray *sources,
                 const struct run_directory *run, json_object *stats, GError **error)
{
    json_object *list = json_object_new_array();

    json_object_object_add(stats, STATS_SINKS, list);
    for (size_t node = 0; node < machine->description->nodes->len; node++) {
        const struct cssim_node_config *sink = description_node(machine->description, node);
        struct kept_sink *kept = &sinks->kept[node];

        if (sink->kind == CSSIM_KIND_TPIU) {
            read_port(kept, run, sink->name);
        } else {
            read_if_changed(sinks, machine, node);
        }
        if (!holds_trace(kept)) {
            continue;
        }
        if (!write_sink(kept, machine, sink, sources, run, error)) {
            return false;
        }
        json_object *entry = json_object_new_object();
        stats_set_text(entry, "name", sink->name);
        stats_set_text(entry, "format", kept->state.has_frames ? "frames" : "raw");
        stats_set_number(entry, "bytes", kept->bytes->len);
        json_object_object_add(entry, "wrapped", json_object_new_boolean(kept->state.has_wrapped));
        json_object_array_add(list, entry);
    }
    return true;
}
