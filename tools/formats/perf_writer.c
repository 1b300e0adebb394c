#include "formats/perf_writer.h"

#include "formats/perf_format.h"
#include "formats/perf_padding.h"

#include <string.h>
#include <sys/mman.h>

enum {
    PMU_TYPE = 8, /* any that is not one of the kernel's fixed ones */
    EVENT_ID = 1,
    METADATA_VERSION = 1, /* the last that perf 6.1 reads */
    ETM4_PARAMETERS = 7,  /* an ETE has one more */
    COMMAND_BYTES = 16,
    BUILD_ID_BYTES = 20,

    TRCCONFIGR_CCI = 1 << 4,
    TRCCONFIGR_CID = 1 << 6,
    CONFIG_CYCACC = 1 << 12,
    CONFIG_CONTEXTID = 1 << 14,
};

/* What comes before the first record. */
struct file_start {
    struct perf_header header;
    uint64_t event_id;
    uint8_t attribute[PERF_ATTR_SIZE_VER5];
    struct perf_section event_ids;
};

/* All but the first wait in a file of their own, until that one is complete. */
struct perf_queue {
    struct perf_writer *writer;
    struct trace_source source;
    FILE *file;
    uint64_t size;
    uint64_t recorded;
};

struct perf_writer {
    const struct run_directory *run;
    FILE *file;
    /* The records that follow the trace. There is one for each turn of a thread. */
    FILE *later;
    GError *later_failure;
    struct file_start start;
    GByteArray *info;
    struct perf_auxtrace auxtrace; /* of the first queue */
    GPtrArray *queues;
    GArray *other_queues; /* struct perf_section: where the header of each lies */
    uint64_t other_bytes;
    bool is_per_cpu;
    uint32_t cpu_count;
    const char *machine_name;
    char command[COMMAND_BYTES];
};

static void add(GByteArray *bytes, const void *data, size_t size)
{
    g_byte_array_append(bytes, data, (guint)size);
}

static void add_32(GByteArray *bytes, uint32_t value)
{
    add(bytes, &value, sizeof(value));
}

static void add_64(GByteArray *bytes, uint64_t value)
{
    add(bytes, &value, sizeof(value));
}

static uint32_t padded_size(const char *text)
{
    return ((uint32_t)strlen(text) + 8) & ~7U;
}

static void add_text(GByteArray *bytes, const char *text)
{
    add(bytes, text, strlen(text));
    add(bytes, (uint8_t[8]){0}, padded_size(text) - strlen(text));
}

static void add_counted_text(GByteArray *bytes, const char *text)
{
    add_32(bytes, padded_size(text));
    add_text(bytes, text);
}

static GByteArray *begin_record(uint32_t type, uint16_t misc)
{
    GByteArray *record = g_byte_array_new();

    add(record, &(struct perf_event_header){type, misc, 0}, sizeof(struct perf_event_header));
    return record;
}

static void set_record_size(GByteArray *record)
{
    uint16_t size = (uint16_t)record->len;
    memcpy(record->data + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

/* Adds the fields of `sample_id_all`, and keeps the record for later. */
static void end_record(struct perf_writer *writer, GByteArray *record, uint32_t tid, uint32_t cpu)
{
    add_32(record, writer->auxtrace.tid);
    add_32(record, tid);
    add_64(record, writer->is_per_cpu ? cpu : UINT32_MAX);
    add_64(record, EVENT_ID);
    set_record_size(record);
    if (!writer->later_failure) {
        run_directory_write(writer->run, writer->later, record->data, record->len,
                            &writer->later_failure);
    }
    g_byte_array_unref(record);
}

static void add_parameters(GByteArray *info, uint64_t magic, unsigned cpu,
                           const uint64_t *parameters, size_t count)
{
    add_64(info, magic);
    add_64(info, cpu);
    add_64(info, count);
    add(info, parameters, count * sizeof(*parameters));
}

static void describe_source(GByteArray *info, const struct trace_source *source)
{
    const struct cssim_fw_source_ids *ids = &source->ids;
    const uint64_t etm3[] = {ids->config, ids->trace_id, ids->etmccer, ids->etmidr};
    const uint64_t ete[] = {ids->config, ids->trace_id, ids->idr[0],         ids->idr[1],
                            ids->idr[2], ids->idr[8],   ids->authentication, ids->architecture};

    if (source_is_armv7(source)) {
        add_parameters(info, PERF_ETM3_MAGIC, source->cpu, etm3, G_N_ELEMENTS(etm3));
    } else if (source->kind == CSSIM_KIND_ETE) {
        add_parameters(info, PERF_ETE_MAGIC, source->cpu, ete, G_N_ELEMENTS(ete));
    } else {
        add_parameters(info, PERF_ETM4_MAGIC, source->cpu, ete, ETM4_PARAMETERS);
    }
}

static GByteArray *describe_sources(const GArray *sources)
{
    GByteArray *info = begin_record(PERF_USER_RECORD_AUXTRACE_INFO, 0);

    add_64(info, PERF_AUXTRACE_TYPE_CS_ETM);
    add_64(info, METADATA_VERSION);
    add_64(info, (uint64_t)PMU_TYPE << 32 | sources->len);
    add_64(info, false); /* not snapshot mode */
    for (guint i = 0; i < sources->len; i++) {
        describe_source(info, &g_array_index(sources, struct trace_source, i));
    }
    set_record_size(info);
    return info;
}

/* perf's bits are where ETMCR has them. */
static uint64_t event_config(const struct trace_source *source)
{
    uint32_t config = source->ids.config;

    if (source_is_armv7(source)) {
        return config & (CONFIG_CYCACC | CONFIG_CONTEXTID);
    }
    return (config & TRCCONFIGR_CCI ? CONFIG_CYCACC : 0) |
           (config & TRCCONFIGR_CID ? CONFIG_CONTEXTID : 0);
}

/* The timestamp bit stays clear, which makes perf decode in the order of the file. */
static void describe_event(struct file_start *start, const struct trace_source *source)
{
    struct perf_event_attr attribute = {
        .type = PMU_TYPE,
        .size = sizeof(start->attribute),
        .config = event_config(source),
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .sample_id_all = 1,
    };

    *start = (struct file_start){
        .header = {.magic = PERF_FILE_MAGIC,
                   .size = sizeof(struct perf_header),
                   .attribute_size = sizeof(start->attribute) + sizeof(start->event_ids),
                   .attributes = {offsetof(struct file_start, attribute),
                                  sizeof(start->attribute) + sizeof(start->event_ids)},
                   .data.offset = sizeof(*start)},
        .event_id = EVENT_ID,
        .event_ids = {offsetof(struct file_start, event_id), sizeof(start->event_id)},
    };
    memcpy(start->attribute, &attribute, sizeof(start->attribute));
}

static bool put(struct perf_writer *writer, const void *data, size_t size, GError **error)
{
    return run_directory_write(writer->run, writer->file, data, size, error);
}

/* Written twice: the sizes in it are known only at the end. */
static bool put_start(struct perf_writer *writer, GError **error)
{
    return put(writer, &writer->start, sizeof(writer->start), error) &&
           put(writer, writer->info->data, writer->info->len, error) &&
           put(writer, &writer->auxtrace, sizeof(writer->auxtrace), error);
}

static struct perf_auxtrace describe_queue(const struct perf_writer *writer,
                                           const struct trace_source *source, uint32_t pid)
{
    return (struct perf_auxtrace){
        .header = {PERF_USER_RECORD_AUXTRACE, 0, sizeof(struct perf_auxtrace)},
        .queue = writer->is_per_cpu ? source->cpu : 0,
        .tid = pid,
        .cpu = writer->is_per_cpu ? source->cpu : UINT32_MAX,
    };
}

/* Without these, perf 6.12 offers each unit's ID to every queue, which a raw one cannot take. */
static void tie_sources_to_sinks(struct perf_writer *writer, const GArray *sources)
{
    for (guint i = 0; i < sources->len; i++) {
        const struct trace_source *source = &g_array_index(sources, struct trace_source, i);
        GByteArray *record = begin_record(PERF_RECORD_AUX_OUTPUT_HW_ID, 0);
        add_64(record, PERF_HW_ID_WITH_SINK | (uint64_t)g_str_hash(source->buffer) << 8 |
                           source->ids.trace_id);
        end_record(writer, record, writer->auxtrace.tid, source->cpu);
    }
}

struct perf_writer *perf_writer_new(const struct run_directory *run, const GArray *sources,
                                    uint32_t pid, const char *command, GError **error)
{
    struct perf_writer *writer = g_new0(struct perf_writer, 1);
    const struct trace_source *first = &g_array_index(sources, struct trace_source, 0);

    writer->run = run;
    writer->info = describe_sources(sources);
    writer->queues = g_ptr_array_new_with_free_func(g_free);
    writer->other_queues = g_array_new(false, false, sizeof(struct perf_section));
    for (guint i = 0; i < sources->len; i++) {
        const struct trace_source *source = &g_array_index(sources, struct trace_source, i);
        writer->cpu_count = MAX(writer->cpu_count, source->cpu + 1);
        writer->is_per_cpu |= source->is_raw;
    }
    writer->auxtrace = describe_queue(writer, first, pid);
    g_strlcpy(writer->command, command, sizeof(writer->command));
    describe_event(&writer->start, first);
    writer->machine_name = source_is_armv7(first) ? "arm" : "aarch64";
    if (!(writer->file = run_directory_create(run, RUN_PERF_DATA, error)) ||
        !(writer->later = run_directory_create(run, NULL, error)) || !put_start(writer, error)) {
        perf_writer_free(writer);
        return NULL;
    }
    if (writer->is_per_cpu) {
        tie_sources_to_sinks(writer, sources);
    }
    return writer;
}

struct perf_queue *perf_writer_add_queue(struct perf_writer *writer,
                                         const struct trace_source *source, GError **error)
{
    FILE *file =
        writer->queues->len ? run_directory_create(writer->run, NULL, error) : writer->file;
    struct perf_queue *queue = file ? g_new(struct perf_queue, 1) : NULL;

    if (queue) {
        *queue = (struct perf_queue){writer, *source, file};
        g_ptr_array_add(writer->queues, queue);
    }
    return queue;
}

bool perf_queue_write(struct perf_queue *queue, const void *data, size_t size, GError **error)
{
    queue->size += size;
    return run_directory_write(queue->writer->run, queue->file, data, size, error);
}

bool perf_queue_pad(struct perf_queue *queue, GError **error)
{
    const struct perf_padding padding = perf_padding_of(&queue->source);

    return perf_queue_write(queue, padding.bytes, padding.size, error);
}

void perf_queue_record(struct perf_queue *queue, uint64_t size, bool truncated)
{
    GByteArray *record = begin_record(PERF_RECORD_AUX, 0);
    struct perf_aux aux = {queue->recorded, size + perf_padding_of(&queue->source).size,
                           (truncated ? PERF_AUX_FLAG_TRUNCATED : 0U) |
                               (queue->source.is_raw ? PERF_AUX_FLAG_RAW : 0U)};

    queue->recorded += aux.size;
    add(record, &aux, sizeof(aux));
    end_record(queue->writer, record, queue->writer->auxtrace.tid, queue->source.cpu);
}

void perf_writer_thread(struct perf_writer *writer, uint32_t tid)
{
    GByteArray *record = begin_record(PERF_RECORD_COMM, 0);

    add_32(record, writer->auxtrace.tid);
    add_32(record, tid);
    add_text(record, writer->command);
    end_record(writer, record, tid, 0);
}

void perf_writer_mapping(struct perf_writer *writer, uint64_t address, uint64_t size,
                         uint64_t file_offset, const char *path, GBytes *build_id)
{
    size_t id_size = build_id ? g_bytes_get_size(build_id) : 0;
    bool has_id = id_size > 0 && id_size <= BUILD_ID_BYTES;
    uint8_t identity[4 + BUILD_ID_BYTES] = {0};
    GByteArray *record = begin_record(
        PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | (has_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));

    if (has_id) {
        identity[0] = (uint8_t)id_size;
        memcpy(identity + 4, g_bytes_get_data(build_id, NULL), id_size);
    }
    add_32(record, writer->auxtrace.tid);
    add_32(record, writer->auxtrace.tid);
    add_64(record, address);
    add_64(record, size);
    add_64(record, file_offset);
    add(record, identity, sizeof(identity));
    add_32(record, PROT_READ | PROT_EXEC);
    add_32(record, MAP_PRIVATE);
    add_text(record, path ? path : "//anon");
    end_record(writer, record, writer->auxtrace.tid, 0);
}

static void add_feature(const struct perf_writer *writer, unsigned feature, GByteArray *bytes)
{
    switch (feature) {
    case PERF_FEATURE_ARCH:
        add_counted_text(bytes, writer->machine_name);
        break;
    case PERF_FEATURE_CPU_COUNT:
        add_32(bytes, writer->cpu_count);
        add_32(bytes, writer->cpu_count);
        break;
    case PERF_FEATURE_EVENT_NAMES:
        add_32(bytes, 1);
        add_32(bytes, sizeof(writer->start.attribute));
        add(bytes, writer->start.attribute, sizeof(writer->start.attribute));
        add_32(bytes, 1);
        add_counted_text(bytes, "cs_etm//u");
        add_64(bytes, EVENT_ID);
        break;
    case PERF_FEATURE_PMU_NAMES:
        add_32(bytes, 1);
        add_32(bytes, PMU_TYPE);
        add_counted_text(bytes, "cs_etm");
        break;
    default:
        add_64(bytes, 1 + writer->other_queues->len);
        add_64(bytes, sizeof(writer->start) + writer->info->len);
        add_64(bytes, sizeof(writer->auxtrace));
        add(bytes, writer->other_queues->data,
            writer->other_queues->len * sizeof(struct perf_section));
        break;
    }
}

static bool put_features(struct perf_writer *writer, GError **error)
{
    static const unsigned features[] = {PERF_FEATURE_ARCH, PERF_FEATURE_CPU_COUNT,
                                        PERF_FEATURE_EVENT_NAMES, PERF_FEATURE_PMU_NAMES,
                                        PERF_FEATURE_AUXTRACE_INDEX};
    struct perf_section sections[G_N_ELEMENTS(features)];
    struct perf_header *header = &writer->start.header;
    g_autoptr(GByteArray) bytes = g_byte_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(features); i++) {
        guint before = bytes->len;
        add_feature(writer, features[i], bytes);
        sections[i] = (struct perf_section){header->data.offset + header->data.size +
                                                sizeof(sections) + before,
                                            bytes->len - before};
        header->features[0] |= UINT64_C(1) << features[i];
    }
    return put(writer, sections, sizeof(sections), error) &&
           put(writer, bytes->data, bytes->len, error);
}

static uint64_t data_size(const struct perf_writer *writer)
{
    return writer->info->len + sizeof(writer->auxtrace) + writer->auxtrace.size +
           writer->other_bytes;
}

static bool put_file(struct perf_writer *writer, FILE *file, GError **error)
{
    uint8_t piece[1 << 16];
    bool copied = run_directory_rewind(writer->run, file, error);

    for (size_t size; copied && (size = fread(piece, 1, sizeof(piece), file)) > 0;) {
        writer->other_bytes += size;
        copied = put(writer, piece, size, error);
    }
    return copied;
}

static bool put_queue(struct perf_writer *writer, const struct perf_queue *queue, GError **error)
{
    struct perf_auxtrace auxtrace = describe_queue(writer, &queue->source, writer->auxtrace.tid);
    struct perf_section place = {sizeof(writer->start) + data_size(writer), sizeof(auxtrace)};

    auxtrace.size = queue->size;
    g_array_append_val(writer->other_queues, place);
    writer->other_bytes += sizeof(auxtrace);
    return put(writer, &auxtrace, sizeof(auxtrace), error) && put_file(writer, queue->file, error);
}

bool perf_writer_finish(struct perf_writer *writer, GError **error)
{
    if (writer->later_failure) {
        g_propagate_error(error, g_steal_pointer(&writer->later_failure));
        return false;
    }
    for (guint i = 0; i < writer->queues->len; i++) {
        const struct perf_queue *queue = writer->queues->pdata[i];
        if (i == 0) {
            writer->auxtrace.size = queue->size;
        } else if (!put_queue(writer, queue, error)) {
            return false;
        }
    }
    if (!put_file(writer, writer->later, error)) {
        return false;
    }
    writer->start.header.data.size = data_size(writer);
    return put_features(writer, error) && run_directory_rewind(writer->run, writer->file, error) &&
           put_start(writer, error) && run_directory_close(writer->run, &writer->file, error);
}

void perf_writer_free(struct perf_writer *writer)
{
    run_directory_close(writer->run, &writer->file, NULL);
    run_directory_close(writer->run, &writer->later, NULL);
    for (guint i = 1; i < writer->queues->len; i++) {
        run_directory_close(writer->run, &((struct perf_queue *)writer->queues->pdata[i])->file,
                            NULL);
    }
    g_ptr_array_unref(writer->queues);
    g_clear_error(&writer->later_failure);
    g_byte_array_unref(writer->info);
    g_array_unref(writer->other_queues);
    g_free(writer);
}
