#include "checker/report.h"

#include "checker/known.h"
#include "checker/rules.h"
#include "formats/output_file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_PRINTED = 10
};

static bool validate_allowed(const char *allowed, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(allowed, ":", 2);

    if (!parts[0] || rule_find(parts[0]) < 0) {
        g_autofree char *names = g_strjoinv(", ", (char **)rule_names);
        return fail(error, "--allow %s: there is no such rule; there are %s", allowed, names);
    }
    return !parts[1] || *parts[1] || fail(error, "--allow %s: give RULE or RULE:CALLER", allowed);
}

static bool cannot_write_coverage(const char *path, GError **error)
{
    return fail(error, "--coverage %s: %s", path, g_strerror(errno));
}

static bool validate_coverage(const char *path, const char *output, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);

    if (!*path || g_file_test(path, G_FILE_TEST_IS_DIR)) {
        return fail(error, "--coverage needs the name of a file");
    }
    if (output && !run_directory_require_apart(folder, output, NULL)) {
        return fail(error, "--coverage %s: the run replaces all of %s, and has its own %s", path,
                    output, RUN_COVERAGE);
    }
    return access(access(path, F_OK) == 0 ? path : folder, W_OK) == 0 ||
           cannot_write_coverage(path, error);
}

bool check_request_validate(const struct check_request *request, const char *output, GError **error)
{
    for (char **allowed = request->allowed; allowed && *allowed; allowed++) {
        if (!validate_allowed(*allowed, error)) {
            return false;
        }
    }
    return !request->coverage || validate_coverage(request->coverage, output, error);
}

/* A function's name covers every place in it, and the copies that a compiler makes of it. */
static bool is_caller(const char *caller, const char *wanted)
{
    return g_str_has_prefix(caller, wanted) && strchr("+.", caller[strlen(wanted)]);
}

static bool is_allowed(const struct check_request *request, const char *rule, const char *caller)
{
    for (char **allowed = request->allowed; allowed && *allowed; allowed++) {
        g_auto(GStrv) parts = g_strsplit(*allowed, ":", 2);
        if (rule_find(parts[0]) == rule_find(rule) && (!parts[1] || is_caller(caller, parts[1]))) {
            return true;
        }
    }
    return false;
}

/* A function that breaks a rule at several places or components is printed for the first. */
struct line {
    json_object *finding;
    uint64_t count;
};

/* `places` gives one more than the index of a rule and function's line. */
static void add_line(GArray *lines, GHashTable *places, json_object *finding)
{
    const char *caller = stats_string(finding, "caller");
    char *key = g_strdup_printf("%s %.*s", stats_string(finding, "rule"), (int)strcspn(caller, "+"),
                                caller);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));

    if (place == 0) {
        place = g_array_append_vals(lines, &(struct line){finding}, 1)->len;
    }
    g_hash_table_insert(places, key, GUINT_TO_POINTER(place));
    g_array_index(lines, struct line, place - 1).count += stats_number(finding, "count");
}

static void print_line(const struct line *line)
{
    json_object *finding = line->finding;
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%s: %s.%s", stats_string(finding, "rule"),
                    stats_string(finding, "component"), stats_string(finding, "register"));
    if (json_object_object_get(finding, "value")) {
        g_string_append_printf(text, " = 0x%" PRIx64, stats_number(finding, "value"));
    }
    g_string_append_printf(text, " by %s at cycle %" PRIu64, stats_string(finding, "caller"),
                           stats_number(finding, "cycle"));
    if (line->count > 1) {
        g_string_append_printf(text, ", and %" PRIu64 " more", line->count - 1);
    }
    say("%s: %s", text->str, stats_string(finding, "message"));
}

static void print_lines(const GArray *lines, bool has_run)
{
    for (guint i = 0; i < MIN(lines->len, MOST_PRINTED); i++) {
        print_line(&g_array_index(lines, struct line, i));
    }
    if (lines->len > MOST_PRINTED) {
        say("%u more findings %s", lines->len - MOST_PRINTED,
            has_run ? "are in the run's " RUN_FINDINGS : "are not shown; -o keeps them all");
    }
}

static bool write_coverage(const char *path, const char *text, GError **error)
{
    return output_file_put(path, text) || cannot_write_coverage(path, error);
}

static bool write_run(const struct run_directory *run, json_object *findings, const char *coverage,
                      GError **error)
{
    g_autofree char *text = g_strconcat(
        json_object_to_json_string_ext(findings, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                     JSON_C_TO_STRING_NOSLASHESCAPE),
        "\n", NULL);

    return run_directory_put(run, RUN_FINDINGS, text, error) &&
           run_directory_put(run, RUN_COVERAGE, coverage, error);
}

bool check_report(json_object *results, const struct check_request *request,
                  struct caller_namer namer, const struct run_directory *run, bool *has_failed,
                  GError **error)
{
    json_object *findings = json_object_object_get(results, "findings");
    const char *coverage = stats_string(results, "coverage");
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct line));
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) caller = g_string_new(NULL);

    for (size_t i = 0; i < stats_length(findings); i++) {
        json_object *finding = json_object_array_get_idx(findings, i);
        namer.append(namer.context, stats_number(finding, "caller"), g_string_truncate(caller, 0));
        stats_set_text(finding, "caller", caller->str);
        const char *known = request->is_linux ? known_in_linux(finding) : NULL;
        if (known) {
            stats_set_text(finding, "known", known);
        }
        bool allowed = known || is_allowed(request, stats_string(finding, "rule"), caller->str);
        json_object_object_add(finding, "allowed", json_object_new_boolean(allowed));
        if (!allowed) {
            add_line(lines, places, finding);
        }
    }
    print_lines(lines, run != NULL);
    *has_failed = request->strict && lines->len > 0;
    return (!run || write_run(run, findings, coverage, error)) &&
           (!request->coverage || write_coverage(request->coverage, coverage, error));
}
