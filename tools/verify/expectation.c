#include "verify/expectation.h"

#include <string.h>

enum {
    MOST_QUEUED = EXPECTED_QUEUE / 2,
    /* A leap reads this many instructions before its goal as usual, to pick up the run. */
    LANDING_INSTRUCTIONS = 2 * CSSIM_BLOCK_MAX_BYTES / CSSIM_A64_INSTRUCTION_BYTES
};

struct expectation *expectation_new(GBytes *events, size_t node, const struct trace_source *source,
                                    GError **error)
{
    struct flow_reader *reader = flow_reader_new(events, error);

    if (!reader) {
        return NULL;
    }
    const struct expectation_rules *rules =
        source_is_armv7(source) ? &etm3_expectation_rules : &etm4_expectation_rules;
    struct expectation *expectation = g_malloc0(rules->size);
    expectation->rules = rules;
    expectation->reader = reader;
    expectation->node = node;
    expectation->blocks = g_array_new(false, true, sizeof(struct known_block));
    g_array_set_size(expectation->blocks, 1);
    expectation->code_bytes = g_byte_array_new();
    expectation->code = code_image_new();
    expectation->code_version = 1;
    expectation->first_code = code_image_new();
    rules->init(expectation, source);
    return expectation;
}

void expectation_free(struct expectation *expectation)
{
    if (expectation->rules->clear) {
        expectation->rules->clear(expectation);
    }
    flow_reader_free(expectation->reader);
    g_clear_error(&expectation->failure);
    g_array_unref(expectation->blocks);
    g_byte_array_unref(expectation->code_bytes);
    code_image_free(expectation->code);
    code_image_free(expectation->first_code);
    g_free(expectation);
}

void expectation_drop_run(struct expectation *expectation)
{
    expectation->filtered += expectation->has_run ? expectation_run(expectation)->instructions : 0;
    expectation->has_run = false;
    expectation->is_tracing = false;
}

/* A word of zero counts as no code, so other code takes its place without a conflict. */
static bool has_zero_word(const uint8_t *code, size_t size)
{
    static const uint8_t zero[sizeof(uint32_t)];

    for (size_t at = 0; at + sizeof(zero) <= size; at += sizeof(zero)) {
        if (memcmp(code + at, zero, sizeof(zero)) == 0) {
            return true;
        }
    }
    return false;
}

void expectation_add_code(struct expectation *expectation, struct known_block *known)
{
    const uint8_t *code = expectation->code_bytes->data + known->code_offset;
    enum code_change change =
        code_image_add(expectation->code, known->block.address, code, known->block.size, true);

    expectation->code_is_new |= change != CODE_SAME;
    expectation->code_version += change == CODE_CONFLICTS;
    known->code_version = has_zero_word(code, known->block.size) ? 0 : expectation->code_version;
    if (change == CODE_CONFLICTS && expectation->count > 0) {
        expectation->doubt =
            "one packet covers two versions of the same code, and OpenCSD can be shown only one";
    }
}

static void take_record(struct expectation *e, const struct flow_record *record,
                        const uint32_t *payload)
{
    struct known_block known = {.code_offset = e->code_bytes->len};

    if (flow_record_block(record, payload, &known.block)) {
        g_array_append_val(e->blocks, known);
        g_byte_array_append(e->code_bytes, (const guint8 *)payload, known.block.size);
        code_image_add(e->first_code, known.block.address, payload, known.block.size, false);
    } else if (record->node == e->node && record->type == FLOW_WORDS) {
        e->word = payload;
        e->end = payload + record->size / sizeof(uint32_t);
    } else if (record->node == e->node && record->type == FLOW_REGISTER_WRITE) {
        e->rules->take_write(e, payload[0], payload[1]);
    }
}

static bool has_word(struct expectation *e)
{
    struct flow_record record;
    const uint32_t *payload;

    while (e->word == e->end) {
        if (e->failure || !flow_reader_next(e->reader, &record, &payload, &e->failure)) {
            return false;
        }
        take_record(e, &record, payload);
    }
    return true;
}

/* Only over blocks does it go on, as far as expectation_read would. */
static bool step(struct expectation *e, size_t count, uint64_t position)
{
    const size_t queued = e->count;
    struct cssim_event event;

    e->plain.holds = false;
    if (!has_word(e)) {
        e->rules->end_flow(e);
        return e->count > queued;
    }
    if (expectation_is_at_block(e)) {
        e->rules->take_blocks(e, count, position);
        return true;
    }
    size_t length = cssim_event_unpack(e->word, (size_t)(e->end - e->word), &event);
    if (length == 0) {
        e->word = e->end;
        return fail(&e->failure, FLOW_EVENTS " is damaged: a word is no block or event");
    }
    e->word += e->rules->take_event(e, &event) ? length : 0;
    return true;
}

/* This does what steps would, up to the first word that is not plain. */
static void take_plain_blocks(struct expectation *e, size_t count, uint64_t limit)
{
    const struct known_block *blocks = expectation_block(e, 0);
    const uint32_t highest = e->blocks->len - 1;
    const uint32_t *word = e->word;
    const size_t first = (size_t)(expectation_open(e) - e->queue) - e->count;
    uint64_t position = e->position;
    size_t queued = e->count;

    /* Where it holds, the next word is a block. */
    for (; queued < count && word + 1 < e->end && word[1] - 1 < highest; word++) {
        const struct cssim_block *block = &blocks[*word].block;
        const uint64_t end = block->address + block->size;
        const uint64_t target = blocks[word[1]].block.address;
        if (blocks[*word].code_version != e->code_version || block->ending == CSSIM_END_NONE ||
            block->address < e->plain.first || end > e->plain.end ||
            position + block->instructions >= limit) {
            break;
        }
        e->queue[(first + queued++) % EXPECTED_QUEUE] = (struct expected){
            block->address,
            end,
            block->instructions,
            position,
            e->traced_context,
            .is_aarch32 = e->context.is_aarch32,
            .is_taken = (unsigned)(target != end) | !cssim_ending_is_conditional(block->ending),
            .target = target};
        position += block->instructions;
    }
    e->is_tracing |= word > e->word;
    e->instructions += position - e->position;
    e->position = position;
    e->count = queued;
    e->word = word;
}

/* A doubt ends with the items that it was about. */
static bool has_room(struct expectation *e)
{
    e->doubt = e->count > 0 ? e->doubt : NULL;
    return e->count < MOST_QUEUED;
}

bool expectation_step(struct expectation *expectation)
{
    return has_room(expectation) && step(expectation, 0, 0);
}

void expectation_read(struct expectation *e, size_t count, uint64_t position)
{
    count = MIN(count, MOST_QUEUED);
    while (expectation_falls_short(e, count, position) && has_room(e)) {
        if (e->plain.holds) {
            take_plain_blocks(e, count, position);
        }
        if (e->count < count && !step(e, count, position)) {
            return;
        }
    }
}

static void add_skipped(struct skipped *skipped, const struct expected *item)
{
    if (skipped->items++ == 0) {
        skipped->first = *item;
    }
    skipped->instructions += item->instructions;
}

struct skipped expectation_skip(struct expectation *expectation, uint64_t position, bool is_loss)
{
    struct skipped skipped = {0};

    do {
        while (expectation->count > 0 &&
               expectation->queue[expectation->first].position < position) {
            add_skipped(&skipped, expectation_next(expectation));
        }
    } while (expectation->position < position && step(expectation, 1, position));

    if (expectation->has_run && is_loss) {
        add_skipped(&skipped, expectation_run(expectation));
        expectation->has_run = false;
    }
    return skipped;
}

static void pass_blocks(struct expectation *e, uint64_t position)
{
    e->rules->end_flow(e);
    e->plain.holds = false;
    for (; expectation_is_at_block(e) && e->position < position; e->word++) {
        struct known_block *known = expectation_block(e, *e->word);
        expectation_apply_code(e, known);
        e->position += known->block.instructions;
    }
}

void expectation_leap(struct expectation *expectation, uint64_t position)
{
    const uint64_t landing = position - MIN(position, LANDING_INSTRUCTIONS);

    for (bool has_more = true; has_more && expectation->position < landing;) {
        if (expectation_is_at_block(expectation) &&
            !expectation->rules->remembers_blocks(expectation)) {
            pass_blocks(expectation, landing);
        } else {
            has_more = step(expectation, 1, landing);
        }
        while (expectation->count > 0) {
            expectation_next(expectation);
        }
    }
    expectation_skip(expectation, position, false);
    expectation->doubt = NULL;
}
