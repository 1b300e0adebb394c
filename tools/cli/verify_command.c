#include "cli/commands.h"
#include "verify/verifier.h"

#include <inttypes.h>

static const struct usage usage = {
    "[DIR...]",
    "Decodes each run with OpenCSD, and compares every instruction and exception with what ran.\n"
    "Exits with 0 if all match, 1 for a difference and 2 for an error. DIR is " DEFAULT_RUN
    " by default.",
    "Example:\n  cssim verify run\n",
    false,
};

static enum exit_status verify_one(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *difference = NULL;
    struct tally tally;

    if (!verify_run(path, &tally, &difference, &error)) {
        say("%s: %s", path, error->message);
        return STATUS_ERROR;
    }
    if (difference) {
        printf("%s: MISMATCH (OpenCSD %s): %s\n", path, ocsd_get_version_str(), difference);
        return STATUS_MISMATCH;
    }
    printf("%s: ok (OpenCSD %s): %" PRIu64 " instructions run, %" PRIu64 " compared, %" PRIu64
           " filtered, %" PRIu64 " lost; %" PRIu64 " exceptions compared\n",
           path, ocsd_get_version_str(), tally.run, tally.compared, tally.filtered, tally.lost,
           tally.exceptions);
    return STATUS_OK;
}

int verify_command(int argc, char **argv)
{
    char **paths = parse_options(argc, argv, (GOptionEntry[]){G_OPTION_ENTRY_NULL}, &usage);
    enum exit_status worst = STATUS_OK;

    if (!paths) {
        return STATUS_ERROR;
    }
    if (!*paths) {
        return (int)verify_one(DEFAULT_RUN);
    }
    for (; *paths; paths++) {
        enum exit_status status = verify_one(*paths);
        worst = MAX(worst, status);
    }
    return (int)worst;
}
