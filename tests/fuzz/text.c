/* Changes whole words and lines of a text, which changes to single bytes seldom leave readable. */
#include "targets.h"

#include <string.h>

#define SEPARATORS " \t\n=,:"

/* The edges of common ranges, and JSON's other types. */
static const char *const words[] = {
    "0",
    "1",
    "2",
    "3",
    "63",
    "64",
    "127",
    "255",
    "1023",
    "1024",
    "4096",
    "65535",
    "-1",
    "1e99",
    "0x7FFFFFFF",
    "0xFFFFFFFF",
    "4294967296",
    "0xFFFFFFFFFFFFFFFC",
    "18446744073709551615",
    "null",
    "true",
    "[]",
    "{}",
    "[null]",
    "[{}]",
    "\"\"",
    "\"..\"",
    "\"x\"",
    "",
};

struct span {
    size_t start;
    size_t length;
};

static struct span pick_span(const GString *text, const char *ends, GRand *random)
{
    size_t start = (size_t)g_rand_int_range(random, 0, (gint32)text->len);

    while (start > 0 && !strchr(ends, text->str[start - 1])) {
        start--;
    }
    return (struct span){start, strcspn(text->str + start, ends)};
}

static void change(GString *text, GRand *random)
{
    const gint32 kind = g_rand_int_range(random, 0, 6);
    const char *ends = kind < 2 ? "\n" : SEPARATORS;
    const struct span from = pick_span(text, ends, random);
    const struct span to = pick_span(text, ends, random);
    g_autofree char *copy = g_strndup(text->str + from.start, from.length + (kind == 0));

    g_string_erase(text, (gssize)to.start, kind == 0 ? 0 : (gssize)to.length);
    if (kind != 1) {
        g_string_insert(text, (gssize)to.start,
                        kind < 3 ? copy : words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))]);
    }
}

/* NOLINTBEGIN(readability-identifier-naming): libFuzzer's names */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    if (size == 0 || seed % 4 == 0 || memchr(data, '\0', size)) {
        return LLVMFuzzerMutate(data, size, room);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);

    change(text, random);
    memcpy(data, text->str, MIN(text->len, room));
    return MIN(text->len, room);
}
/* NOLINTEND(readability-identifier-naming) */
