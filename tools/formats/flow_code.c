#include "formats/flow_file.h"

#include <string.h>

/* Where a FLOW_AARCH32_BLOCK's value holds these, above the address. */
enum {
    SIZE_SHIFT = 32,
    IT_BLOCK_SHIFT = 40,
};

struct cssim_block flow_code_describe(const struct flow_code *code)
{
    if (code->is_aarch32) {
        return cssim_block_from_aarch32(code->address, code->bytes, code->size, code->in_it_block);
    }
    bool is_whole = code->size > 0 && code->size <= CSSIM_BLOCK_MAX_BYTES &&
                    code->size % CSSIM_A64_INSTRUCTION_BYTES == 0;
    return is_whole ? cssim_block_from_a64(code->address, code->bytes, code->size)
                    : (struct cssim_block){0};
}

void flow_writer_code(struct flow_writer *writer, const struct flow_code *code)
{
    uint32_t padded[CSSIM_AARCH32_BLOCK_INSTRUCTIONS] = {0};

    if (!code->is_aarch32) {
        flow_writer_add(writer, (struct flow_record){FLOW_BLOCK, 0, code->size, code->address},
                        code->bytes);
        return;
    }
    uint64_t value = (uint32_t)code->address | (uint64_t)code->size << SIZE_SHIFT |
                     (uint64_t)code->in_it_block << IT_BLOCK_SHIFT;
    memcpy(padded, code->bytes, code->size);
    flow_writer_add(writer,
                    (struct flow_record){FLOW_AARCH32_BLOCK, 0, (code->size + 3) / 4 * 4, value},
                    padded);
}

bool flow_record_code(const struct flow_record *record, const uint32_t *payload,
                      struct flow_code *code)
{
    *code = (struct flow_code){record->value, (const uint8_t *)payload, record->size};
    if (record->type == FLOW_AARCH32_BLOCK) {
        code->address = (uint32_t)record->value;
        code->size = MIN((uint8_t)(record->value >> SIZE_SHIFT), record->size);
        code->is_aarch32 = true;
        code->in_it_block = (uint8_t)(record->value >> IT_BLOCK_SHIFT);
    }
    return record->type == FLOW_BLOCK || code->is_aarch32;
}

bool flow_record_block(const struct flow_record *record, const uint32_t *payload,
                       struct cssim_block *block)
{
    struct flow_code code;

    if (!flow_record_code(record, payload, &code)) {
        return false;
    }
    *block = flow_code_describe(&code);
    return true;
}
