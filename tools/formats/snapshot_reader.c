#include "formats/frames.h"
#include "formats/snapshot.h"
#include "formats/snapshot_ini.h"
#include "support/magic.h"

#include <string.h>

enum {
    MOST_DEVICES = 4096,
    /* In all the files together. One can be named many times, and counts each time. */
    MOST_INI_MIB = 256,
    MOST_KEYS = 1 << 22,
    /* These are searched for each source. */
    MOST_METADATA_KEYS = 1 << 15,
    DSTREAM_BLOCK_BYTES = 512,
    DSTREAM_FOOTER_BYTES = 8,
};

struct reader {
    const char *root;
    const char *folder;
    struct snapshot *snapshot;
    GPtrArray *devices; /* struct ini */
    struct ini *trace;
    GHashTable *files;  /* GBytes by name, since a process can map only so many */
    GHashTable *probed; /* the frames in each of those that came from a probe */
    size_t ini_bytes;
    size_t keys;
    size_t core_keys;
};

static GBytes *read_file(const struct reader *reader, const char *name, GError **error)
{
    g_autofree char *path = g_strdelimit(g_build_filename(reader->folder, name, NULL), "\\", '/');
    GBytes *bytes = g_hash_table_lookup(reader->files, path);

    if (!*name) {
        (void)fail(error, "a key that must name a file has no value");
        return NULL;
    }
    if (!bytes && (bytes = run_directory_read(reader->root, path, error))) {
        g_hash_table_insert(reader->files, g_steal_pointer(&path), bytes);
    }
    return bytes ? g_bytes_ref(bytes) : NULL;
}

static bool too_many_keys(GError **error)
{
    return fail(error, "a snapshot's .ini files have at most %d keys in all", MOST_KEYS);
}

static struct ini *read_ini(struct reader *reader, const char *name, GError **error)
{
    g_autoptr(GBytes) bytes = read_file(reader, name, error);

    if (!bytes) {
        return NULL;
    }
    if ((reader->ini_bytes += g_bytes_get_size(bytes)) > (size_t)MOST_INI_MIB << 20) {
        (void)fail(error, "%s: a snapshot's .ini files have at most %d MiB in all", name,
                   MOST_INI_MIB);
        return NULL;
    }
    if (has_magic(bytes, 0, "\xFF\xFE") || has_magic(bytes, 0, "\xFE\xFF")) {
        (void)fail(error, "%s is UTF-16 text; save it as UTF-8", name);
        return NULL;
    }
    struct ini *ini = ini_parse(bytes, MOST_KEYS - reader->keys);
    if (!ini) {
        too_many_keys(error);
        return NULL;
    }
    reader->keys += ini->entries->len;
    return ini;
}

static GBytes *read_buffer(const struct reader *reader, const char *name, bool is_from_probe,
                           GError **error)
{
    g_autoptr(GBytes) file = read_file(reader, name, error);

    if (!file || !is_from_probe) {
        return g_steal_pointer(&file);
    }
    GBytes *frames = g_hash_table_lookup(reader->probed, file);
    if (!frames) {
        frames = frames_from_port(file, DSTREAM_BLOCK_BYTES, DSTREAM_FOOTER_BYTES);
        g_hash_table_insert(reader->probed, file, frames);
    }
    return g_bytes_ref(frames);
}

/* Leaves `value` as it is if the key is missing and not required. */
static bool read_number(const struct ini *ini, const char *section, const char *key,
                        bool is_required, uint64_t *value, GError **error)
{
    const char *text = ini_get(ini, section, key);
    char *end = NULL;

    if (text) {
        *value = g_ascii_strtoull(text, &end, strpbrk(text, "xX") ? 16 : 10);
    }
    return (text ? end != text && !*end : !is_required) ||
           fail(error, "[%s] needs a number for %s", section, key);
}

static bool read_register(const struct ini *ini, const char *name, bool is_required,
                          uint32_t *value, GError **error)
{
    uint64_t number = *value;
    bool found = read_number(ini, "regs", name, is_required, &number, error);

    *value = (uint32_t)number;
    return found;
}

static bool read_armv7_registers(const struct ini *ini, struct cssim_fw_source_ids *ids,
                                 GError **error)
{
    return read_register(ini, "ETMCR", true, &ids->config, error) &&
           read_register(ini, "ETMTRACEIDR", true, &ids->trace_id, error) &&
           read_register(ini, "ETMIDR", true, &ids->etmidr, error) &&
           read_register(ini, "ETMCCER", true, &ids->etmccer, error);
}

static bool read_etm4_registers(const struct ini *ini, struct cssim_fw_source_ids *ids,
                                GError **error)
{
    /* What decoders assume: ETMv4.0, or the first ETE. */
    *ids = (struct cssim_fw_source_ids){.idr[1] = 0x4100F400, .architecture = 0x47705A13};
    bool found = read_register(ini, "TRCCONFIGR", true, &ids->config, error) &&
                 read_register(ini, "TRCTRACEIDR", true, &ids->trace_id, error) &&
                 read_register(ini, "TRCAUTHSTATUS", false, &ids->authentication, error) &&
                 read_register(ini, "TRCDEVARCH", false, &ids->architecture, error);

    for (size_t n = 0; found && n < G_N_ELEMENTS(ids->idr); n++) {
        g_autofree char *key = g_strdup_printf("TRCIDR%zu", n);
        found = read_register(ini, key, n == 0 || n == 2, &ids->idr[n], error);
    }
    return found;
}

static bool read_registers(const struct ini *ini, struct trace_source *source, GError **error)
{
    uint32_t control = 0;

    if (source->kind != CSSIM_KIND_STM) {
        return (source_is_armv7(source) ? read_armv7_registers
                                        : read_etm4_registers)(ini, &source->ids, error);
    }
    bool found = read_register(ini, "STMTCSR", true, &control, error);
    source_set_stm_control(source, control);
    return found;
}

static void clear_dump(void *dump)
{
    g_bytes_unref(((struct code_dump *)dump)->bytes);
}

static void pass_over(const struct reader *reader, const char *name, const char *reason,
                      const char *detail)
{
    g_ptr_array_add(reader->snapshot->passed_over,
                    g_strdup_printf("%s: %s%s", name, reason, detail));
}

/*
 * An image that is missing is left out, since packets can be read without it. In a run, one that
 * lies outside is an error, since another decoder would read it.
 */
static bool read_dump(const struct reader *reader, const struct ini *core,
                      const struct ini_entry *entry, GArray *dumps, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) file = read_file(reader, entry->value, &failure);
    const char *space = ini_get(core, entry->section, "space");
    struct code_dump dump = {0};
    uint64_t offset = 0;
    uint64_t length = UINT64_MAX;

    if (!file) {
        if (strcmp(reader->folder, RUN_SNAPSHOT) == 0 &&
            !g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
            return fail(error, "%s", failure->message);
        }
        pass_over(reader, "an image", failure->message, "");
    }
    if (!read_number(core, entry->section, "address", true, &dump.address, error) ||
        !read_number(core, entry->section, "offset", false, &offset, error) ||
        !read_number(core, entry->section, "length", false, &length, error)) {
        return false;
    }
    if (file && offset < g_bytes_get_size(file)) {
        dump.bytes =
            g_bytes_new_from_bytes(file, offset, MIN(length, g_bytes_get_size(file) - offset));
        g_strlcpy(dump.space, space ? space : "", sizeof(dump.space));
        g_array_append_val(dumps, dump);
    }
    return true;
}

static bool read_core(struct reader *reader, struct trace_source *source, GArray *dumps,
                      GError **error)
{
    const struct ini_entry *link =
        ini_find(reader->trace, NULL, "core_trace_sources", NULL, source->name);
    bool is_found = false;

    for (guint i = 0; link && i < reader->devices->len; i++) {
        const struct ini *core = reader->devices->pdata[i];
        const char *name = ini_get(core, "device", "name");
        if (!name || g_ascii_strcasecmp(name, link->key) != 0) {
            continue;
        }
        is_found = true;
        /* Several sources can claim one core. */
        if ((reader->core_keys += core->entries->len) > MOST_KEYS) {
            return too_many_keys(error);
        }
        const char *type = ini_get(core, "device", "type");
        g_strlcpy(source->core_type, type ? type : "", sizeof(source->core_type));
        source->cpu =
            (unsigned)g_ascii_strtoull(link->key + strcspn(link->key, "0123456789"), NULL, 10);
        for (const struct ini_entry *entry = NULL;
             (entry = ini_find(core, entry, NULL, "file", NULL));) {
            if (g_ascii_strncasecmp(entry->section, "dump", 4) == 0 &&
                !read_dump(reader, core, entry, dumps, error)) {
                return false;
            }
        }
    }
    if (link && !is_found) {
        pass_over(reader, "a core's code", "no device has the name ", link->key);
    }
    return true;
}

/* CSSIM_KIND_COUNT if the type is of no known kind. */
static enum cssim_kind kind_of(const char *type)
{
    static const struct {
        const char *start;
        enum cssim_kind kind;
    } types[] = {{"ETE", CSSIM_KIND_ETE},  {"ETM4", CSSIM_KIND_ETM4}, {"ETM3", CSSIM_KIND_ETM3},
                 {"PTM1", CSSIM_KIND_PTM}, {"PFT1", CSSIM_KIND_PTM},  {"STM", CSSIM_KIND_STM}};

    for (size_t i = 0; type && i < G_N_ELEMENTS(types); i++) {
        if (g_ascii_strncasecmp(type, types[i].start, strlen(types[i].start)) == 0) {
            return types[i].kind;
        }
    }
    return CSSIM_KIND_COUNT;
}

static bool read_source(struct reader *reader, const struct ini *device, const char *name,
                        GError **error)
{
    struct snapshot *snapshot = reader->snapshot;
    const char *type = ini_get(device, "device", "type");
    const char *buffer = ini_get(reader->trace, "source_buffers", name);
    const struct ini_entry *named =
        buffer ? ini_find(reader->trace, NULL, NULL, "name", buffer) : NULL;
    const char *file = named ? ini_get(reader->trace, named->section, "file") : NULL;
    const char *format = named ? ini_get(reader->trace, named->section, "format") : NULL;
    struct trace_source source = {
        .kind = kind_of(type),
        .is_raw = format && g_ascii_strcasecmp(format, "source_data") == 0,
    };

    bool is_from_probe = format && g_ascii_strcasecmp(format, "dstream_coresight") == 0;

    if (source.kind == CSSIM_KIND_COUNT) {
        pass_over(reader, name, "cssim has no model of ", type ? type : "its type");
        return true;
    }
    if (!file || !format ||
        (!source.is_raw && !is_from_probe && g_ascii_strcasecmp(format, "coresight") != 0)) {
        pass_over(reader, name,
                  file && format ? "cssim cannot read the format "
                                 : "the metadata gives it no buffer with a file and a format",
                  file && format ? format : "");
        return true;
    }
    if (g_strlcpy(source.name, name, sizeof(source.name)) >= sizeof(source.name)) {
        return fail(error, "a name has at most %zu bytes", sizeof(source.name) - 1);
    }
    g_strlcpy(source.buffer, buffer, sizeof(source.buffer));
    GArray *dumps = g_array_new(false, false, sizeof(struct code_dump));
    g_array_set_clear_func(dumps, clear_dump);
    g_ptr_array_add(snapshot->dumps, dumps);
    GBytes *trace =
        read_registers(device, &source, error) && read_core(reader, &source, dumps, error)
            ? read_buffer(reader, file, is_from_probe, error)
            : NULL;
    g_array_append_val(snapshot->sources, source);
    g_ptr_array_add(snapshot->traces, trace);
    return trace != NULL;
}

static bool read_devices(struct reader *reader, const struct ini *index, GError **error)
{
    if (reader->trace->entries->len > MOST_METADATA_KEYS) {
        return fail(error, "a snapshot's metadata has at most %d keys", MOST_METADATA_KEYS);
    }
    for (const struct ini_entry *entry = NULL;
         (entry = ini_find(index, entry, "device_list", NULL, NULL));) {
        if (reader->devices->len == MOST_DEVICES) {
            return fail(error, "a snapshot has at most %d devices", MOST_DEVICES);
        }
        struct ini *device = read_ini(reader, entry->value, error);
        if (!device) {
            return false;
        }
        g_ptr_array_add(reader->devices, device);
        if (!ini_get(device, "device", "name") || !ini_get(device, "device", "class")) {
            pass_over(reader, entry->value, "its [device] needs a name and a class", "");
        }
    }
    for (guint i = 0; i < reader->devices->len; i++) {
        const struct ini *device = reader->devices->pdata[i];
        const char *name = ini_get(device, "device", "name");
        if (name && ini_find(device, NULL, "device", "class", "trace_source") &&
            !read_source(reader, device, name, error)) {
            g_prefix_error(error, "%s: ", name);
            return false;
        }
    }
    return true;
}

struct snapshot *snapshot_read(const char *root, const char *folder, GError **error)
{
    AUTO(snapshot) snapshot = g_new(struct snapshot, 1);
    g_autoptr(GPtrArray) devices = g_ptr_array_new_with_free_func((GDestroyNotify)ini_free);
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_autoptr(GHashTable) probed =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    struct reader reader = {root, folder, snapshot, devices, .files = files, .probed = probed};

    *snapshot = (struct snapshot){
        .sources = g_array_new(false, false, sizeof(struct trace_source)),
        .traces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
        .dumps = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
        .passed_over = g_ptr_array_new_with_free_func(g_free),
    };
    AUTO(ini) index = read_ini(&reader, SNAPSHOT_INDEX, error);
    const char *metadata = index ? ini_get(index, "trace", "metadata") : NULL;
    if (index && !metadata) {
        (void)fail(error, SNAPSHOT_INDEX " needs a [trace] section that names the metadata");
    }
    AUTO(ini) trace = reader.trace = metadata ? read_ini(&reader, metadata, error) : NULL;
    return trace && read_devices(&reader, index, error) ? g_steal_pointer(&snapshot) : NULL;
}

void snapshot_remove_source(struct snapshot *snapshot, guint index)
{
    g_array_remove_index(snapshot->sources, index);
    g_ptr_array_remove_index(snapshot->traces, index);
    g_ptr_array_remove_index(snapshot->dumps, index);
}

void snapshot_free(struct snapshot *snapshot)
{
    g_array_unref(snapshot->sources);
    g_ptr_array_unref(snapshot->traces);
    g_ptr_array_unref(snapshot->dumps);
    g_ptr_array_unref(snapshot->passed_over);
    g_free(snapshot);
}
