#include "verify/expectation.h"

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

void expectation_push(struct expectation *expectation, struct expected item)
{
    expectation->queue[(expectation->first + expectation->count++) % EXPECTED_QUEUE] = item;
}

void expectation_drop_run(struct expectation *expectation)
{
    expectation->filtered += expectation->has_run ? expectation->run.instructions : 0;
    expectation->has_run = false;
    expectation->is_tracing = false;
}

void expectation_apply_code(struct expectation *expectation, const struct known_block *known)
{
    enum code_change change =
        code_image_add(expectation->code, known->block.address,
                       expectation->code_bytes->data + known->code_offset, known->block.size, true);

    expectation->code_is_new |= change != CODE_SAME;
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

static bool step(struct expectation *e)
{
    const size_t queued = e->count;
    struct cssim_event event;

    if (!has_word(e)) {
        e->rules->end_flow(e);
        return e->count > queued;
    }
    if (*e->word > 0 && *e->word < e->blocks->len) {
        e->word += e->rules->take_block(e, &g_array_index(e->blocks, struct known_block, *e->word));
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

bool expectation_step(struct expectation *expectation)
{
    if (expectation->count == 0) {
        expectation->doubt = NULL;
    }
    return expectation->count < EXPECTED_QUEUE / 2 && step(expectation);
}

void expectation_prepare(struct expectation *expectation, size_t count)
{
    while (expectation->count < count && expectation_step(expectation)) {
    }
}

struct expected *expectation_look_at(struct expectation *expectation, uint64_t number)
{
    const uint64_t index = number - expectation->taken;

    expectation_prepare(expectation, index + 1);
    return index < expectation->count
               ? &expectation->queue[(expectation->first + index) % EXPECTED_QUEUE]
               : NULL;
}

static struct expected pop(struct expectation *e)
{
    struct expected item = e->queue[e->first];

    e->count--;
    e->taken++;
    /* Going back to the start keeps the queue in the cache. */
    e->first = e->count > 0 ? (e->first + 1) % EXPECTED_QUEUE : 0;
    return item;
}

bool expectation_next(struct expectation *expectation, struct expected *item)
{
    expectation_prepare(expectation, 1);
    if (expectation->count == 0) {
        return false;
    }
    *item = pop(expectation);
    return true;
}

static void add_skipped(struct skipped *skipped, struct expected item)
{
    if (skipped->items++ == 0) {
        skipped->first = item;
    }
    skipped->instructions += item.instructions;
}

struct skipped expectation_skip(struct expectation *expectation, uint64_t position, bool is_loss)
{
    struct skipped skipped = {0};

    do {
        while (expectation->count > 0 &&
               expectation->queue[expectation->first].position < position) {
            add_skipped(&skipped, pop(expectation));
        }
    } while (expectation->position < position && step(expectation));

    if (expectation->has_run && is_loss) {
        add_skipped(&skipped, expectation->run);
        expectation->has_run = false;
    }
    return skipped;
}
