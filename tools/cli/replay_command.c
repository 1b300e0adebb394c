#include "cli/commands.h"
#include "cli/trace_options.h"
#include "record/replayer.h"

static const struct usage usage = {
    "DIR",
    "Sends a run of record through a platform again, with no QEMU. Options that are not given are\n"
    "as they were, so with none it gives the same bytes.",
    "Examples:\n"
    "  cssim replay run -o small -m 64K --set 'etm*.fifo-size=32'\n"
    "  cssim replay run -o on-ete -p ete -e cs_etm/cycacc/u\n",
    false,
};

int replay_command(int argc, char **argv)
{
    /* Static, since the strings in it last as long as the program. */
    static struct trace_request request = {.output = DEFAULT_RUN};
    g_autofree GOptionEntry *options =
        trace_options_with((GOptionEntry[]){G_OPTION_ENTRY_NULL}, &request);
    char **operands = parse_options(argc, argv, options, &usage);
    g_autoptr(GError) error = NULL;

    if (!operands) {
        return STATUS_ERROR;
    }
    if (g_strv_length(operands) != 1) {
        say("replay takes one directory: cssim replay [OPTION...] DIR");
        return STATUS_ERROR;
    }
    if (!replay_run(*operands, &request, &error)) {
        say("%s", error->message);
        return STATUS_ERROR;
    }
    return STATUS_OK;
}
