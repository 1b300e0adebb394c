#include "cli/commands.h"
#include "cli/trace_options.h"
#include "record/recorder.h"

#define DEFAULT_ARMHF_PLATFORM "ptm"

static const struct usage usage = {
    "-- PROGRAM [ARG...]",
    "Traces an arm64 or armhf Linux program, and exits with its status. By default nothing is\n"
    "lost, a single-threaded program gives the same trace on every run, and the platform for\n"
    "armhf is " DEFAULT_ARMHF_PLATFORM ".",
    "Examples:\n"
    "  cssim record -o run -- ./program input.txt\n"
    "  cssim record -m 64K -e cs_etm/timestamp,cycacc/u --filter 'filter main' -- ./program\n"
    "  cssim record -e cs_etm/@tmc_etf0/u --set tmc_etf0.ram-size=4K -- ./program\n"
    "  cssim record -p etm3 -e cs_etm/data_addresses,data_values/u --data-range table -- ./armhf\n",
    true,
};

int record_command(int argc, char **argv)
{
    /* Static, since the strings in it last as long as the program. */
    static struct record_request request = {.trace = {.output = DEFAULT_RUN},
                                            .arm64_platform = DEFAULT_PLATFORM,
                                            .armhf_platform = DEFAULT_ARMHF_PLATFORM};
    const GOptionEntry own[] = {
        {"sysroot", 0, 0, G_OPTION_ARG_FILENAME, &request.sysroot,
         "Where a dynamic program's libraries are", "DIR"},
        {"env", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.variables,
         "Give the program a variable", "NAME[=VALUE]"},
        {"live", 0, 0, G_OPTION_ARG_NONE, &request.live,
         "Use the real environment, clocks, process ID and randomness", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree GOptionEntry *options = trace_options_with(own, &request.trace);
    g_autoptr(GError) error = NULL;
    int status;

    if (!(request.arguments = parse_options(argc, argv, options, &usage))) {
        return STATUS_OWN_FAILURE;
    }
    if (!request.arguments[0]) {
        say("record needs a program: cssim record [OPTION...] %s", usage.operands);
        return STATUS_OWN_FAILURE;
    }
    if (!record(&request, &status, &error)) {
        say("%s", error->message);
        return STATUS_OWN_FAILURE;
    }
    return status;
}
