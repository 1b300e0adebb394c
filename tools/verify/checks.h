/* A comparison from the inside, for the checks that belong to one protocol. */
#ifndef CSSIM_VERIFY_CHECKS_H
#define CSSIM_VERIFY_CHECKS_H

#include "verify/comparison.h"

#define LAST_PACKET UINT64_MAX

/* From this offset in a raw buffer, a decoder needs another TRCCONFIGR or ETMCR. */
struct options_change {
    uint64_t offset;
    uint32_t config;
};

struct comparison {
    const struct checks *checks;
    const struct comparison_input *input;
    struct expectation *expectation;
    struct tally *tally;
    bool traces_levels;
    const struct flow_mark *mark;
    const struct flow_mark *marks_end;
    GArray *options_changes;
    struct decoder *decoder;
    uint32_t config; /* that the decoder has */

    uint64_t source_offset; /* of the next packet, in all that the source wrote */
    bool is_lost;
    uint64_t overflows;
    uint64_t triggers; /* of a PTM or an ETMv3 */
    ocsd_pe_context context;
    uint64_t timestamp;
    char *difference;
};

/* A check is false once it has noted a difference. Its struct starts with a struct comparison. */
struct checks {
    size_t size;
    bool (*check_packet)(struct comparison *c, const struct decoder_packet *packet);
    bool (*check_element)(void *comparison, uint64_t offset,
                          const ocsd_generic_trace_elem *element);
    /* Forgets what it was to check before a position. */
    void (*pass)(struct comparison *c, uint64_t position);
    /* The rest may be NULL. */
    bool (*begin)(struct comparison *c, GError **error);
    bool (*end_decode)(struct comparison *c);
    bool (*check_ending)(struct comparison *c);
};

/* etm4_checks.c and etm3_checks.c */
extern const struct checks etm4_checks;
extern const struct checks etm3_checks;

/* Notes the difference, and is false. `ran` is NULL for whatever is next in the flow. */
G_GNUC_PRINTF(4, 5)
bool differ(struct comparison *c, uint64_t offset, const struct expected *ran, const char *format,
            ...);
__attribute__((cold)) void differ_in_item(struct comparison *c, uint64_t offset,
                                          const struct expected *ran,
                                          const struct expected *decoded);
__attribute__((cold)) void differ_in_context(struct comparison *c, uint64_t offset,
                                             const struct expected *ran);

/* The mark of the source's next sync or overflow, which stays the next. */
const struct flow_mark *comparison_peek_mark(struct comparison *c);
bool comparison_take_sync(struct comparison *c, uint64_t source_offset);
bool comparison_take_overflow(struct comparison *c, uint64_t source_offset);

/* Shows the decoder the code as it was when the next items ran. */
void comparison_prepare_code(struct comparison *c, size_t items);

/* For contexts and timestamps. It refuses events and unknown addresses. */
bool comparison_check_element(struct comparison *c, uint64_t offset,
                              const ocsd_generic_trace_elem *element);
bool comparison_check_timestamp(struct comparison *c, uint64_t offset, uint64_t timestamp);

static inline bool comparison_has_context(const struct comparison *c,
                                          const struct traced_context *context)
{
    return (!c->traces_levels || c->context.exception_level == (ocsd_ex_level)context->level) &&
           (!context->has_context_id || c->context.context_id == context->context_id) &&
           (!context->has_vmid || c->context.vmid == context->vmid);
}

/* With bools, GCC would compare the last two through memory, which is slow. */
struct decoded_range {
    uint64_t start;
    uint64_t end;
    uint64_t instructions;
    unsigned is_aarch32;
    unsigned is_taken;
};

static inline struct decoded_range decoded_range(const ocsd_generic_trace_elem *element)
{
    const bool is_t32 = element->isa == ocsd_isa_thumb2;

    return (struct decoded_range){element->st_addr | is_t32, element->en_addr | is_t32,
                                  element->num_instr_range, element->isa != ocsd_isa_aarch64,
                                  element->last_instr_exec};
}

/* These two take the next item, which must be the one that was decoded. Otherwise they are NULL. */
const struct expected *comparison_take_exception(struct comparison *c, uint64_t offset,
                                                 const ocsd_generic_trace_elem *element);

__attribute__((always_inline)) static inline const struct expected *
comparison_take_range(struct comparison *c, uint64_t offset, struct decoded_range range)
{
    const struct expected *ran = c->is_lost ? NULL : expectation_next(c->expectation);

    if (!ran || ran->is_exception || ran->start != range.start || ran->end != range.end ||
        ran->instructions != range.instructions || ran->is_aarch32 != range.is_aarch32 ||
        ran->is_taken != range.is_taken) {
        differ_in_item(c, offset, ran,
                       &(struct expected){.start = range.start,
                                          .instructions = range.instructions,
                                          .is_aarch32 = range.is_aarch32,
                                          .is_taken = range.is_taken});
        return NULL;
    }
    if (!comparison_has_context(c, &ran->context)) {
        differ_in_context(c, offset, ran);
        return NULL;
    }
    c->tally->compared += range.instructions;
    return ran;
}

#endif
