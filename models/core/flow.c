/* Packs events into flow words, and classifies A64 blocks. */
#include "cssim/flow.h"

#include "core/util.h"

#include <string.h>

enum {
    EXCEPTION_WORDS = 5,
    CONTEXT_WORDS = 3,
    ACCESS_WORDS = 3,
    FAILURE_WORDS = 3,
    PACKETS_WORDS = 5,
    AARCH32 = BIT(3),
};

static const struct {
    uint32_t mask;
    uint32_t value;
    enum cssim_ending ending;
} a64_endings[] = {
    {0xFF00000E, 0x5400000E, CSSIM_END_DIRECT},      /* B.AL, B.NV */
    {0xFF000000, 0x54000000, CSSIM_END_CONDITIONAL}, /* B.cond */
    {0x7C000000, 0x34000000, CSSIM_END_CONDITIONAL}, /* CBZ, CBNZ, TBZ, TBNZ */
    {0x7C000000, 0x14000000, CSSIM_END_DIRECT},      /* B, BL */
    {0xFFFFF000, 0xD69F0000, CSSIM_END_ERET},
    {0xFE9F0000, 0xD61F0000, CSSIM_END_INDIRECT}, /* BR, BLR, RET, with or without a key */
    {0xFFFFF0FF, 0xD50330DF, CSSIM_END_ISB},
};

struct cssim_block cssim_block_from_a64(uint64_t address, const uint8_t *code, size_t size)
{
    struct cssim_block block = {
        .address = address,
        .size = (uint16_t)size,
        .instructions = (uint16_t)(size / CSSIM_A64_INSTRUCTION_BYTES),
        .ending = CSSIM_END_NONE,
    };
    uint32_t last;

    memcpy(&last, code + size - sizeof(last), sizeof(last));
    for (size_t i = 0; i < COUNT_OF(a64_endings); i++) {
        if ((last & a64_endings[i].mask) == a64_endings[i].value) {
            block.ending = (uint8_t)a64_endings[i].ending;
            break;
        }
    }
    /* BL, and BLR with or without a key. */
    block.is_call =
        last >> 26 == 0x25 || (block.ending == CSSIM_END_INDIRECT && field(last, 22, 21) == 1);
    return block;
}

static bool is_transaction_step(const struct cssim_event *event)
{
    return event->type == CSSIM_EVENT_TRANSACTION_START ||
           event->type == CSSIM_EVENT_TRANSACTION_COMMIT;
}

size_t cssim_event_pack(const struct cssim_event *event, uint32_t *words)
{
    words[0] = (uint32_t)event->type << 24;
    if (event->type == CSSIM_EVENT_PACKETS) {
        words[0] |= field(event->packet_bytes, 4, 0);
        memcpy(&words[1], event->packets, sizeof(event->packets));
        return PACKETS_WORDS;
    }
    if (is_transaction_step(event)) {
        return 1;
    }
    if (event->type == CSSIM_EVENT_TRANSACTION_FAILURE) {
        memcpy(&words[1], &event->vector, sizeof(uint64_t));
        return FAILURE_WORDS;
    }
    if (event->type == CSSIM_EVENT_FAILED_CONDITION) {
        words[0] |= field(event->instruction, 3, 0);
        return 1;
    }
    if (event->type == CSSIM_EVENT_ACCESS) {
        words[0] |= field(event->instruction, 3, 0) | field(event->access.size, 2, 0) << 4 |
                    (event->access.is_store ? BIT(7) : 0);
        words[1] = event->access.address;
        words[2] = event->access.value;
        return ACCESS_WORDS;
    }
    words[0] |= event->context.level | (event->context.is_aarch32 ? AARCH32 : 0U);
    if (event->type == CSSIM_EVENT_CONTEXT) {
        words[0] |= field(event->context.vmid, 15, 0) << 8 | (event->context.is_host ? BIT(2) : 0);
        words[1] = event->context.context_id;
        words[2] = event->context.context_id_el2;
        return CONTEXT_WORDS;
    }
    words[0] |= (uint32_t)event->exception << 8;
    memcpy(&words[1], &event->return_address, sizeof(uint64_t));
    memcpy(&words[3], &event->vector, sizeof(uint64_t));
    return EXCEPTION_WORDS;
}

size_t cssim_event_unpack(const uint32_t *words, size_t count, struct cssim_event *event)
{
    *event = (struct cssim_event){
        .type = (enum cssim_event_type)field(words[0], 31, 24),
        .instruction = (uint8_t)field(words[0], 3, 0),
    };
    if (event->type == CSSIM_EVENT_FAILED_CONDITION || is_transaction_step(event)) {
        return 1;
    }
    if (event->type == CSSIM_EVENT_TRANSACTION_FAILURE && count >= FAILURE_WORDS) {
        memcpy(&event->vector, &words[1], sizeof(uint64_t));
        return FAILURE_WORDS;
    }
    if (event->type == CSSIM_EVENT_PACKETS && count >= PACKETS_WORDS) {
        event->packet_bytes = (uint8_t)field(words[0], 4, 0);
        memcpy(event->packets, &words[1], sizeof(event->packets));
        return event->packet_bytes - 1U < CSSIM_EVENT_PACKET_BYTES ? PACKETS_WORDS : 0;
    }
    if (event->type == CSSIM_EVENT_ACCESS && count >= ACCESS_WORDS) {
        event->access = (struct cssim_access){words[1], words[2], (uint8_t)field(words[0], 6, 4),
                                              words[0] & BIT(7)};
        return __builtin_popcount(event->access.size) == 1 ? ACCESS_WORDS : 0;
    }
    event->context.level = (uint8_t)field(words[0], 1, 0);
    event->context.is_aarch32 = words[0] & AARCH32;
    if (event->type == CSSIM_EVENT_CONTEXT && count >= CONTEXT_WORDS) {
        event->context.context_id = words[1];
        event->context.context_id_el2 = words[2];
        event->context.is_host = words[0] & BIT(2);
        event->context.vmid = field(words[0], 23, 8);
        return CONTEXT_WORDS;
    }
    if (event->type == CSSIM_EVENT_EXCEPTION && count >= EXCEPTION_WORDS) {
        event->exception = (enum cssim_exception)field(words[0], 11, 8);
        memcpy(&event->return_address, &words[1], sizeof(uint64_t));
        memcpy(&event->vector, &words[3], sizeof(uint64_t));
        return EXCEPTION_WORDS;
    }
    return 0;
}
