#include "scenario/soak.h"

#include "scenario/generator.h"
#include "scenario/scenario.h"
#include "scenario/shrinker.h"
#include "verify/jobs.h"
#include "verify/listing.h"
#include "verify/verifier.h"

#include <string.h>
#include <unistd.h>

enum {
    /* A trial that hangs is a failure like any other. */
    LONGEST_TRIAL_SECONDS = 120
};

struct trial {
    const struct judge *judge;
    const char *file;
    const char *text;
    enum trial_result result;
    char *report;
};

static enum trial_result try_scenario(const struct trial *trial, GString *report)
{
    g_autofree char *place = g_build_filename(g_get_tmp_dir(), "cssim-soak", NULL);
    g_autoptr(GPtrArray) unmet = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    /* A draft that is never committed serves as a scratch folder. */
    AUTO(run_directory) scratch = run_directory_begin(place, &error);
    AUTO(script)
    script = scratch ? script_parse(trial->file, trial->text, strlen(trial->text), &error) : NULL;
    g_autofree char *output =
        script ? g_build_filename(run_directory_draft(scratch), "run", NULL) : NULL;
    g_autoptr(json_object) stats =
        script ? scenario_run(script, &(struct trace_request){.output = output}, unmet, &error)
               : NULL;

    if (!stats) {
        g_string_append(report, error->message);
        return TRIAL_DID_NOT_RUN;
    }
    const struct judgement judgement = judge_run(trial->judge, output, NULL);
    g_autofree char *text = judgement.text;
    g_string_append(report, text);
    if (g_str_has_prefix(text, NOTHING_COMPARED) || g_str_has_prefix(text, CANNOT_LIST)) {
        return TRIAL_NOTHING_COMPARED;
    }
    if (judgement.status == STATUS_MISMATCH) {
        return TRIAL_MISMATCH;
    }
    return judgement.status == STATUS_OK ? TRIAL_PASSED : TRIAL_NOT_JUDGED;
}

/* The result's first byte is its enum trial_result. */
static void run_trial(void *trial, guint index, GString *out)
{
    (void)index;
    alarm(LONGEST_TRIAL_SECONDS);
    g_string_append_c(out, ' ');
    const enum trial_result result = try_scenario(trial, out);
    out->str[0] = (char)result;
}

static bool take_trial(void *context, guint index, const GString *result, const char *death)
{
    struct trial *trial = context;

    (void)index;
    g_free(trial->report);
    trial->result = result ? (enum trial_result)result->str[0] : TRIAL_DIED;
    trial->report = g_strdup(result ? result->str + 1 : death);
    return true;
}

static void run_seed(void *context, guint index, GString *out)
{
    const struct soak *soak = context;
    g_autofree char *text = generator_write(soak->first_seed + index, soak->platform);

    run_trial(&(struct trial){&soak->judge, "scenario", text}, 0, out);
}

static bool take_seed(void *context, guint index, const GString *result, const char *death)
{
    struct soak *soak = context;
    struct trial trial = {0};

    take_trial(&trial, 0, result, death);
    soak->results[trial.result]++;
    if (trial.result >= TRIAL_NOTHING_COMPARED) {
        g_free(trial.report);
        return true;
    }
    soak->failed_seed = soak->first_seed + index;
    soak->failure = trial.report;
    return false;
}

bool soak_run(struct soak *soak, GError **error)
{
    return jobs_run(&(struct jobs){soak->count, soak->jobs, soak, run_seed, take_seed}, error);
}

struct shrinking {
    struct trial trial;
    char *first_kind;
    char *last_report;
};

/* Removing a line can make a scenario wrong, which is another failure than the one at hand. */
static char *kind_of(const struct trial *trial)
{
    g_autoptr(GRegex) numbers = g_regex_new("0x[0-9a-f]+|\\d+|\n(?s).*", G_REGEX_RAW, 0, NULL);
    g_autofree char *words = g_regex_replace_literal(numbers, trial->report, -1, 0, "", 0, NULL);
    const bool is_in_decode = trial->result == TRIAL_MISMATCH && strstr(words, " differs at ");

    return g_strdup_printf("%d %s", trial->result, is_in_decode ? "" : words);
}

static bool still_fails(void *context, const char *text)
{
    struct shrinking *s = context;

    s->trial.text = text;
    if (!jobs_run(&(struct jobs){1, 1, &s->trial, run_trial, take_trial}, NULL) ||
        s->trial.result >= TRIAL_NOTHING_COMPARED) {
        return false;
    }
    g_autofree char *kind = kind_of(&s->trial);
    s->first_kind = s->first_kind ? s->first_kind : g_strdup(kind);
    if (strcmp(kind, s->first_kind) != 0) {
        return false;
    }
    g_free(s->last_report);
    s->last_report = g_strdup(s->trial.report);
    return true;
}

char *soak_shrink(const struct judge *judge, const struct script *script, const char *text,
                  GError **error)
{
    struct shrinking s = {{judge, script->file}};
    GString *result = NULL;

    if (still_fails(&s, text) ||
        fail(error, "%s does not fail, so there is nothing to shrink", script->file)) {
        g_autofree char *small = shrinker_run(script, still_fails, &s);
        g_autofree char *decoder = judge_name(judge);
        result = g_string_new(NULL);
        g_string_printf(result, "# With %s:\n%s", decoder, s.last_report);
        g_string_replace(result, "\n", "\n# ", 0);
        /* After the scenario, so that the line numbers in it stay right. */
        g_string_append_c(g_string_prepend(result, small), '\n');
    }
    g_free(s.trial.report);
    g_free(s.first_kind);
    g_free(s.last_report);
    return result ? g_string_free(result, false) : NULL;
}
