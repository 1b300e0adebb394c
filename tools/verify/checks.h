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
    bool (*check_element)(struct comparison *c, uint64_t offset,
                          const ocsd_generic_trace_elem *element);
    /* The rest may be NULL. */
    bool (*begin)(struct comparison *c, GError **error);
    bool (*check_match)(struct comparison *c, const struct expected *item);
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

/* The mark of the source's next sync or overflow, which stays the next. */
const struct flow_mark *comparison_peek_mark(struct comparison *c);
bool comparison_take_sync(struct comparison *c, uint64_t source_offset);
bool comparison_take_overflow(struct comparison *c, uint64_t source_offset);

/* Shows the decoder the code as it was when the next items ran. */
void comparison_prepare_code(struct comparison *c, size_t items);

/* Takes the next item, which must be this one. */
bool comparison_check_item(struct comparison *c, uint64_t offset, const struct expected *decoded);
/* For ranges, exceptions, contexts and timestamps. It refuses events and unknown addresses. */
bool comparison_check_element(struct comparison *c, uint64_t offset,
                              const ocsd_generic_trace_elem *element);
bool comparison_check_timestamp(struct comparison *c, uint64_t offset, uint64_t timestamp);

#endif
