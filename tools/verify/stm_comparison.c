#include "verify/stm_comparison.h"

#include "cssim/stm.h"
#include "verify/protocols.h"
#include "verify/stm_expectation.h"

#include <inttypes.h>

struct stm_comparison {
    const struct comparison_input *input;
    const struct stm_message *next;
    const struct stm_message *end;
    struct stm_tally *tally;
    struct decoder *decoder;
    guint piece;

    bool dropped_first_half;
    bool was_told_of_loss;
    uint64_t timestamp;
    uint64_t events;
    uint64_t decoded; /* messages, for finding where a wrapped buffer begins */
    char *difference;
};

static char *describe(const struct cssim_stp_element *element)
{
    g_autofree char *what =
        element->type == CSSIM_STP_DATA
            ? g_strdup_printf("%u bits of%s data, 0x%" PRIx64 ",", element->bits,
                              element->is_marked ? " marked" : "", element->value)
            : g_strdup(element->type == CSSIM_STP_FLAG ? "a flag" : "a trigger");

    return g_strdup_printf("%s on channel %u of master 0x%x", what, element->channel,
                           element->master);
}

static bool differ(struct stm_comparison *c, const char *decoded)
{
    g_autofree char *packet = decoder_describe_packet(c->decoder, UINT64_MAX);
    g_autofree char *written =
        c->next < c->end ? describe(&c->next->element) : g_strdup("nothing more");

    c->difference = g_strdup_printf(
        "%s differs %s\n  written: %s\n  decoded: %s\n  after %" PRIu64 " matching messages",
        c->input->source->name, packet, written, decoded, c->tally->compared);
    return false;
}

static bool are_alike(const struct cssim_stp_element *a, const struct cssim_stp_element *b)
{
    return a->type == b->type && a->master == b->master && a->channel == b->channel &&
           a->bits == b->bits && a->is_marked == b->is_marked && a->value == b->value;
}

/* Of two halves of which one was dropped, the flow does not say which. `decoded` may be NULL. */
static bool next_was_dropped(const struct stm_comparison *c,
                             const struct cssim_stp_element *decoded)
{
    const struct stm_message *message = c->next;

    if (message->has_second_half && message->dropped == 1) {
        return !decoded || !are_alike(&message->element, decoded);
    }
    return message->dropped > (c->dropped_first_half ? 1 : 0);
}

static void move_on(struct stm_comparison *c, bool was_dropped)
{
    c->dropped_first_half = was_dropped && c->next->has_second_half;
    c->next++;
}

static bool pass_dropped(struct stm_comparison *c, const struct cssim_stp_element *decoded)
{
    for (; c->next < c->end && next_was_dropped(c, decoded); c->tally->dropped++) {
        if (!c->next->may_drop) {
            return differ(c, "a gap, although that write is guaranteed");
        }
        if (!c->was_told_of_loss && decoded) {
            return differ(c, "a gap, with no error packet");
        }
        move_on(c, true);
    }
    return true;
}

static bool is_in_pieces(struct stm_comparison *c, uint64_t offset)
{
    const GArray *pieces = c->input->pieces;

    while (pieces && c->piece < pieces->len &&
           g_array_index(pieces, struct piece, c->piece).end <= offset) {
        c->piece++;
    }
    return !pieces || (c->piece < pieces->len &&
                       g_array_index(pieces, struct piece, c->piece).offset <= offset);
}

static bool check_message(struct stm_comparison *c, const struct cssim_stp_element *element,
                          uint64_t offset)
{
    if (!pass_dropped(c, element)) {
        return false;
    }
    if (c->next == c->end || !are_alike(&c->next->element, element)) {
        g_autofree char *text = describe(element);
        return differ(c, text);
    }
    if (c->next->wants_timestamp && !element->has_timestamp) {
        return differ(c, "the same, without its timestamp");
    }
    *(is_in_pieces(c, offset) ? &c->tally->compared : &c->tally->lost) += 1;
    c->was_told_of_loss = false;
    move_on(c, false);
    return true;
}

static bool is_message(const struct cssim_stp_element *element)
{
    return element->type <= CSSIM_STP_TRIGGER && element->master != CSSIM_STM_EVENT_MASTER;
}

static bool check_packet(void *context, const struct decoder_packet *packet)
{
    struct stm_comparison *c = context;
    struct cssim_stp_element element;

    if (packet->role == PACKET_BAD ||
        (packet->role == PACKET_UNSYNCED && !c->input->sink_wrapped)) {
        return differ(c, "bytes that are no packet");
    }
    if (packet->role != PACKET_OTHER || !stm_element_read(&packet->as->stm, &element)) {
        return true;
    }
    if (element.has_timestamp && element.timestamp < c->timestamp) {
        return differ(c, "a timestamp earlier than the one before");
    }
    c->timestamp = MAX(c->timestamp, element.timestamp);
    c->events += element.type <= CSSIM_STP_TRIGGER && !is_message(&element);
    c->was_told_of_loss |=
        element.type == CSSIM_STP_MASTER_ERROR || element.type == CSSIM_STP_GLOBAL_ERROR;
    return !is_message(&element) || check_message(c, &element, packet->offset);
}

static bool count_message(void *context, const struct decoder_packet *packet)
{
    struct cssim_stp_element element;

    ((struct stm_comparison *)context)->decoded += packet->role == PACKET_OTHER &&
                                                   stm_element_read(&packet->as->stm, &element) &&
                                                   is_message(&element);
    return true;
}

static bool decode(struct stm_comparison *c,
                   bool (*take)(void *context, const struct decoder_packet *packet), GError **error)
{
    GBytes *buffer = c->input->buffer;

    g_clear_pointer(&c->decoder, decoder_free);
    if (!(c->decoder = decoder_new(c->input->source, &(struct decoder_client){c, take}, error))) {
        return false;
    }
    g_autofree char *complaint =
        decoder_run(c->decoder, g_bytes_get_data(buffer, NULL), 0, g_bytes_get_size(buffer));
    if (complaint && !c->difference) {
        differ(c, complaint);
    }
    return true;
}

/* A wrapped buffer holds the last messages, so their number says where it begins. */
static void pass_overwritten(struct stm_comparison *c, uint64_t dropped)
{
    uint64_t traced = (uint64_t)(c->end - c->next) - MIN(dropped, (uint64_t)(c->end - c->next));

    while (traced > c->decoded && c->next < c->end) {
        bool was_dropped = next_was_dropped(c, NULL);
        *(was_dropped ? &c->tally->dropped : &c->tally->lost) += 1;
        traced -= !was_dropped;
        move_on(c, was_dropped);
    }
    c->was_told_of_loss = true;
}

static void check_ending(struct stm_comparison *c, json_object *counters)
{
    uint64_t events = stats_number(counters, "events");

    if (pass_dropped(c, NULL) && c->next < c->end) {
        differ(c, "the end of the trace");
    } else if (!c->difference && c->events > events) {
        differ(c, "more hardware events than the STM had");
    }
}

bool compare_stm(const struct comparison_input *input, json_object *stats, struct stm_tally *tally,
                 char **difference, GError **error)
{
    json_object *counters = stats_component(stats, input->source->name);
    g_autoptr(GArray) messages =
        stm_expect_messages(input->events, stats, input->source->name, &tally->ignored, error);

    if (!messages) {
        return false;
    }
    const struct stm_message *first = (const void *)messages->data;
    struct stm_comparison c = {input, first, first ? first + messages->len : NULL, tally};
    bool can_judge = !input->sink_wrapped || decode(&c, count_message, error);

    if (can_judge && input->sink_wrapped) {
        pass_overwritten(&c, stats_number(counters, "writes_dropped"));
    }
    can_judge = can_judge && (c.difference || decode(&c, check_packet, error));
    if (can_judge && !c.difference) {
        check_ending(&c, counters);
    }
    g_clear_pointer(&c.decoder, decoder_free);
    *difference = c.difference;
    return can_judge;
}
