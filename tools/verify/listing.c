#include "verify/listing.h"

#include "verify/etm4_expectation.h"
#include "verify/stm_expectation.h"

#include <errno.h>

struct lister {
    const struct trace_source *source;
    struct expectation *expectation;
    listing_take *take;
    void *context;
    bool is_lost;
    /* An overflow may cut off the last range before it, so each entry waits for the next. */
    bool is_holding;
    struct entry held;
};

static void put(struct lister *l, const struct entry *entry)
{
    if (l->is_holding) {
        l->take(l->context, &l->held);
    }
    l->is_holding = entry != NULL;
    l->held = entry ? *entry : l->held;
}

static struct entry entry_of(const struct trace_source *source, const struct expected *item)
{
    struct entry entry = {item->is_exception ? ENTRY_EXCEPTION : ENTRY_RANGE};
    const uint64_t even = ~UINT64_C(1);

    if (item->is_exception) {
        entry_set(&entry, FIELD_NUMBER, item->exception);
        if (source->kind != CSSIM_KIND_ETM3) {
            entry_set(&entry, FIELD_RETURN, item->end);
        }
        return entry;
    }
    entry_set(&entry, FIELD_START, item->start & even);
    entry_set(&entry, FIELD_END, item->end & even);
    entry_set(&entry, FIELD_COUNT, item->instructions);
    entry_set(&entry, FIELD_ISA, !item->is_aarch32 ? ISA_A64 : item->start & 1 ? ISA_T32 : ISA_A32);
    entry_set(&entry, FIELD_TAKEN, item->is_taken);
    if (!source_is_armv7(source)) {
        entry_set(&entry, FIELD_EL, item->context.level);
    }
    if (item->may_be_in_q) {
        entry_set(&entry, FIELD_NEXT, item->target & even);
    }
    if (item->context.has_context_id) {
        entry_set(&entry, FIELD_CONTEXT, item->context.context_id);
    }
    if (item->context.has_vmid) {
        entry_set(&entry, FIELD_VMID, item->context.vmid);
    }
    return entry;
}

/* Reads the flow no further than a position, since a loss may lie there. */
static void list_up_to(struct lister *l, uint64_t position)
{
    struct expectation *e = l->expectation;

    do {
        while (e->count > 0 && e->queue[e->first].position < position) {
            const struct expected *item = expectation_next(e);
            if (!l->is_lost) {
                const struct entry entry = entry_of(l->source, item);
                put(l, &entry);
            }
        }
    } while (e->position < position && expectation_step(e));
}

static void take_overflow(struct lister *l, uint64_t position)
{
    struct expectation *e = l->expectation;
    struct entry gap = {ENTRY_GAP};

    list_up_to(l, position);
    if (e->has_run && expectation_run(e)->position < position) {
        entry_set(&gap, FIELD_CUT, expectation_run(e)->start & ~UINT64_C(1));
    } else if (source_is_armv7(l->source) && l->is_holding && l->held.type == ENTRY_RANGE) {
        entry_set(&gap, FIELD_CUT, l->held.fields[FIELD_START]);
        l->is_holding = false;
    }
    if (!l->is_lost) {
        put(l, &gap);
    }
    expectation_skip(l->expectation, position, true);
    l->is_lost = true;
}

/* That ends a range, but takes no position. */
static bool is_at_transaction_start(const struct expectation *e)
{
    return e->word < e->end && *e->word >> 24 == CSSIM_EVENT_TRANSACTION_START;
}

static void take_mark(struct lister *l, const struct flow_mark *mark)
{
    if (mark->type == CSSIM_MARK_OVERFLOW) {
        take_overflow(l, mark->position);
        return;
    }
    if (l->is_lost || mark->type == CSSIM_MARK_RESTART) {
        list_up_to(l, mark->position);
        if (!l->is_lost && is_at_transaction_start(l->expectation)) {
            expectation_step(l->expectation);
            list_up_to(l, mark->position);
        }
        expectation_skip(l->expectation, mark->position, l->is_lost);
    }
    if (mark->type == CSSIM_MARK_RESTART) {
        expectation_drop_run(l->expectation);
    }
    l->is_lost = false;
}

/* A wrapped buffer holds a source's last bytes, so their number says which marks are in it. */
static uint64_t first_kept(const struct run_files *run, size_t index, json_object *counters)
{
    GBytes *buffer = run->snapshot->traces->pdata[index];
    uint64_t written = stats_number(counters, "bytes_written");
    uint64_t kept = source_bytes_in(run_source(run, index), g_bytes_get_data(buffer, NULL),
                                    g_bytes_get_size(buffer));

    return written - MIN(kept, written);
}

static bool list_unit(const struct run_files *run, size_t index, json_object *counters,
                      struct lister *l, GError **error)
{
    const struct flow_mark *marks = g_bytes_get_data(run->marks, NULL);
    const size_t mark_count = g_bytes_get_size(run->marks) / sizeof(*marks);
    const uint64_t first = run_has_wrapped(run, index) ? first_kept(run, index, counters) : 0;
    AUTO(expectation)
    e = l->expectation =
        expectation_new(run->events, stats_number(counters, "node"), l->source, error);

    if (!e) {
        return false;
    }
    if (!source_is_armv7(l->source) && marks) {
        ((struct etm4_expectation *)e)->mark = marks;
        ((struct etm4_expectation *)e)->marks_end = marks + mark_count;
    }
    if (first > 0) {
        put(l, &(struct entry){ENTRY_GAP});
        l->is_lost = true;
    }
    for (size_t i = 0; marks && i < mark_count; i++) {
        if (marks[i].node == e->node && !mark_is_view(&marks[i]) && marks[i].offset >= first) {
            take_mark(l, &marks[i]);
        }
    }
    list_up_to(l, UINT64_MAX);
    put(l, NULL);
    if (e->failure) {
        return fail(error, "%s", e->failure->message);
    }
    return !e->lasting_doubt ||
           fail(error, CANNOT_LIST " %s: %s", l->source->name, e->lasting_doubt);
}

static struct entry entry_of_message(const struct cssim_stp_element *element)
{
    struct entry entry = {element->type == CSSIM_STP_DATA   ? ENTRY_DATA
                          : element->type == CSSIM_STP_FLAG ? ENTRY_FLAG
                                                            : ENTRY_TRIGGER};

    entry_set(&entry, FIELD_MASTER, element->master);
    entry_set(&entry, FIELD_CHANNEL, element->channel);
    if (entry.type == ENTRY_DATA) {
        entry_set(&entry, FIELD_BITS, element->bits);
        entry_set(&entry, FIELD_VALUE, element->value);
        entry_set(&entry, FIELD_MARKED, element->is_marked);
    }
    return entry;
}

static bool list_stm(const struct run_files *run, size_t index, struct lister *l, GError **error)
{
    uint64_t ignored = 0;

    if (run_has_wrapped(run, index)) {
        return fail(error, CANNOT_LIST " %s: the flow does not say where its wrapped buffer begins",
                    l->source->name);
    }
    g_autoptr(GArray) messages =
        stm_expect_messages(run->events, run->stats, l->source->name, &ignored, error);
    for (guint i = 0; messages && i < messages->len; i++) {
        const struct stm_message *message = &g_array_index(messages, struct stm_message, i);
        if (message->has_second_half && message->dropped == 1) {
            return fail(error,
                        CANNOT_LIST " %s: the flow does not say which half of a write it lost",
                        l->source->name);
        }
        const struct entry entry =
            message->dropped ? (struct entry){ENTRY_GAP} : entry_of_message(&message->element);
        if (!message->dropped || !l->is_lost) {
            l->take(l->context, &entry);
        }
        l->is_lost = message->dropped;
    }
    return messages != NULL;
}

bool listing_make(const struct run_files *run, size_t source, listing_take *take, void *context,
                  GError **error)
{
    struct lister lister = {run_source(run, source), .take = take, .context = context};
    json_object *counters = run_counters(run, source, error);

    if (!counters) {
        return false;
    }
    return lister.source->kind == CSSIM_KIND_STM ? list_stm(run, source, &lister, error)
                                                 : list_unit(run, source, counters, &lister, error);
}

static void print_entry(void *out, const struct entry *entry)
{
    g_autofree char *line = entry_format(entry);
    (void)fprintf(out, "%s\n", line);
}

bool listing_print(const char *path, FILE *out, GError **error)
{
    AUTO(run_files) run = run_files_read(path, error);

    if (!run) {
        return false;
    }
    (void)fputs("version 1\n", out);
    for (guint i = 0; i < run->snapshot->sources->len; i++) {
        (void)fprintf(out, "source %s\n", run_source(run, i)->name);
        if (!listing_make(run, i, print_entry, out, error)) {
            return false;
        }
    }
    return (fflush(out) == 0 && !ferror(out)) ||
           fail(error, "cannot write the listing: %s", g_strerror(errno));
}
