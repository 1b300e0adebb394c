#include "cli/commands.h"
#include "record/recorder.h"

static const struct usage usage = {
    "-- PROGRAM [ARG...]",
    "Traces an arm64 Linux program, and exits with its status. By default nothing is lost, and a\n"
    "single-threaded program gives the same trace on every run.",
    "Examples:\n"
    "  cssim record -o run -- ./program input.txt\n"
    "  cssim record -m 64K -e cs_etm/timestamp,cycacc/u --filter 'filter main' -- ./program\n"
    "  cssim record -e cs_etm/@tmc_etf0/u --set tmc_etf0.ram-size=4K -- ./program\n",
    true,
};

int record_command(int argc, char **argv)
{
    /* Static, since the strings in it last as long as the program. */
    static struct record_request request = {.output = DEFAULT_RUN, .platform = DEFAULT_PLATFORM};
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.output,
         "The run directory (default: " DEFAULT_RUN ")", "DIR"},
        PLATFORM_OPTION(&request.platform),
        CPUS_OPTION(&request.cpus),
        SET_OPTION(&request.settings),
        {"event", 'e', 0, G_OPTION_ARG_FILENAME, &request.event,
         "The sink and trace options, as for perf", "cs_etm/OPTIONS/u"},
        {"filter", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.filters,
         "Address filters, as for perf", "FILTER"},
        {"mmap-pages", 'm', 0, G_OPTION_ARG_FILENAME, &request.buffer_size,
         "Keep only the end, in a memory buffer of this size", "SIZE"},
        {"software-fifo", 0, 0, G_OPTION_ARG_NONE, &request.software_fifo,
         "Read the sink as a FIFO while the program runs", NULL},
        {"sysroot", 0, 0, G_OPTION_ARG_FILENAME, &request.sysroot,
         "Where a dynamic program's libraries are", "DIR"},
        {"env", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.variables,
         "Give the program a variable", "NAME[=VALUE]"},
        {"live", 0, 0, G_OPTION_ARG_NONE, &request.live,
         "Use the real environment, clocks, process ID and randomness", NULL},
        {"step", 0, 0, G_OPTION_ARG_NONE, &request.step,
         "Simulate every cycle, with no shortcuts; the result is the same", NULL},
        G_OPTION_ENTRY_NULL,
    };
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
