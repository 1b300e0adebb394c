#include "cli/commands.h"
#include "verify/differ.h"

#include <stdio.h>

static const struct usage usage = {
    "DIR DIR",
    "Compares the trace of two runs or snapshots. It names the first packet that differs in each\n"
    "source, and the settings that differ. Exits with 0 if the trace is the same, 1 if it is not,\n"
    "and 2 for an error.",
    "Example:\n  cssim diff before after\n",
    false,
};

int diff_command(int argc, char **argv)
{
    char **paths = parse_options(argc, argv, (GOptionEntry[]){G_OPTION_ENTRY_NULL}, &usage);
    g_autoptr(GString) report = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    bool is_same;

    if (!paths) {
        return STATUS_ERROR;
    }
    if (g_strv_length(paths) != 2) {
        say("diff takes two directories: cssim diff DIR DIR");
        return STATUS_ERROR;
    }
    if (!differ_compare(paths[0], paths[1], report, &is_same, &error)) {
        say("%s", error->message);
        return STATUS_ERROR;
    }
    (void)fputs(report->str, stdout);
    return is_same ? STATUS_OK : STATUS_MISMATCH;
}
