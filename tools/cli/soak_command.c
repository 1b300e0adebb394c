#include "cli/commands.h"
#include "scenario/generator.h"
#include "scenario/soak.h"
#include "verify/jobs.h"

#include <stdio.h>
#include <string.h>

static const struct usage usage = {
    "",
    "Makes a random scenario from each seed, runs it and verifies it. The first that fails is\n"
    "shrunk, and kept as soak-SEED.scn. Exits with 0, or 1 for a failure, or 2 for an error.",
    "Examples:\n"
    "  cssim soak -n 50\n"
    "  cssim soak --seed 17 --print\n"
    "  cssim soak --shrink big.scn --decoder ./my-decoder > small.scn\n",
    false,
};

static char *shrink(const struct judge *judge, const char *file, const char *text, size_t size,
                    GError **error)
{
    AUTO(script) script = script_parse(file, text, size, error);
    return script ? soak_shrink(judge, script, text, error) : NULL;
}

static enum exit_status shrink_file(const struct judge *judge, const char *path, GError **error)
{
    g_autoptr(GBytes) text = script_read(path, error);
    g_autofree char *small =
        text ? shrink(judge, path, g_bytes_get_data(text, NULL), g_bytes_get_size(text), error)
             : NULL;

    return small && fputs(small, stdout) >= 0 ? STATUS_OK : STATUS_ERROR;
}

/* A file that is there already may hold the user's edits. */
static char *unused_name(uint32_t seed)
{
    char *name = g_strdup_printf("soak-%u.scn", seed);

    for (unsigned copy = 2; g_file_test(name, G_FILE_TEST_EXISTS); copy++) {
        g_free(name);
        name = g_strdup_printf("soak-%u-%u.scn", seed, copy);
    }
    return name;
}

static enum exit_status soak_seeds(struct soak *soak, GError **error)
{
    g_autofree char *decoder = judge_name(&soak->judge);

    if (!soak_run(soak, error)) {
        return STATUS_ERROR;
    }
    g_autofree char *failure = soak->failure;
    if (!failure) {
        printf("%u seeds from %u: %s (%s): %u match, %u left nothing to compare\n", soak->count,
               soak->first_seed, soak->results[TRIAL_PASSED] ? "ok" : "NO RESULT", decoder,
               soak->results[TRIAL_PASSED], soak->results[TRIAL_NOTHING_COMPARED]);
        return soak->results[TRIAL_PASSED] ? STATUS_OK : STATUS_MISMATCH;
    }
    printf("seed %u: FAILED (%s): %s\n", soak->failed_seed, decoder, failure);
    g_autofree char *name = unused_name(soak->failed_seed);
    g_autofree char *text = generator_write(soak->failed_seed, soak->platform);
    g_autofree char *small = shrink(&soak->judge, name, text, strlen(text), error);
    if (!small || !g_file_set_contents(name, small, -1, error)) {
        return STATUS_ERROR;
    }
    printf("shrunk to %s\n", name);
    return STATUS_MISMATCH;
}

int soak_command(int argc, char **argv)
{
    g_autofree char *decoder = NULL;
    g_autofree char *to_shrink = NULL;
    g_autofree char *platform = NULL;
    gboolean prints = false;
    gint64 seed = 1;
    int count = 100;
    int jobs = 0;
    const GOptionEntry options[] = {
        {"seed", 0, 0, G_OPTION_ARG_INT64, &seed, "The first seed (default: 1)", "N"},
        {"count", 'n', 0, G_OPTION_ARG_INT, &count, "How many seeds (default: 100)", "N"},
        {"platform", 'p', 0, G_OPTION_ARG_FILENAME, &platform, "Use only this preset", "NAME"},
        {"decoder", 0, 0, G_OPTION_ARG_FILENAME, &decoder, "As for verify", "COMMAND"},
        {"print", 0, 0, G_OPTION_ARG_NONE, &prints, "Only print the first seed's scenario", NULL},
        {"shrink", 0, 0, G_OPTION_ARG_FILENAME, &to_shrink,
         "Only shrink a scenario that fails, and print the result", "FILE"},
        JOBS_OPTION(&jobs),
        G_OPTION_ENTRY_NULL,
    };
    char **operands = parse_options(argc, argv, options, &usage);
    g_autoptr(GError) error = NULL;

    if (!operands) {
        return STATUS_ERROR;
    }
    if (*operands || count < 1 || seed < 0 || seed > (gint64)UINT32_MAX - count + 1) {
        say("soak takes no operand, a count from 1, and seeds from 0 to %u", UINT32_MAX);
        return STATUS_ERROR;
    }
    if (!generator_check_platform(platform, &error)) {
        say("%s", error->message);
        return STATUS_ERROR;
    }
    if (prints) {
        g_autofree char *text = generator_write((uint32_t)seed, platform);
        return fputs(text, stdout) >= 0 ? STATUS_OK : STATUS_ERROR;
    }
    struct soak soak = {{decoder, 1}, (uint32_t)seed, (guint)count, jobs_at_once(jobs), platform};
    enum exit_status status =
        to_shrink ? shrink_file(&soak.judge, to_shrink, &error) : soak_seeds(&soak, &error);
    if (error) {
        say("%s", error->message);
    }
    return (int)status;
}
