#include "formats/perf_reader.h"

#include "formats/perf_format.h"

#include <string.h>

static bool read_at(GBytes *file, uint64_t offset, void *out, size_t size)
{
    const void *bytes = g_bytes_get_region(file, 1, offset, size);

    if (bytes) {
        memcpy(out, bytes, size);
    }
    return bytes != NULL;
}

GArray *perf_read_fragments(GBytes *file, GError **error)
{
    g_autoptr(GArray) fragments = g_array_new(false, false, sizeof(struct perf_fragment));
    struct perf_header header;
    struct perf_auxtrace auxtrace = {0};
    const uint8_t *trace = NULL;
    bool is_whole = read_at(file, 0, &header, sizeof(header)) &&
                    memcmp(header.magic, PERF_FILE_MAGIC, sizeof(header.magic)) == 0;

    for (uint64_t done = 0; is_whole && done < header.data.size;) {
        uint64_t offset = header.data.offset + done;
        struct perf_event_header record = {0};
        struct perf_aux aux = {0};

        is_whole = read_at(file, offset, &record, sizeof(record)) && record.size >= sizeof(record);
        if (is_whole && record.type == PERF_USER_RECORD_AUXTRACE) {
            is_whole = read_at(file, offset, &auxtrace, sizeof(auxtrace)) &&
                       (trace = g_bytes_get_region(file, 1, offset + record.size, auxtrace.size));
            done += auxtrace.size;
        } else if (is_whole && record.type == PERF_RECORD_AUX) {
            is_whole = read_at(file, offset + sizeof(record), &aux, sizeof(aux)) && trace &&
                       aux.offset <= auxtrace.size && aux.size <= auxtrace.size - aux.offset;
            struct perf_fragment fragment = {is_whole ? trace + aux.offset : NULL, aux.size,
                                             aux.flags};
            g_array_append_val(fragments, fragment);
        }
        done += record.size;
    }
    if (!is_whole) {
        (void)fail(error, "perf.data is damaged");
        return NULL;
    }
    return g_steal_pointer(&fragments);
}
