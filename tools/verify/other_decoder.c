#include "verify/other_decoder.h"

#include "support/child.h"
#include "verify/listing.h"
#include "verify/verifier.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum {
    MOST_WORDS = 32
};

struct session {
    struct run_files *run;
    struct matcher *matchers; /* one for each source */
    guint source_count;
    guint source; /* that the lines are about; `source_count` before the first is named */
    bool omits_stm;
    struct match_tally *tally;
    uint64_t line;
    char *difference;
};

static void session_free(struct session *session)
{
    for (guint i = 0; i < session->source_count; i++) {
        if (session->matchers[i].expected) {
            (void)fclose(session->matchers[i].expected);
        }
    }
    g_free(session->matchers);
    g_clear_pointer(&session->run, run_files_free);
    g_free(session->difference);
    g_free(session);
}
DEFINE_AUTO(session)

static void keep_entry(void *file, const struct entry *entry)
{
    (void)fwrite(entry, sizeof(*entry), 1, file);
}

/* The entries wait in files, since a decoder may give its sources in any order. */
static bool prepare(struct session *s, const char *path, GError **error)
{
    if (!(s->run = run_files_read(path, error))) {
        return false;
    }
    s->source = s->source_count = s->run->snapshot->sources->len;
    s->matchers = g_new0(struct matcher, s->source_count + 1);
    for (guint i = 0; i < s->source_count; i++) {
        FILE *file = tmpfile();
        s->matchers[i] = (struct matcher){file, .tally = s->tally};
        if (file && !listing_make(s->run, i, keep_entry, file, error)) {
            return false;
        }
        if (!file || fflush(file) != 0 || ferror(file)) {
            return fail(error, "cannot write a temporary file: %s", g_strerror(errno));
        }
        matcher_start(&s->matchers[i]);
    }
    return true;
}

static bool choose_source(struct session *s, const char *name, GError **error)
{
    for (s->source = 0; s->source < s->source_count; s->source++) {
        const struct trace_source *source = run_source(s->run, s->source);
        g_autofree char *cpu = g_strdup_printf("cpu%u", source->cpu);
        if (g_ascii_strcasecmp(name, source->name) == 0 ||
            (source->kind != CSSIM_KIND_STM && g_ascii_strcasecmp(name, cpu) == 0)) {
            return true;
        }
    }
    return fail(error, "the snapshot has no source '%s'", name);
}

static bool omit(struct session *s, const char *what, GError **error)
{
    const bool is_exceptions = g_ascii_strcasecmp(what, "exceptions") == 0;

    for (guint i = 0; i < s->source_count; i++) {
        s->matchers[i].omits_exceptions |= is_exceptions;
    }
    s->omits_stm |= !is_exceptions;
    return is_exceptions || g_ascii_strcasecmp(what, "stm") == 0 ||
           fail(error, "a decoder may omit 'exceptions' or 'stm', not '%s'", what);
}

static void differ(struct session *s, guint source, const char *decoded)
{
    const struct matcher *m = &s->matchers[source];
    g_autofree char *expected = m->has_next ? entry_format(&m->next) : g_strdup("nothing more");
    g_autofree char *inside =
        m->given ? g_strdup_printf(", from instruction %" PRIu64, m->given + 1) : g_strdup("");

    s->difference = g_strdup_printf("%s differs at line %" PRIu64 " of the decoder's output\n"
                                    "  expected: %s%s\n  decoded:  %s\n"
                                    "  after %" PRIu64 " matching instructions",
                                    run_source(s->run, source)->name, s->line, expected, inside,
                                    decoded, s->tally->instructions);
}

static bool take_line(struct session *s, char *line, GError **error)
{
    char *words[MOST_WORDS + 1] = {NULL};
    char *rest = NULL;
    struct entry entry;
    size_t count = 0;

    line[strcspn(line, "#")] = '\0';
    while (count < MOST_WORDS && (words[count] = strtok_r(count ? NULL : line, " \t\r\n", &rest))) {
        count++;
    }
    if (count == 0) {
        return true;
    }
    if (count == 2 && g_ascii_strcasecmp(words[0], "version") == 0) {
        return strcmp(words[1], "1") == 0 || fail(error, "this cssim knows version 1");
    }
    if (count == 2 && g_ascii_strcasecmp(words[0], "source") == 0) {
        return choose_source(s, words[1], error);
    }
    if (count == 2 && g_ascii_strcasecmp(words[0], "omits") == 0) {
        return omit(s, words[1], error);
    }
    if (!entry_parse(words, &entry, error)) {
        return false;
    }
    if (s->source == s->source_count) {
        return fail(error, "a line 'source NAME' must come first");
    }
    if (!matcher_take(&s->matchers[s->source], &entry)) {
        g_autofree char *decoded = entry_format(&entry);
        differ(s, s->source, decoded);
    }
    return true;
}

static bool take_output(struct session *s, FILE *output, GError **error)
{
    char *line = NULL;
    size_t room = 0;
    bool is_sound = true;

    while (is_sound && !s->difference && getline(&line, &room, output) >= 0) {
        bool has_mark = s->line++ == 0 && g_str_has_prefix(line, "\xEF\xBB\xBF");
        is_sound = take_line(s, line + (has_mark ? 3 : 0), error);
    }
    free(line);
    if (!is_sound) {
        g_prefix_error(error, "line %" PRIu64 " of the decoder's output: ", s->line);
    }
    return is_sound;
}

static bool is_shell_failure(int status)
{
    return status == 126 || status == 127;
}

static bool run_decoder(struct session *s, const char *command, const char *path, GError **error)
{
    /* The path of a program is no shell command, whatever characters it holds. */
    g_autofree char *words = strchr(command, '/') && g_file_test(command, G_FILE_TEST_IS_REGULAR)
                                 ? g_shell_quote(command)
                                 : g_strdup(command);
    g_autofree char *script = g_strconcat(words, " \"$1\"", NULL);
    const char *arguments[] = {"/bin/sh", "-c", script, "sh", path, NULL};
    int wait_status = 0;
    int descriptor;
    GPid pid;

    if (!g_spawn_async_with_pipes(NULL, (char **)arguments, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                  child_prepare, NULL, &pid, NULL, &descriptor, NULL, error)) {
        return false;
    }
    FILE *output = fdopen(descriptor, "r");
    bool is_sound = output ? take_output(s, output, error) : fail(error, "out of memory");
    bool is_cut_off = !is_sound || s->difference;
    if (is_cut_off) {
        kill(pid, SIGTERM);
    }
    if (output) {
        (void)fclose(output);
    }
    waitpid(pid, &wait_status, 0);
    if (!is_cut_off && wait_status != 0) {
        s->difference =
            g_strdup_printf("the decoder ended with status %d", child_status(wait_status));
    }
    return is_sound && (is_cut_off || !is_shell_failure(child_status(wait_status)) ||
                        fail(error, "cannot run the decoder '%s'", command));
}

bool other_decoder_verify(const char *command, const char *path, struct match_tally *tally,
                          char **difference, GError **error)
{
    AUTO(session) s = g_new0(struct session, 1);

    *tally = (struct match_tally){0};
    s->tally = tally;
    if (!prepare(s, path, error) || !run_decoder(s, command, path, error)) {
        return false;
    }
    for (guint i = 0; !s->difference && i < s->source_count; i++) {
        bool is_omitted = s->omits_stm && run_source(s->run, i)->kind == CSSIM_KIND_STM;
        if (!is_omitted && !matcher_end(&s->matchers[i])) {
            differ(s, i, "nothing more");
        }
    }
    *difference = !s->difference && tally->instructions + tally->messages == 0
                      ? g_strdup(NOTHING_COMPARED)
                      : g_steal_pointer(&s->difference);
    return true;
}
