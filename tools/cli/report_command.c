#include "cli/commands.h"
#include "explore/report.h"

#define DEFAULT_REPORT "report.html"

static const struct usage usage = {
    "DIR",
    "Draws a run or a sweep as one HTML page that needs no other file: each link's load, levels\n"
    "over time, each loss with its cause, and what the trace is spent on. It prints the verdict "
    "too.",
    "Examples:\n"
    "  cssim report run\n"
    "  cssim report grid --row 3 -o grid.html\n"
    "  cssim report run --markers '__switch_to,finish_task_switch*'\n",
    false,
};

int report_command(int argc, char **argv)
{
    /* Static, since the strings in it last as long as the program. */
    static struct report_request request = {.output = DEFAULT_REPORT};
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.output,
         "The page (default: " DEFAULT_REPORT ")", "FILE"},
        {"row", 0, 0, G_OPTION_ARG_FILENAME, &request.row,
         "The row of a sweep to show in detail (default: the worst)", "N"},
        {"markers", 0, 0, G_OPTION_ARG_FILENAME, &request.markers,
         "Count and time the pairs of two symbols, addresses or stm:CHANNELs", "START,END"},
        G_OPTION_ENTRY_NULL,
    };
    char **operands = parse_options(argc, argv, options, &usage);
    g_autoptr(GError) error = NULL;

    if (!operands) {
        return STATUS_ERROR;
    }
    if (g_strv_length(operands) != 1) {
        say("report takes one directory: cssim report [OPTION...] DIR");
        return STATUS_ERROR;
    }
    request.folder = *operands;
    if (!write_report(&request, &error)) {
        say("%s", error->message);
        return STATUS_ERROR;
    }
    return STATUS_OK;
}
