#include "formats/snapshot.h"

#include <string.h>

static GBytes *read_file(const char *run_path, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(RUN_SNAPSHOT, name, NULL);
    return run_directory_read(run_path, path, error);
}

static GKeyFile *read_ini(const char *run_path, const char *name, GError **error)
{
    g_autoptr(GBytes) bytes = read_file(run_path, name, error);
    g_autoptr(GKeyFile) ini = g_key_file_new();

    if (!bytes) {
        return NULL;
    }
    if (g_bytes_get_size(bytes) > 0 &&
        !g_key_file_load_from_bytes(ini, bytes, G_KEY_FILE_NONE, error)) {
        g_prefix_error(error, RUN_SNAPSHOT "/%s: ", name);
        return NULL;
    }
    return g_steal_pointer(&ini);
}

static bool read_number(GKeyFile *ini, const char *section, const char *key, uint64_t *value,
                        GError **error)
{
    g_autofree char *text = g_key_file_get_value(ini, section, key, NULL);
    char *end = text;

    if (text) {
        *value = g_ascii_strtoull(g_strstrip(text), &end, 0);
    }
    return (end != text && !*end) || fail(error, "[%s] needs a number for %s", section, key);
}

static bool read_register(GKeyFile *ini, const char *name, uint32_t *value, GError **error)
{
    uint64_t number = 0;
    bool found = read_number(ini, "regs", name, &number, error);

    *value = (uint32_t)number;
    return found;
}

static bool read_source(struct snapshot *snapshot, GKeyFile *ini, GError **error)
{
    g_autofree char *name = g_key_file_get_value(ini, "device", "name", NULL);
    g_autofree char *type = g_key_file_get_value(ini, "device", "type", NULL);
    struct trace_source source = {.is_ete = g_strcmp0(type, "ETE") == 0};

    g_strlcpy(source.name, name ? name : "", sizeof(source.name));
    if (!read_register(ini, "TRCCONFIGR", &source.ids.config, error) ||
        !read_register(ini, "TRCTRACEIDR", &source.ids.trace_id, error) ||
        !read_register(ini, "TRCDEVARCH", &source.ids.architecture, error)) {
        return false;
    }
    for (size_t n = 0; n < G_N_ELEMENTS(source.ids.idr); n++) {
        g_autofree char *key = g_strdup_printf("TRCIDR%zu", n);
        if (!read_register(ini, key, &source.ids.idr[n], error)) {
            return false;
        }
    }
    g_array_append_val(snapshot->sources, source);
    return true;
}

static bool read_dump(struct snapshot *snapshot, const char *run_path, GKeyFile *ini,
                      const char *section, GError **error)
{
    g_autofree char *name = g_key_file_get_value(ini, section, "file", error);
    g_autoptr(GBytes) file = name ? read_file(run_path, name, error) : NULL;
    uint64_t address;
    uint64_t length;

    if (!file || !read_number(ini, section, "address", &address, error) ||
        !read_number(ini, section, "length", &length, error)) {
        return false;
    }
    const void *code = length ? g_bytes_get_region(file, 1, 0, length) : NULL;
    if (!code || length % 4 != 0) {
        return fail(error, "[%s] does not fit in %s", section, name);
    }
    code_image_add(snapshot->code, address, code, length, true);
    return true;
}

static bool read_device(struct snapshot *snapshot, const char *run_path, const char *name,
                        GError **error)
{
    g_autoptr(GKeyFile) ini = read_ini(run_path, name, error);

    if (!ini) {
        return false;
    }
    g_autofree char *class = g_key_file_get_value(ini, "device", "class", NULL);
    g_auto(GStrv) sections = g_key_file_get_groups(ini, NULL);
    bool succeeded = g_strcmp0(class, "trace_source") != 0 || read_source(snapshot, ini, error);
    for (char **section = sections; succeeded && *section; section++) {
        succeeded = !g_str_has_prefix(*section, "dump") ||
                    read_dump(snapshot, run_path, ini, *section, error);
    }
    if (!succeeded) {
        g_prefix_error(error, RUN_SNAPSHOT "/%s: ", name);
    }
    return succeeded;
}

static unsigned find_cpu(GKeyFile *ini, const char *source)
{
    g_auto(GStrv) cores = g_key_file_get_keys(ini, "core_trace_sources", NULL, NULL);

    for (char **core = cores; core && *core; core++) {
        g_autofree char *name = g_key_file_get_value(ini, "core_trace_sources", *core, NULL);
        if (g_strcmp0(name, source) == 0) {
            return (unsigned)g_ascii_strtoull(*core + strcspn(*core, "0123456789"), NULL, 10);
        }
    }
    return 0;
}

static bool read_buffer(struct snapshot *snapshot, const char *run_path, GKeyFile *ini,
                        struct trace_source *source, GError **error)
{
    g_autofree char *buffer = g_key_file_get_value(ini, "source_buffers", source->name, NULL);
    g_auto(GStrv) sections = g_key_file_get_groups(ini, NULL);

    for (char **section = sections; buffer && *section; section++) {
        g_autofree char *name = g_key_file_get_value(ini, *section, "name", NULL);
        g_autofree char *file = g_key_file_get_value(ini, *section, "file", NULL);
        g_autofree char *format = g_key_file_get_value(ini, *section, "format", NULL);
        if (file && g_strcmp0(name, buffer) == 0) {
            g_strlcpy(source->buffer, buffer, sizeof(source->buffer));
            source->cpu = find_cpu(ini, source->name);
            source->is_raw = g_strcmp0(format, "source_data") == 0;
            g_ptr_array_add(snapshot->traces, read_file(run_path, file, error));
            return snapshot->traces->pdata[snapshot->traces->len - 1] != NULL;
        }
    }
    return fail(error, RUN_SNAPSHOT "/trace.ini gives %s no buffer", source->name);
}

struct snapshot *snapshot_read(const char *run_path, GError **error)
{
    AUTO(snapshot) snapshot = g_new0(struct snapshot, 1);

    snapshot->sources = g_array_new(false, false, sizeof(struct trace_source));
    snapshot->traces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    snapshot->code = code_image_new();
    g_autoptr(GKeyFile) index = read_ini(run_path, "snapshot.ini", error);
    g_auto(GStrv) devices = index ? g_key_file_get_keys(index, "device_list", NULL, error) : NULL;
    if (!devices) {
        return NULL;
    }
    for (char **device = devices; *device; device++) {
        g_autofree char *name = g_key_file_get_value(index, "device_list", *device, NULL);
        if (!read_device(snapshot, run_path, name, error)) {
            return NULL;
        }
    }
    g_autoptr(GKeyFile) trace = read_ini(run_path, "trace.ini", error);
    for (guint i = 0; trace && i < snapshot->sources->len; i++) {
        if (!read_buffer(snapshot, run_path, trace,
                         &g_array_index(snapshot->sources, struct trace_source, i), error)) {
            return NULL;
        }
    }
    return trace ? g_steal_pointer(&snapshot) : NULL;
}

void snapshot_free(struct snapshot *snapshot)
{
    g_ptr_array_unref(snapshot->traces);
    g_array_unref(snapshot->sources);
    code_image_free(snapshot->code);
    g_free(snapshot);
}
