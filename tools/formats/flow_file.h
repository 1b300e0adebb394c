/* The flow of a run: flow/events.zst and flow/marks. docs/formats.md describes them. */
#ifndef CSSIM_FLOW_FILE_H
#define CSSIM_FLOW_FILE_H

#include "cssim/platform.h"
#include "formats/run_directory.h"

#define FLOW_EVENTS RUN_FLOW "/events.zst"
#define FLOW_MARKS RUN_FLOW "/marks"
#define FLOW_MAGIC "cssimflw"

enum {
    FLOW_VERSION = 1,
    FLOW_LARGEST_PAYLOAD = 1 << 20,
};

struct flow_header {
    char magic[8];
    uint64_t version;
};

enum flow_record_type {
    FLOW_BLOCK = 1, /* `value` is the address of the next block, from 1; payload: its code */
    FLOW_WORDS = 2, /* `value` is the cycle; payload: words for the node's CPU */
    FLOW_REGISTER_WRITE = 3, /* `value` is the cycle; payload: struct flow_register_write */
    FLOW_MAPPING = 4,        /* `value` is the address; payload: struct flow_mapping, then a path */
    FLOW_AARCH32_BLOCK = 5,  /* as FLOW_BLOCK, with more in `value`: see flow_record_code */
    FLOW_STIMULUS = 6,       /* `value` is the cycle; payload: struct flow_stimulus */
};

struct flow_record {
    uint16_t type;
    uint16_t node;
    uint32_t size; /* of the payload: a multiple of 4 */
    uint64_t value;
};

struct flow_register_write {
    uint32_t offset;
    uint32_t value;
};

enum {
    FLOW_STIMULUS_SECURE = 1 << 0,
    FLOW_STIMULUS_AARCH32 = 1 << 1,
};

/* A write to a channel of the node's STM. */
struct flow_stimulus {
    uint64_t value;
    uint32_t offset;
    uint8_t size;
    uint8_t cpu;
    uint8_t flags;
    uint8_t dropped; /* of its one or two transfers */
};

struct flow_mapping {
    uint64_t size;
    uint64_t file_offset;
};

struct flow_mark {
    uint32_t node;
    uint16_t type;
    uint16_t trace_id;
    uint64_t offset;
    uint64_t position;
};

/* A block's instructions, with all that it takes to read them. */
struct flow_code {
    uint64_t address;
    const uint8_t *bytes;
    uint32_t size;
    bool is_aarch32;
    uint8_t in_it_block; /* as for cssim_block_from_aarch32 */
};

/* The result has no instructions unless the code is a whole block. */
struct cssim_block flow_code_describe(const struct flow_code *code);

/* True for either kind of block record. Its payload starts with the block's `size` bytes. */
bool flow_record_code(const struct flow_record *record, const uint32_t *payload,
                      struct flow_code *code);
bool flow_record_block(const struct flow_record *record, const uint32_t *payload,
                       struct cssim_block *block);

struct flow_writer;

struct flow_writer *flow_writer_new(const struct run_directory *run, GError **error);
void flow_writer_add(struct flow_writer *writer, struct flow_record record, const void *payload);
/* The code must be a whole block. */
void flow_writer_code(struct flow_writer *writer, const struct flow_code *code);
void flow_writer_mapping(struct flow_writer *writer, uint64_t address, struct flow_mapping mapping,
                         const char *path);
void flow_writer_mark(struct flow_writer *writer, size_t node, const struct cssim_mark *mark);
bool flow_writer_check(struct flow_writer *writer, GError **error);
bool flow_writer_finish(struct flow_writer *writer, GError **error);
void flow_writer_free(struct flow_writer *writer);

struct flow_reader;

struct flow_reader *flow_reader_new(GBytes *events, GError **error);

/* The payload lasts until the next call. False at the end, and with `error` set for damage. */
bool flow_reader_next(struct flow_reader *reader, struct flow_record *record,
                      const uint32_t **payload, GError **error);
void flow_reader_free(struct flow_reader *reader);
DEFINE_AUTO(flow_reader)

#endif
