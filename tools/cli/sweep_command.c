#include "cli/commands.h"
#include "explore/sweep.h"

#define DEFAULT_SWEEP "cssim.sweep"

static const struct usage usage = {
    "[DIR...]",
    "Replays runs of record or boot side by side, one to a CPU, for every combination of some\n"
    "settings, and writes results.csv. As under Linux, trace units do not stall and the sink is a\n"
    "circular buffer. The same command goes on after an interruption.\n\n"
    "It exits with 1 if --find finds no value.",
    "Examples:\n"
    "  cssim sweep run --set 'etm*.fifo-size=64,128,256' --set tmc_etr0.latency=50,200 -o grid\n"
    "  cssim sweep run run --find tmc_etr0.buffer-size -o size\n"
    "  cssim sweep run --sources 2 --set 'source*.rate=100M..800M' -o shared\n",
    false,
};

int sweep_command(int argc, char **argv)
{
    /* Static, since the strings in it last as long as the program. */
    static struct sweep_request request = {.output = DEFAULT_SWEEP};
    struct study_request *study = &request.study;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.output,
         "The sweep's folder (default: " DEFAULT_SWEEP ")", "DIR"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &study->settings,
         "Try these values, or a range LOW..HIGH[:STEP]", "NODE.PROPERTY=VALUE,..."},
        {"find", 0, 0, G_OPTION_ARG_FILENAME, &study->find,
         "Find the smallest value that loses nothing", "NODE.PROPERTY[=VALUE,...]"},
        {"history", 0, 0, G_OPTION_ARG_FILENAME, &study->history,
         "Find the smallest that always holds this much of the past", "TIME"},
        {"platform", 'p', 0, G_OPTION_ARG_FILENAME, &study->platform,
         "A preset, a .dts or a .dtb (default: the first run's)", "NAME|FILE"},
        CPUS_OPTION(&study->cpus),
        {"event", 'e', 0, G_OPTION_ARG_FILENAME, &study->event,
         "The sink and trace options (default: the first run's)", "cs_etm/OPTIONS/u"},
        {"mmap-pages", 'm', 0, G_OPTION_ARG_FILENAME, &study->buffer_size,
         "The size of the buffer in memory", "SIZE"},
        {"sources", 0, 0, G_OPTION_ARG_FILENAME, &study->sources,
         "Put synthetic sources in place of the next CPUs' trace units", "N"},
        {"duration", 0, 0, G_OPTION_ARG_FILENAME, &study->duration,
         "How long they last, if there is no run", "TIME"},
        {"markers", 0, 0, G_OPTION_ARG_FILENAME, &study->markers,
         "Count and time the pairs of two symbols or addresses", "START,END"},
        {"step", 0, 0, G_OPTION_ARG_NONE, &study->step,
         "Simulate every cycle, with no shortcuts; the result is the same", NULL},
        {"shard", 0, 0, G_OPTION_ARG_FILENAME, &request.shard,
         "Do only one of N parts of the grid, counted from 1", "I/N"},
        {"jobs", 'j', 0, G_OPTION_ARG_FILENAME, &request.jobs,
         "Points to run at once (default: one for each core)", "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    bool is_found = true;

    if (!(study->runs = parse_options(argc, argv, options, &usage))) {
        return STATUS_ERROR;
    }
    if (!sweep(&request, &is_found, &error)) {
        say("%s", error->message);
        return STATUS_ERROR;
    }
    return is_found ? STATUS_OK : STATUS_MISMATCH;
}
