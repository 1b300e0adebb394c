/* One line of an expected result, or of a decoder's output. docs/corpus.md describes them. */
#ifndef CSSIM_VERIFY_ENTRY_H
#define CSSIM_VERIFY_ENTRY_H

#include "support/error.h"

#include <stdint.h>

enum entry_type {
    ENTRY_RANGE,
    ENTRY_EXCEPTION,
    ENTRY_GAP,
    ENTRY_DATA,
    ENTRY_FLAG,
    ENTRY_TRIGGER,
    /* Only a decoder gives these. */
    ENTRY_INSTRUCTION,
    ENTRY_Q,
    ENTRY_TYPES,
};

enum entry_field {
    FIELD_START,
    FIELD_END,
    FIELD_NEXT,
    FIELD_COUNT,
    FIELD_ISA,
    FIELD_TAKEN,
    FIELD_EL,
    FIELD_CONTEXT,
    FIELD_VMID,
    FIELD_NUMBER,
    FIELD_RETURN,
    FIELD_CUT,
    FIELD_MASTER,
    FIELD_CHANNEL,
    FIELD_BITS,
    FIELD_VALUE,
    FIELD_MARKED,
    ENTRY_FIELDS,
};

enum entry_isa {
    ISA_A64,
    ISA_A32,
    ISA_T32,
};

struct entry {
    enum entry_type type;
    uint32_t present; /* a bit for each field */
    uint64_t fields[ENTRY_FIELDS];
};

static inline bool entry_has(const struct entry *entry, enum entry_field field)
{
    return entry->present >> field & 1;
}

static inline void entry_set(struct entry *entry, enum entry_field field, uint64_t value)
{
    entry->present |= 1U << field;
    entry->fields[field] = value;
}

char *entry_format(const struct entry *entry);

/* From a line's words, of which there is at least one. */
bool entry_parse(char *const *words, struct entry *entry, GError **error);

/* Whether each of these fields that both have is the same in both. */
bool entries_agree(const struct entry *a, const struct entry *b, uint32_t wanted);

#endif
