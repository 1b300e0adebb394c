#include "formats/perf_reader.h"

#include "support/magic.h"

#include <string.h>

enum {
    /* Of the searches for an event or for a record's bytes, which could otherwise take hours. */
    MOST_STEPS = 1 << 28
};

struct chunk {
    struct perf_auxtrace header;
    const uint8_t *bytes;
};

struct reader {
    GBytes *file;
    struct perf_header header;
    uint64_t sample_type;  /* of the cs_etm event */
    GArray *chunks;        /* struct chunk */
    GArray *aux_records;   /* uint64_t: where each lies in the file */
    GHashTable *build_ids; /* NULL unless they are wanted */
    guint last_chunk;
    uint64_t steps;
};

static bool read_at(const struct reader *reader, uint64_t offset, void *out, size_t size)
{
    const void *bytes = g_bytes_get_region(reader->file, 1, offset, size);

    if (bytes) {
        memcpy(out, bytes, size);
    }
    return bytes != NULL;
}

bool perf_is_file(GBytes *file)
{
    return has_magic(file, 0, PERF_FILE_MAGIC);
}

static bool read_info(struct reader *reader, uint64_t offset)
{
    const struct perf_header *header = &reader->header;
    struct {
        uint64_t kind;
        uint64_t version;
        uint32_t cpu_count;
        uint32_t pmu_type;
    } info;
    struct perf_event_attr attribute;

    if (!read_at(reader, offset, &info, sizeof(info))) {
        return false;
    }
    for (uint64_t done = 0; done < header->attributes.size; done += header->attribute_size) {
        if (++reader->steps > MOST_STEPS || header->attribute_size < PERF_ATTR_SIZE_VER0 ||
            !read_at(reader, header->attributes.offset + done, &attribute, PERF_ATTR_SIZE_VER0)) {
            return false;
        }
        if (attribute.type == info.pmu_type) {
            reader->sample_type = attribute.sample_type;
        }
    }
    return true;
}

static void read_mapping(struct reader *reader, uint64_t offset, struct perf_event_header record)
{
    struct {
        struct perf_event_header header;
        uint32_t process[2];
        uint64_t extent[3];
        uint8_t id_size;
        uint8_t reserved[3];
        uint8_t id[20];
        uint32_t access[2];
    } mapping;
    const char *bytes = g_bytes_get_region(reader->file, 1, offset, record.size);

    if (bytes && record.size > sizeof(mapping)) {
        memcpy(&mapping, bytes, sizeof(mapping));
        size_t id_size = record.misc & PERF_RECORD_MISC_MMAP_BUILD_ID ? mapping.id_size : 0;
        g_hash_table_insert(reader->build_ids,
                            g_strndup(bytes + sizeof(mapping), record.size - sizeof(mapping)),
                            g_bytes_new(mapping.id, MIN(id_size, sizeof(mapping.id))));
    }
}

static bool read_records(struct reader *reader)
{
    struct perf_event_header record;

    for (uint64_t done = 0; done < reader->header.data.size; done += record.size) {
        uint64_t offset = reader->header.data.offset + done;
        struct chunk chunk;

        if (!read_at(reader, offset, &record, sizeof(record)) || record.size < sizeof(record) ||
            (record.type == PERF_USER_RECORD_AUXTRACE_INFO &&
             !read_info(reader, offset + sizeof(record)))) {
            return false;
        }
        if (record.type == PERF_RECORD_AUX) {
            g_array_append_val(reader->aux_records, offset);
        } else if (record.type == PERF_RECORD_MMAP2 && reader->build_ids) {
            read_mapping(reader, offset, record);
        } else if (record.type == PERF_USER_RECORD_AUXTRACE) {
            if (!read_at(reader, offset, &chunk.header, sizeof(chunk.header)) ||
                !(chunk.bytes = g_bytes_get_region(reader->file, 1, offset + record.size,
                                                   chunk.header.size))) {
                return false;
            }
            g_array_append_val(reader->chunks, chunk);
            done += chunk.header.size;
        }
    }
    return true;
}

/* One half of a field of `sample_id_all`, which come in a fixed order. */
static uint32_t read_sample(const struct reader *reader, uint64_t start, uint64_t field,
                            unsigned half)
{
    static const uint64_t order[] = {PERF_SAMPLE_TID, PERF_SAMPLE_TIME, PERF_SAMPLE_ID,
                                     PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU};
    uint32_t value = UINT32_MAX;

    for (size_t i = 0; order[i] != field; i++) {
        start += reader->sample_type & order[i] ? sizeof(uint64_t) : 0;
    }
    if (reader->sample_type & field) {
        read_at(reader, start + half * sizeof(value), &value, sizeof(value));
    }
    return value;
}

static bool find_bytes(struct reader *reader, const struct perf_aux *aux, uint32_t tid,
                       struct perf_fragment *fragment)
{
    for (guint step = 0; step < reader->chunks->len && ++reader->steps <= MOST_STEPS; step++) {
        guint index = (reader->last_chunk + step) % reader->chunks->len;
        const struct chunk *chunk = &g_array_index(reader->chunks, struct chunk, index);
        /* In a snapshot the offset marks the end, and the start may have been written over. */
        bool is_snapshot = aux->flags & PERF_AUX_FLAG_OVERWRITE;
        uint64_t size = is_snapshot ? MIN(aux->size, chunk->header.size) : aux->size;
        uint64_t inside = aux->offset - (is_snapshot ? size : 0) - chunk->header.offset;
        bool is_its_queue = chunk->header.cpu == UINT32_MAX ? chunk->header.tid == tid
                                                            : chunk->header.cpu == fragment->cpu;
        if (is_its_queue && inside < chunk->header.size && size <= chunk->header.size - inside) {
            fragment->bytes = chunk->bytes + inside;
            fragment->size = size;
            reader->last_chunk = index;
            return true;
        }
    }
    return false;
}

static GArray *match_fragments(struct reader *reader)
{
    GArray *fragments = g_array_new(false, false, sizeof(struct perf_fragment));

    for (guint i = 0; i < reader->aux_records->len; i++) {
        uint64_t body =
            g_array_index(reader->aux_records, uint64_t, i) + sizeof(struct perf_event_header);
        struct perf_aux aux = {0};
        read_at(reader, body, &aux, sizeof(aux));
        struct perf_fragment fragment = {
            .flags = aux.flags, .cpu = read_sample(reader, body + sizeof(aux), PERF_SAMPLE_CPU, 0)};
        uint32_t tid = read_sample(reader, body + sizeof(aux), PERF_SAMPLE_TID, 1);
        if (aux.size > 0 && find_bytes(reader, &aux, tid, &fragment)) {
            g_array_append_val(fragments, fragment);
        }
    }
    return fragments;
}

static bool read_header(struct reader *reader, GError **error)
{
    struct perf_header *header = &reader->header;

    if (!perf_is_file(reader->file) || !read_at(reader, 0, header, sizeof(*header))) {
        return fail(error, "the perf data is damaged");
    }
    if (header->size != sizeof(*header)) {
        return fail(error, "perf wrote it to a pipe; record to a file, and copy that out");
    }
    if (header->features[0] >> PERF_FEATURE_COMPRESSED & 1) {
        return fail(error, "perf compressed it; record without -z");
    }
    return header->data.size > 0 ||
           fail(error, "perf did not finish writing it; let perf end by itself");
}

GArray *perf_read_fragments(GBytes *file, GError **error)
{
    g_autoptr(GArray) chunks = g_array_new(false, false, sizeof(struct chunk));
    g_autoptr(GArray) aux_records = g_array_new(false, false, sizeof(uint64_t));
    struct reader reader = {.file = file, .chunks = chunks, .aux_records = aux_records};

    if (!read_header(&reader, error)) {
        return NULL;
    }
    g_autoptr(GArray) fragments = read_records(&reader) ? match_fragments(&reader) : NULL;
    if (reader.steps > MOST_STEPS) {
        (void)fail(error,
                   "matching the perf data's records takes over %d steps, which is the limit",
                   MOST_STEPS);
        return NULL;
    }
    if (!fragments) {
        (void)fail(error, "the perf data is damaged or cut short");
    }
    return g_steal_pointer(&fragments);
}

GHashTable *perf_read_build_ids(GBytes *file)
{
    g_autoptr(GArray) chunks = g_array_new(false, false, sizeof(struct chunk));
    g_autoptr(GArray) aux_records = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GHashTable) ids =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    struct reader reader = {
        .file = file, .chunks = chunks, .aux_records = aux_records, .build_ids = ids};

    return read_header(&reader, NULL) && read_records(&reader) ? g_steal_pointer(&ids) : NULL;
}
