#include "cli/commands.h"
#include "formats/output_file.h"
#include "verify/jobs.h"
#include "verify/judgement.h"
#include "verify/listing.h"

static const struct usage usage = {
    "[DIR...]",
    "Decodes each run with OpenCSD, and compares every instruction and exception with what ran.\n"
    "Exits with 0 if all match, 1 for a difference and 2 for an error. DIR is " DEFAULT_RUN
    " by default.",
    "Examples:\n"
    "  cssim verify run\n"
    "  cssim verify run --trace perf.data\n"
    "  cssim verify before after --decoder ./my-decoder --junit results.xml\n",
    false,
};

/* A case is a run, or one of its captures. */
struct verification {
    char *const *paths;
    char **captures;
    guint captures_a_run;
    struct judge judge;
    gboolean is_tap;
    GString *junit_cases;
    guint counts[STATUS_ERROR + 1];
};

static const char *path_of(const struct verification *v, guint index)
{
    return v->paths[index / v->captures_a_run];
}

static const char *capture_of(const struct verification *v, guint index)
{
    return v->captures ? v->captures[index % v->captures_a_run] : NULL;
}

static void judge_case(void *context, guint index, GString *out)
{
    const struct verification *v = context;
    struct judgement judgement = judge_run(&v->judge, path_of(v, index), capture_of(v, index));

    judgement_pack(&judgement, out);
    g_free(judgement.text);
}

static bool report_case(void *context, guint index, const GString *result, const char *death)
{
    struct verification *v = context;
    const struct judgement judgement = judgement_unpack(result, death);
    const char *name = v->captures ? capture_of(v, index) : path_of(v, index);
    g_autofree char *decoder = judge_name(&v->judge);

    if (v->is_tap) {
        judgement_print_tap(&judgement, index + 1, name);
    } else if (judgement.status == STATUS_ERROR) {
        say("%s: %s", path_of(v, index), judgement.text);
    } else {
        printf("%s: %s (%s): %s\n", name, judgement.status == STATUS_OK ? "ok" : "MISMATCH",
               decoder, judgement.text);
    }
    (void)fflush(stdout);
    judgement_add_junit(&judgement, name, v->junit_cases);
    v->counts[judgement.status]++;
    g_free(judgement.text);
    return true;
}

static bool judge_all(struct verification *v, guint count, guint cores, GError **error)
{
    v->judge.jobs = MAX(cores / count, 1);
    if (v->is_tap) {
        printf("TAP version 13\n1..%u\n", count);
    }
    if (count > 1) {
        return jobs_run(&(struct jobs){count, cores, v, judge_case, report_case}, error);
    }
    g_autoptr(GString) result = g_string_new(NULL);
    judge_case(v, 0, result);
    return report_case(v, 0, result, NULL);
}

static bool write_junit(const struct verification *v, guint count, const char *path, GError **error)
{
    g_autofree char *text = g_strdup_printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                                            "<testsuite name=\"cssim verify\" tests=\"%u\" "
                                            "failures=\"%u\" errors=\"%u\">\n%s</testsuite>\n",
                                            count, v->counts[STATUS_MISMATCH],
                                            v->counts[STATUS_ERROR], v->junit_cases->str);

    return output_file_put(path, text) || fail(error, "--junit %s: %s", path, g_strerror(errno));
}

static int print_expected(char *const *paths, bool has_other_options)
{
    g_autoptr(GError) error = NULL;

    if (paths[1] || has_other_options) {
        say("--expected takes one run, and no other option");
    } else if (!listing_print(*paths, stdout, &error)) {
        say("%s: %s", *paths, error->message);
    } else {
        return STATUS_OK;
    }
    return STATUS_ERROR;
}

int verify_command(int argc, char **argv)
{
    static char *const default_paths[] = {DEFAULT_RUN, NULL};
    g_auto(GStrv) captures = NULL;
    g_autofree char *decoder = NULL;
    g_autofree char *junit = NULL;
    gboolean is_tap = false;
    gboolean lists = false;
    int jobs = 0;
    const GOptionEntry options[] = {
        {"trace", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &captures,
         "Check a perf.data or a sysfs capture that the guest of a boot made", "FILE"},
        {"decoder", 0, 0, G_OPTION_ARG_FILENAME, &decoder,
         "Check what 'COMMAND DIR' prints, in place of OpenCSD's decode", "COMMAND"},
        {"expected", 0, 0, G_OPTION_ARG_NONE, &lists, "Only print what a decoder should find",
         NULL},
        {"junit", 0, 0, G_OPTION_ARG_FILENAME, &junit, "Also write the results as JUnit XML",
         "FILE"},
        {"tap", 0, 0, G_OPTION_ARG_NONE, &is_tap, "Print the results as TAP", NULL},
        JOBS_OPTION(&jobs),
        G_OPTION_ENTRY_NULL,
    };
    char **paths = parse_options(argc, argv, options, &usage);
    g_autoptr(GString) cases = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    if (!paths) {
        return STATUS_ERROR;
    }
    struct verification v = {*paths ? paths : default_paths,
                             captures,
                             captures ? g_strv_length(captures) : 1,
                             {decoder},
                             is_tap,
                             cases};
    if (lists) {
        return print_expected(v.paths, captures || decoder || junit || is_tap);
    }
    if (captures && decoder) {
        say("--decoder reads a run's own trace; leave out --trace");
        return STATUS_ERROR;
    }
    const guint count = g_strv_length((char **)v.paths) * v.captures_a_run;
    if (!judge_all(&v, count, jobs_at_once(jobs), &error) ||
        (junit && !write_junit(&v, count, junit, &error))) {
        say("%s", error->message);
        return STATUS_ERROR;
    }
    return v.counts[STATUS_ERROR]      ? STATUS_ERROR
           : v.counts[STATUS_MISMATCH] ? STATUS_MISMATCH
                                       : STATUS_OK;
}
