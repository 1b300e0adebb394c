#include "formats/flow_file.h"
#include "support/background_writer.h"

#include <string.h>
#include <zstd.h>

enum {
    COMPRESSION_LEVEL = 1
};

struct flow_writer {
    const struct run_directory *run;
    FILE *events;
    FILE *marks;
    GError *mark_failure;
    struct background_writer *background;
    ZSTD_CCtx *compressor;
    GByteArray *compressed;
};

/* Each piece is a zstd frame of its own, which spares the compressor a copy. */
static bool compress_piece(void *context, const void *data, size_t size, GError **error)
{
    struct flow_writer *writer = context;
    GByteArray *out = g_byte_array_set_size(writer->compressed, (guint)ZSTD_compressBound(size));
    size_t result =
        ZSTD_compressCCtx(writer->compressor, out->data, out->len, data, size, COMPRESSION_LEVEL);

    if (ZSTD_isError(result)) {
        return fail(error, "cannot compress the flow: %s", ZSTD_getErrorName(result));
    }
    return run_directory_write(writer->run, writer->events, out->data, result, error);
}

struct flow_writer *flow_writer_new(const struct run_directory *run, GError **error)
{
    static const struct flow_header header = {FLOW_MAGIC, FLOW_VERSION};
    struct flow_writer *writer = g_new0(struct flow_writer, 1);

    writer->run = run;
    writer->compressor = ZSTD_createCCtx();
    writer->compressed = g_byte_array_new();
    if (!(writer->events = run_directory_create(run, FLOW_EVENTS, error)) ||
        !(writer->marks = run_directory_create(run, FLOW_MARKS, error))) {
        flow_writer_free(writer);
        return NULL;
    }
    writer->background = background_writer_new(compress_piece, writer);
    background_writer_append(writer->background, &header, sizeof(header));
    return writer;
}

void flow_writer_add(struct flow_writer *writer, struct flow_record record, const void *payload)
{
    background_writer_append(writer->background, &record, sizeof(record));
    background_writer_append(writer->background, payload, record.size);
}

void flow_writer_mapping(struct flow_writer *writer, uint64_t address, struct flow_mapping mapping,
                         const char *path)
{
    size_t size = sizeof(mapping) + (strlen(path) + 4) / 4 * 4;
    g_autofree char *payload = g_malloc0(size);

    memcpy(payload, &mapping, sizeof(mapping));
    g_strlcpy(payload + sizeof(mapping), path, size - sizeof(mapping));
    flow_writer_add(writer, (struct flow_record){FLOW_MAPPING, 0, (uint32_t)size, address},
                    payload);
}

void flow_writer_mark(struct flow_writer *writer, size_t node, const struct cssim_mark *mark)
{
    struct flow_mark stored = {(uint32_t)node, (uint16_t)mark->type, mark->trace_id, mark->offset,
                               mark->position};

    if (!writer->mark_failure) {
        run_directory_write(writer->run, writer->marks, &stored, sizeof(stored),
                            &writer->mark_failure);
    }
}

bool flow_writer_check(struct flow_writer *writer, GError **error)
{
    if (writer->mark_failure) {
        g_propagate_error(error, g_error_copy(writer->mark_failure));
        return false;
    }
    return background_writer_check(writer->background, error);
}

bool flow_writer_finish(struct flow_writer *writer, GError **error)
{
    return flow_writer_check(writer, error) &&
           background_writer_finish(g_steal_pointer(&writer->background), error) &&
           run_directory_close(writer->run, &writer->events, error) &&
           run_directory_close(writer->run, &writer->marks, error);
}

void flow_writer_free(struct flow_writer *writer)
{
    if (writer->background) {
        background_writer_finish(writer->background, NULL);
    }
    run_directory_close(writer->run, &writer->events, NULL);
    run_directory_close(writer->run, &writer->marks, NULL);
    g_clear_error(&writer->mark_failure);
    ZSTD_freeCCtx(writer->compressor);
    g_byte_array_unref(writer->compressed);
    g_free(writer);
}
