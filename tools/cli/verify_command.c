#include "cli/commands.h"
#include "verify/verifier.h"

#include <inttypes.h>

static const struct usage usage = {
    "[DIR...]",
    "Decodes each run with OpenCSD, and compares every instruction and exception with what ran.\n"
    "Exits with 0 if all match, 1 for a difference and 2 for an error. DIR is " DEFAULT_RUN
    " by default.",
    "Examples:\n  cssim verify run\n  cssim verify run --trace perf.data\n",
    false,
};

static enum exit_status verify_one(const char *path, const char *capture)
{
    const char *name = capture ? capture : path;
    g_autoptr(GError) error = NULL;
    g_autofree char *difference = NULL;
    struct tally tally;

    if (!verify_run(path, capture, &tally, &difference, &error)) {
        say("%s: %s", path, error->message);
        return STATUS_ERROR;
    }
    if (difference) {
        printf("%s: MISMATCH (OpenCSD %s): %s\n", name, ocsd_get_version_str(), difference);
        return STATUS_MISMATCH;
    }
    printf("%s: ok (OpenCSD %s): %" PRIu64 " instructions run, %" PRIu64 " compared, %" PRIu64
           " filtered, %" PRIu64 " %s; %" PRIu64 " exceptions",
           name, ocsd_get_version_str(), tally.run, tally.compared, tally.filtered, tally.lost,
           capture ? "not in it" : "lost", tally.exceptions);
    if (tally.accesses) {
        printf(" and %" PRIu64 " accesses", tally.accesses);
    }
    printf(" compared");
    const struct stm_tally *stm = &tally.messages;
    if (stm->compared + stm->dropped + stm->lost) {
        printf("; %" PRIu64 " STM messages compared, %" PRIu64 " dropped, %" PRIu64 " %s",
               stm->compared, stm->dropped, stm->lost, capture ? "not in it" : "lost");
    }
    printf("\n");
    return STATUS_OK;
}

int verify_command(int argc, char **argv)
{
    g_auto(GStrv) captures = NULL;
    const GOptionEntry options[] = {
        {"trace", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &captures,
         "Check a perf.data or a sysfs capture that the guest of a boot made", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    char **paths = parse_options(argc, argv, options, &usage);
    enum exit_status worst = STATUS_OK;

    if (!paths) {
        return STATUS_ERROR;
    }
    for (guint i = 0; i < MAX(g_strv_length(paths), 1); i++) {
        for (guint k = 0; k < (captures ? g_strv_length(captures) : 1); k++) {
            enum exit_status status =
                verify_one(*paths ? paths[i] : DEFAULT_RUN, captures ? captures[k] : NULL);
            worst = MAX(worst, status);
        }
    }
    return (int)worst;
}
