#include "scenario/script.h"

#include "support/input.h"

#include <inttypes.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define OPERATOR_CHARACTERS "=<>!"

enum {
    LARGEST_SCENARIO_MIB = 16,
    MOST_WORDS = 4096,
};

static void clear_word(void *data)
{
    struct word *word = data;

    g_free(word->text);
    g_free(word->spelled);
}

static void free_statement(void *data)
{
    struct statement *s = data;

    g_array_unref(s->words);
    g_clear_error(&s->failure);
    g_free(s);
}

void script_free(struct script *script)
{
    g_ptr_array_unref(script->statements);
    g_free(script->file);
    g_free(script);
}

static bool is_space(const char *at)
{
    return g_unichar_isspace(g_utf8_get_char(at));
}

/* NULL for a quote that is not closed. */
static const char *end_of_word(const char *at)
{
    if (*at == '"') {
        const char *quote = strchr(at + 1, '"');
        return quote ? quote + 1 : NULL;
    }
    if (strchr(OPERATOR_CHARACTERS, *at)) {
        return at + strspn(at, OPERATOR_CHARACTERS);
    }
    while (*at && !is_space(at) && !strchr(OPERATOR_CHARACTERS "#", *at)) {
        at = g_utf8_next_char(at);
    }
    return at;
}

static bool split_line(struct statement *s, const char *line, GError **error)
{
    unsigned column = 1;

    for (const char *at = line, *end; *at && *at != '#'; at = end) {
        end = is_space(at) ? g_utf8_next_char(at) : end_of_word(at);
        if (!end) {
            return fail(error, "%s:%u:%u: this quote is not closed", s->file, s->line, column);
        }
        unsigned width = (unsigned)g_utf8_pointer_to_offset(at, end);
        if (!is_space(at)) {
            if (s->words->len == MOST_WORDS) {
                return fail(error, "%s:%u:%u: a line has at most %d words", s->file, s->line,
                            column, MOST_WORDS);
            }
            size_t quotes = *at == '"';
            char *spelled = g_strndup(at + quotes, (size_t)(end - at) - 2 * quotes);
            g_array_append_vals(s->words,
                                &(struct word){g_ascii_strdown(spelled, -1), spelled, column}, 1);
            s->end_column = column + width;
        }
        column += width;
    }
    return true;
}

GBytes *script_read(const char *file, GError **error)
{
    return input_read(file, LARGEST_SCENARIO_MIB << 20, error);
}

struct script *script_parse(const char *file, const char *text, size_t size, GError **error)
{
    AUTO(script) script = g_new(struct script, 1);

    *script = (struct script){g_strdup(file), g_ptr_array_new_with_free_func(free_statement)};
    if (size > LARGEST_SCENARIO_MIB << 20) {
        (void)fail(error, "%s is over %d MiB, which is the limit for a scenario", file,
                   LARGEST_SCENARIO_MIB);
        return NULL;
    }
    if (memchr(text, '\0', size)) {
        (void)fail(error, "%s:1:1: this is not UTF-8 text; if it is UTF-16, save it as UTF-8",
                   file);
        return NULL;
    }
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)size);
    const char *at = valid + (g_str_has_prefix(valid, BYTE_ORDER_MARK) ? 3 : 0);
    for (unsigned number = 1; *at; number++) {
        size_t length = strcspn(at, "\r\n");
        g_autofree char *line = g_strndup(at, length);
        struct statement *s = g_new(struct statement, 1);

        *s = (struct statement){script->file, number,
                                .words = g_array_new(false, false, sizeof(struct word))};
        g_array_set_clear_func(s->words, clear_word);
        g_ptr_array_add(script->statements, s);
        if (!split_line(s, line, error)) {
            return NULL;
        }
        if (s->words->len == 0) {
            g_ptr_array_set_size(script->statements, (gint)script->statements->len - 1);
        }
        at += length;
        at += at[0] == '\r' && at[1] == '\n' ? 2 : at[0] != '\0';
    }
    return g_steal_pointer(&script);
}

bool word_is(const struct word *word, const char *keyword)
{
    const char *text = word->text;

    while (*keyword && (*text == *keyword || (*text == '_' && *keyword == '-'))) {
        text++;
        keyword++;
    }
    return !*text && !*keyword;
}

void statement_rewind(struct statement *s)
{
    for (guint i = 0; i < s->words->len; i++) {
        statement_word(s, i)->is_used = i == 0;
    }
    s->last = 0;
}

char *statement_message(const struct statement *s, guint word, const char *text)
{
    return g_strdup_printf("%s:%u:%u: %s", s->file, s->line,
                           word < s->words->len ? statement_word(s, word)->column : s->end_column,
                           text);
}

G_GNUC_PRINTF(3, 0)
static void note_failure(struct statement *s, guint word, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *message = statement_message(s, word, text);

    if (!s->failure) {
        (void)fail(&s->failure, "%s", message);
    }
}

bool statement_fail(struct statement *s, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    note_failure(s, s->last, format, arguments);
    va_end(arguments);
    return false;
}

bool statement_fail_at(struct statement *s, guint word, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    note_failure(s, word, format, arguments);
    va_end(arguments);
    return false;
}

bool statement_check(struct statement *s, guint word, bool succeeded, GError **error)
{
    if (!succeeded) {
        statement_fail_at(s, word, "%s", (*error)->message);
        g_clear_error(error);
    }
    return succeeded;
}

static const struct word *use(struct statement *s, guint index)
{
    s->last = index;
    statement_word(s, index)->is_used = true;
    return statement_word(s, index);
}

static bool is_assigned(const struct statement *s, guint index)
{
    return index + 1 < s->words->len && word_is(statement_word(s, index + 1), "=");
}

/* 0 if there is none. */
static guint find(const struct statement *s, const char *name, bool with_value)
{
    for (guint i = 1; i < s->words->len; i++) {
        const struct word *word = statement_word(s, i);
        if (!word->is_used && word_is(word, name) && is_assigned(s, i) == with_value &&
            !word_is(statement_word(s, i - 1), "=")) {
            return i;
        }
    }
    return 0;
}

bool statement_flag(struct statement *s, const char *name)
{
    guint index = find(s, name, false);
    return index && use(s, index);
}

const struct word *statement_option(struct statement *s, const char *name)
{
    guint index = find(s, name, true);

    if (!index) {
        return NULL;
    }
    use(s, index);
    use(s, index + 1);
    if (index + 2 == s->words->len) {
        statement_fail_at(s, index + 2, "%s= needs a value", name);
        return NULL;
    }
    return use(s, index + 2);
}

static bool read_number(const char *text, uint64_t *value)
{
    unsigned base = g_str_has_prefix(text, "0x") ? 16 : g_str_has_prefix(text, "0b") ? 2 : 10;
    const char *at = text + (base == 10 ? 0 : 2);
    bool has_digit = false;

    for (*value = 0; *at == '_' || (unsigned)g_ascii_xdigit_value(*at) < base; at++) {
        has_digit |= *at != '_';
        if (*at != '_' && !(g_uint64_checked_mul(value, *value, base) &&
                            g_uint64_checked_add(value, *value, g_ascii_xdigit_value(*at)))) {
            return false;
        }
    }
    unsigned shift = *at == 'k' ? 10 : *at == 'm' ? 20 : 0;
    return has_digit && !at[shift > 0] && g_uint64_checked_mul(value, *value, 1U << shift);
}

uint64_t statement_parse_number(struct statement *s, const char *text, uint64_t least,
                                uint64_t most)
{
    uint64_t value;

    if (!read_number(text, &value)) {
        statement_fail(s, "'%s' is not a whole number of up to 64 bits, such as 64, 0x40 or 4K",
                       statement_word(s, s->last)->spelled);
    } else if (value < least || value > most) {
        statement_fail(s, "%s is out of range; give a number from %" PRIu64 " to %" PRIu64, text,
                       least, most);
    }
    return s->failure ? least : value;
}

uint64_t statement_number_option(struct statement *s, const char *name, uint64_t least,
                                 uint64_t most, uint64_t otherwise)
{
    const struct word *value = statement_option(s, name);
    return value ? statement_parse_number(s, value->text, least, most) : otherwise;
}

bool statement_switch(struct statement *s, const char *name, bool otherwise)
{
    const struct word *value = statement_option(s, name);

    if (!value) {
        return statement_flag(s, name) || otherwise;
    }
    bool is_on = word_is(value, "on") || word_is(value, "1");
    if (!is_on && !word_is(value, "off") && !word_is(value, "0")) {
        statement_fail(s, "%s is on or off, not '%s'", name, value->spelled);
    }
    return is_on;
}

static guint first_unused(const struct statement *s)
{
    guint index = 0;

    while (index < s->words->len && statement_word(s, index)->is_used) {
        index++;
    }
    return index;
}

bool statement_has_more(const struct statement *s)
{
    return !s->failure && first_unused(s) < s->words->len;
}

static bool fail_with_usage(struct statement *s, guint word, const char *problem)
{
    return statement_fail_at(s, word, "%s; write it as: %s%s%s", problem,
                             statement_word(s, 0)->text, *s->usage ? " " : "", s->usage);
}

const struct word *statement_next(struct statement *s, const char *what)
{
    static const struct word nothing = {"", ""};

    if (statement_has_more(s)) {
        return use(s, first_unused(s));
    }
    g_autofree char *problem = g_strconcat(what, " is missing", NULL);
    fail_with_usage(s, s->words->len, problem);
    return &nothing;
}

uint64_t statement_number(struct statement *s, const char *what, uint64_t least, uint64_t most)
{
    return statement_parse_number(s, statement_next(s, what)->text, least, most);
}

unsigned statement_choice(struct statement *s, const char *what, const char *const *choices)
{
    const struct word *word = statement_next(s, what);

    for (unsigned i = 0; choices[i]; i++) {
        if (word_is(word, choices[i])) {
            return i;
        }
    }
    g_autofree char *known = g_strjoinv(", ", (char **)choices);
    statement_fail(s, "'%s' is not %s; use one of %s", word->spelled, what, known);
    return 0;
}

bool statement_end(struct statement *s)
{
    if (statement_has_more(s)) {
        guint index = first_unused(s);
        g_autofree char *problem =
            g_strdup_printf("'%s' does not belong here", statement_word(s, index)->spelled);
        fail_with_usage(s, index, problem);
    }
    return !s->failure;
}
