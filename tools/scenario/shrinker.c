#include "scenario/shrinker.h"

#include <inttypes.h>
#include <string.h>

/* A line is its words, with NAME=VALUE as one. */
struct shrinker {
    GPtrArray *lines;
    bool (*fails)(void *context, const char *text);
    void *context;
    bool has_shrunk;
};

static char **words_of(const struct statement *s)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    for (guint i = 0; i < s->words->len; i++) {
        const char *word = statement_word(s, i)->spelled;
        const bool is_option = i + 2 < s->words->len && word_is(statement_word(s, i + 1), "=");
        g_autofree char *text =
            is_option ? g_strconcat(word, "=", statement_word(s, i + 2)->spelled, NULL)
            : strpbrk(word, " \t#") ? g_strconcat("\"", word, "\"", NULL)
                                    : g_strdup(word);
        g_strv_builder_add(words, text);
        i += is_option ? 2 : 0;
    }
    return g_strv_builder_end(words);
}

static char *join(const GPtrArray *lines)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *line = g_strjoinv(" ", lines->pdata[i]);
        g_string_append_printf(text, "%s\n", line);
    }
    return g_string_free(text, false);
}

static void *copy_line(const void *line, void *unused)
{
    (void)unused;
    return g_strdupv((char **)line);
}

static GPtrArray *copy(const struct shrinker *s)
{
    return g_ptr_array_copy(s->lines, copy_line, NULL);
}

/* Takes over the candidate, and keeps it if it still fails. */
static bool try_change(struct shrinker *s, GPtrArray *candidate)
{
    g_autofree char *text = join(candidate);
    const bool fails = s->fails(s->context, text);

    g_ptr_array_unref(fails ? s->lines : candidate);
    s->lines = fails ? candidate : s->lines;
    s->has_shrunk |= fails;
    return fails;
}

static void remove_lines(struct shrinker *s)
{
    for (guint count = MAX(s->lines->len / 2, 1); count > 0; count /= 2) {
        for (guint end = s->lines->len; end > 0;) {
            const guint part = MIN(count, end);
            end -= part;
            try_change(s, g_ptr_array_remove_range(copy(s), end, part));
        }
    }
}

static bool starts_with(const struct shrinker *s, guint line, const char *keyword)
{
    return g_ascii_strcasecmp(*(char **)s->lines->pdata[line], keyword) == 0;
}

static void unwrap_repeat(struct shrinker *s, guint line)
{
    for (guint end = line, depth = 0; starts_with(s, line, "repeat") && end < s->lines->len;
         end++) {
        depth += (guint)(starts_with(s, end, "repeat") - starts_with(s, end, "end"));
        if (depth == 0) {
            GPtrArray *candidate = copy(s);
            g_ptr_array_remove_index(candidate, end);
            g_ptr_array_remove_index(candidate, line);
            try_change(s, candidate);
            return;
        }
    }
}

static void remove_words(struct shrinker *s, guint line)
{
    for (guint word = g_strv_length(s->lines->pdata[line]); word-- > 2;) {
        GPtrArray *candidate = copy(s);
        char **words = candidate->pdata[line];
        g_free(words[word]);
        for (guint i = word; (words[i] = words[i + 1]); i++) {
        }
        try_change(s, candidate);
    }
}

static void lower_count(struct shrinker *s, guint line)
{
    static const char *const counted[] = {"random", "repeat", "run", "idle", "cpus"};
    const char *word = ((char **)s->lines->pdata[line])[1];
    bool has_count = false;
    guint64 count = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(counted); i++) {
        has_count |= starts_with(s, line, counted[i]);
    }
    if (!has_count || !word || !g_ascii_string_to_unsigned(word, 10, 1, UINT64_MAX, &count, NULL)) {
        return;
    }
    for (guint64 least = 1; least < count;) {
        const guint64 middle = least + (count - least) / 2;
        GPtrArray *candidate = copy(s);
        char **words = candidate->pdata[line];
        g_free(words[1]);
        words[1] = g_strdup_printf("%" PRIu64, (uint64_t)middle);
        if (try_change(s, candidate)) {
            count = middle;
        } else {
            least = middle + 1;
        }
    }
}

char *shrinker_run(const struct script *script, bool (*fails)(void *context, const char *text),
                   void *context)
{
    struct shrinker s = {g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev), fails,
                         context};

    for (guint i = 0; i < script->statements->len; i++) {
        g_ptr_array_add(s.lines, words_of(script->statements->pdata[i]));
    }
    do {
        s.has_shrunk = false;
        remove_lines(&s);
        for (guint line = s.lines->len; line-- > 0;) {
            remove_words(&s, line);
            lower_count(&s, line);
            unwrap_repeat(&s, line);
        }
    } while (s.has_shrunk);
    char *text = join(s.lines);
    g_ptr_array_unref(s.lines);
    return text;
}
