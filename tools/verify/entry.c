#include "verify/entry.h"

#include <inttypes.h>
#include <string.h>

#define BIT(name) (1U << FIELD_##name)
#define CONTEXT (BIT(ISA) | BIT(EL) | BIT(CONTEXT) | BIT(VMID))
#define CHANNEL (BIT(MASTER) | BIT(CHANNEL))

static const struct {
    const char *name;
    uint32_t needed;
    uint32_t optional;
} types[ENTRY_TYPES] = {
    [ENTRY_RANGE] = {"range", BIT(START) | BIT(END) | BIT(COUNT), BIT(TAKEN) | BIT(NEXT) | CONTEXT},
    [ENTRY_EXCEPTION] = {"exception", BIT(NUMBER), BIT(RETURN)},
    [ENTRY_GAP] = {"gap", 0, BIT(CUT)},
    [ENTRY_DATA] = {"data", CHANNEL | BIT(BITS) | BIT(VALUE), BIT(MARKED)},
    [ENTRY_FLAG] = {"flag", CHANNEL},
    [ENTRY_TRIGGER] = {"trigger", CHANNEL},
    [ENTRY_INSTRUCTION] = {"instruction", BIT(START), CONTEXT},
    [ENTRY_Q] = {"q", BIT(START) | BIT(NEXT), BIT(COUNT)},
};

static const char *const sets[] = {"a64", "a32", "t32", NULL};

static const struct {
    const char *name;
    bool is_hexadecimal;
} fields[ENTRY_FIELDS] = {
    [FIELD_START] = {"start", true},
    [FIELD_END] = {"end", true},
    [FIELD_NEXT] = {"next", true},
    [FIELD_COUNT] = {"count"},
    [FIELD_ISA] = {"isa"},
    [FIELD_TAKEN] = {"taken"},
    [FIELD_EL] = {"el"},
    [FIELD_CONTEXT] = {"context", true},
    [FIELD_VMID] = {"vmid", true},
    [FIELD_NUMBER] = {"number"},
    [FIELD_RETURN] = {"return", true},
    [FIELD_CUT] = {"cut", true},
    [FIELD_MASTER] = {"master", true},
    [FIELD_CHANNEL] = {"channel"},
    [FIELD_BITS] = {"bits"},
    [FIELD_VALUE] = {"value", true},
    [FIELD_MARKED] = {"marked"},
};

char *entry_format(const struct entry *entry)
{
    GString *text = g_string_new(types[entry->type].name);

    for (unsigned i = 0; i < ENTRY_FIELDS; i++) {
        if (entry_has(entry, i) && i == FIELD_ISA) {
            g_string_append_printf(text, " isa=%s", sets[entry->fields[i]]);
        } else if (entry_has(entry, i)) {
            g_string_append_printf(text,
                                   fields[i].is_hexadecimal ? " %s=0x%" PRIx64 : " %s=%" PRIu64,
                                   fields[i].name, entry->fields[i]);
        }
    }
    return g_string_free(text, false);
}

static bool parse_value(enum entry_field field, const char *text, uint64_t *value)
{
    if (field == FIELD_ISA) {
        for (*value = 0; sets[*value] && g_ascii_strcasecmp(text, sets[*value]) != 0; ++*value) {
        }
        return sets[*value] != NULL;
    }
    bool is_hexadecimal = g_ascii_strncasecmp(text, "0x", 2) == 0;
    return g_ascii_string_to_unsigned(text + (is_hexadecimal ? 2 : 0), is_hexadecimal ? 16 : 10,
                                      field == FIELD_COUNT, UINT64_MAX, value, NULL);
}

static bool parse_field(const char *word, struct entry *entry, GError **error)
{
    const uint32_t allowed = types[entry->type].needed | types[entry->type].optional;
    const size_t length = strcspn(word, "=");
    uint64_t value;

    for (unsigned i = 0; i < ENTRY_FIELDS && word[length]; i++) {
        if ((allowed >> i & 1) && strlen(fields[i].name) == length &&
            g_ascii_strncasecmp(word, fields[i].name, length) == 0) {
            if (!parse_value(i, word + length + 1, &value)) {
                return fail(error, "'%s' has a bad value", word);
            }
            entry_set(entry, i, value);
            return true;
        }
    }
    return fail(error, "'%s' is no NAME=VALUE that '%s' has", word, types[entry->type].name);
}

bool entry_parse(char *const *words, struct entry *entry, GError **error)
{
    *entry = (struct entry){0};
    while (g_ascii_strcasecmp(*words, types[entry->type].name) != 0) {
        if (++entry->type == ENTRY_TYPES) {
            return fail(error, "no line starts with '%s'", *words);
        }
    }
    while (*++words) {
        if (!parse_field(*words, entry, error)) {
            return false;
        }
    }
    uint32_t missing = types[entry->type].needed & ~entry->present;
    return !missing || fail(error, "'%s' needs %s=", types[entry->type].name,
                            fields[__builtin_ctz(missing)].name);
}

bool entries_agree(const struct entry *a, const struct entry *b, uint32_t wanted)
{
    for (uint32_t both = a->present & b->present & wanted; both; both &= both - 1) {
        if (a->fields[__builtin_ctz(both)] != b->fields[__builtin_ctz(both)]) {
            return false;
        }
    }
    return true;
}
