#include "verify/expectation.h"

#include <string.h>

struct known_block {
    struct cssim_block block;
    guint code_offset;
};

struct expectation *expectation_new(GBytes *events, size_t node, bool is_ete, GError **error)
{
    struct flow_reader *reader = flow_reader_new(events, error);

    if (!reader) {
        return NULL;
    }
    struct expectation *expectation = g_new0(struct expectation, 1);
    expectation->reader = reader;
    expectation->node = node;
    expectation->view.is_ete = is_ete;
    expectation->blocks = g_array_new(false, true, sizeof(struct known_block));
    g_array_set_size(expectation->blocks, 1);
    expectation->code_bytes = g_byte_array_new();
    expectation->code = code_image_new();
    expectation->first_code = code_image_new();
    return expectation;
}

void expectation_free(struct expectation *expectation)
{
    flow_reader_free(expectation->reader);
    g_clear_error(&expectation->failure);
    g_array_unref(expectation->blocks);
    g_byte_array_unref(expectation->code_bytes);
    code_image_free(expectation->code);
    code_image_free(expectation->first_code);
    g_free(expectation);
}

static unsigned level(const struct expectation *e)
{
    return view_oracle_level(&e->view, &e->context);
}

static void push(struct expectation *e, struct expected item)
{
    e->queue[(e->first + e->count++) % EXPECTED_QUEUE] = item;
}

/* Instructions that never reach a branch or an exception while the unit is on make no trace. */
static void drop_run(struct expectation *e)
{
    e->filtered += e->has_run ? expected_instructions(&e->run) : 0;
    e->has_run = false;
    e->is_tracing = false;
}

static void take_record(struct expectation *e, const struct flow_record *record,
                        const uint32_t *payload)
{
    if (record->type == FLOW_BLOCK) {
        struct known_block known = {
            cssim_block_from_a64(record->value, (const uint8_t *)payload, record->size),
            e->code_bytes->len};
        g_array_append_val(e->blocks, known);
        g_byte_array_append(e->code_bytes, (const guint8 *)payload, record->size);
        code_image_add(e->first_code, record->value, payload, record->size, false);
    } else if (record->node == e->node && record->type == FLOW_WORDS) {
        e->word = payload;
        e->end = payload + record->size / sizeof(uint32_t);
    } else if (record->node == e->node && record->type == FLOW_REGISTER_WRITE) {
        view_oracle_write(&e->view, payload[0], payload[1]);
        if (!view_oracle_is_enabled(&e->view)) {
            drop_run(e);
        }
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

/* The CPU has come to `address`, which ends a run that ended in a branch. */
static void arrive(struct expectation *e, uint64_t address, bool at_exception)
{
    /* Trace that is on stays on up to the next branch or exception. */
    bool is_inside_run = e->has_run && e->run_ending == CSSIM_END_NONE;

    if (e->has_run && (!is_inside_run || at_exception)) {
        e->run.is_taken = e->run_ending != CSSIM_END_CONDITIONAL || address != e->run.end;
        push(e, e->run);
        e->has_run = false;
    }
    if (!is_inside_run && !view_oracle_allows_level(&e->view, level(e))) {
        e->is_tracing = false;
    }
}

static uint64_t first_viewed(struct expectation *e, const struct cssim_block *block)
{
    uint64_t first = block->size;

    if (!view_oracle_uses_addresses(&e->view)) {
        return view_oracle_includes(&e->view, level(e), block->address) ? 0 : first;
    }
    for (uint64_t at = 0; at < block->size; at += CSSIM_A64_INSTRUCTION_BYTES) {
        if (view_oracle_run(&e->view, level(e), block->address + at)) {
            first = MIN(first, at);
        }
    }
    return first;
}

static void run_block(struct expectation *e, const struct known_block *known)
{
    const struct cssim_block *block = &known->block;
    uint64_t first = first_viewed(e, block);

    if (e->has_run && e->run.end != block->address) {
        drop_run(e);
    }
    if (!e->has_run) {
        e->is_tracing = e->has_run = first < block->size;
        e->filtered += first / CSSIM_A64_INSTRUCTION_BYTES;
        e->run = (struct expected){.start = block->address + first,
                                   .context = view_oracle_context(&e->view, &e->context),
                                   .position = e->position + first / CSSIM_A64_INSTRUCTION_BYTES};
    }
    if (e->has_run) {
        enum code_change change = code_image_add(
            e->code, block->address, e->code_bytes->data + known->code_offset, block->size, true);
        e->code_is_new |= change != CODE_SAME;
        e->code_is_ambiguous |= change == CODE_CONFLICTS && e->count > 0;
        e->run.end = block->address + block->size;
        e->run_ending = block->ending;
    }
    e->position += block->instructions;
    e->instructions += block->instructions;
}

static void take_exception(struct expectation *e, const struct cssim_event *event)
{
    /* Packets cannot carry the two low bits of a misaligned address. */
    uint64_t address = event->return_address & ~UINT64_C(3);

    arrive(e, address, true);
    bool is_traced = e->is_tracing || view_oracle_includes(&e->view, level(e), address);
    e->context.level = event->context.level;
    if (is_traced) {
        push(e, (struct expected){.is_exception = true,
                                  .end = address,
                                  .exception = event->exception,
                                  .position = e->position});
        e->is_tracing = view_oracle_allows_level(&e->view, level(e));
    }
    e->position++;
}

/* Ends a run, or else takes one word. Apart, so that no block's code is applied too early. */
static bool step(struct expectation *e)
{
    struct cssim_event event;

    if (!has_word(e)) {
        drop_run(e);
        return false;
    }
    if (*e->word > 0 && *e->word < e->blocks->len) {
        const struct known_block *known = &g_array_index(e->blocks, struct known_block, *e->word);
        if (e->has_run && e->run_ending != CSSIM_END_NONE) {
            arrive(e, known->block.address, false);
        } else {
            run_block(e, known);
            e->word++;
        }
        return true;
    }
    size_t length = cssim_event_unpack(e->word, (size_t)(e->end - e->word), &event);
    if (length == 0) {
        e->word = e->end;
        return fail(&e->failure, FLOW_EVENTS " is damaged: a word is no block or event");
    }
    if (event.type == CSSIM_EVENT_EXCEPTION) {
        take_exception(e, &event);
    } else {
        e->context = event.context;
    }
    e->word += length;
    return true;
}

void expectation_prepare(struct expectation *expectation, size_t count)
{
    if (expectation->count == 0) {
        expectation->code_is_ambiguous = false;
    }
    while (expectation->count < MIN(count, EXPECTED_QUEUE / 2) && step(expectation)) {
    }
}

static struct expected pop(struct expectation *e)
{
    struct expected item = e->queue[e->first];

    e->first = (e->first + 1) % EXPECTED_QUEUE;
    e->count--;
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
    skipped->instructions += expected_instructions(&item);
}

struct skipped expectation_skip(struct expectation *expectation, uint64_t position, bool is_loss)
{
    struct skipped skipped = {0};

    do {
        while (expectation->count > 0) {
            add_skipped(&skipped, pop(expectation));
        }
    } while (expectation->position < position && step(expectation));

    if (expectation->has_run && is_loss) {
        add_skipped(&skipped, expectation->run);
        expectation->has_run = false;
    }
    return skipped;
}

void expectation_restart(struct expectation *expectation)
{
    drop_run(expectation);
}
