#include "formats/code_budget.h"
#include "formats/flow_file.h"
#include "support/mapped.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <zstd.h>

struct flow_reader {
    GBytes *events;
    ZSTD_DCtx *decompressor;
    ZSTD_inBuffer input;
    bool is_inside_frame;
    struct code_budget budget;
    uint32_t payload[FLOW_LARGEST_PAYLOAD / 4];
};

static bool damaged(const char *reason, GError **error)
{
    return fail(error, FLOW_EVENTS " is damaged: %s", reason);
}

/* Reaching the end before the first byte is no error if `may_end`. */
static bool read_exactly(struct flow_reader *reader, void *data, size_t size, bool may_end,
                         GError **error)
{
    ZSTD_outBuffer output = {data, size, 0};

    while (output.pos < size) {
        size_t before = output.pos;
        bool has_input = reader->input.pos < reader->input.size;
        if (!has_input && !reader->is_inside_frame && may_end && output.pos == 0) {
            return false;
        }
        size_t consumed = reader->input.pos;
        size_t result = ZSTD_decompressStream(reader->decompressor, &output, &reader->input);
        if (reader->input.pos > consumed) {
            mapped_note_progress(reader->input.pos - consumed);
        }
        if (ZSTD_isError(result)) {
            return damaged(ZSTD_getErrorName(result), error);
        }
        if (!has_input && output.pos == before) {
            return damaged("it is cut short", error);
        }
        reader->is_inside_frame = result != 0;
    }
    return true;
}

struct flow_reader *flow_reader_new(GBytes *events, GError **error)
{
    AUTO(flow_reader) reader = g_new0(struct flow_reader, 1);
    struct flow_header header;

    reader->events = g_bytes_ref(events);
    reader->budget = code_budget_make(g_bytes_get_size(events));
    reader->decompressor = ZSTD_createDCtx();
    reader->input.src = g_bytes_get_data(events, &reader->input.size);
    if (!read_exactly(reader, &header, sizeof(header), false, error)) {
        return NULL;
    }
    if (memcmp(header.magic, FLOW_MAGIC, sizeof(header.magic)) != 0) {
        damaged("it is no flow", error);
        return NULL;
    }
    if (header.version != FLOW_VERSION) {
        (void)fail(error, "the flow has format version %" PRIu64 "; use a newer cssim",
                   header.version);
        return NULL;
    }
    return g_steal_pointer(&reader);
}

static bool has_valid_size(const struct flow_record *record)
{
    switch (record->type) {
    case FLOW_BLOCK:
    case FLOW_AARCH32_BLOCK:
        return record->size > 0 && record->size <= CSSIM_BLOCK_MAX_BYTES;
    case FLOW_WORDS:
        return record->size <= FLOW_LARGEST_PAYLOAD;
    case FLOW_REGISTER_WRITE:
        return record->size == sizeof(struct flow_register_write);
    case FLOW_STIMULUS:
        return record->size == sizeof(struct flow_stimulus);
    case FLOW_MAPPING:
        return record->size > sizeof(struct flow_mapping) &&
               record->size <= sizeof(struct flow_mapping) + PATH_MAX + 4;
    default:
        return false;
    }
}

/* Readers keep blocks and mappings, so a small file must not unpack to a great many. */
static bool take_definition(struct flow_reader *reader, const struct flow_record *record,
                            GError **error)
{
    struct flow_code code;

    if (flow_record_code(record, reader->payload, &code)) {
        if (flow_code_describe(&code).instructions == 0) {
            return damaged("a block is not made of whole instructions", error);
        }
        code_budget_spend_on_block(&reader->budget, &code);
    } else if (record->type == FLOW_MAPPING) {
        code_budget_spend(&reader->budget, record->size);
    }
    return code_budget_holds(&reader->budget) ||
           fail(error,
                FLOW_EVENTS " unpacks to more code than the limit, which is %d MiB and %d times "
                            "the file's size",
                CODE_BUDGET_MIB, CODE_BUDGET_PER_FILE_BYTE);
}

bool flow_reader_next(struct flow_reader *reader, struct flow_record *record,
                      const uint32_t **payload, GError **error)
{
    if (!read_exactly(reader, record, sizeof(*record), true, error)) {
        return false;
    }
    if (record->size % 4 != 0 || !has_valid_size(record)) {
        return damaged("a record is of an unknown type or size", error);
    }
    *payload = reader->payload;
    if (!read_exactly(reader, reader->payload, record->size, false, error)) {
        return false;
    }
    return take_definition(reader, record, error);
}

void flow_reader_free(struct flow_reader *reader)
{
    g_bytes_unref(reader->events);
    code_budget_clear(&reader->budget);
    ZSTD_freeDCtx(reader->decompressor);
    g_free(reader);
}
