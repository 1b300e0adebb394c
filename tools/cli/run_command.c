#include "cli/commands.h"
#include "formats/summary.h"
#include "scenario/scenario.h"

enum {
    LARGEST_SCENARIO = 16 << 20
};

static const struct usage usage = {
    "FILE",
    "Runs a scenario: a text that says what the hardware is and what its CPUs run. The options\n"
    "override its set-up. Exits with 0, or 1 if an expectation does not hold, or 2 for an error.",
    "Examples:\n"
    "  cssim run traces/etm4-first.scn -o run\n"
    "  cssim run traces/etm4-first.scn --set 'etm*.fifo-size=32' --vcd bus.vcd\n",
    false,
};

static enum exit_status run_scenario(const char *path, GBytes *text,
                                     const struct trace_request *request, GError **error)
{
    if (g_bytes_get_size(text) > LARGEST_SCENARIO) {
        (void)fail(error, "%s is over %d MiB, which is the limit for a scenario", path,
                   LARGEST_SCENARIO >> 20);
        return STATUS_ERROR;
    }
    g_autoptr(GPtrArray) unmet = g_ptr_array_new_with_free_func(g_free);
    AUTO(script)
    script = script_parse(path, g_bytes_get_data(text, NULL), g_bytes_get_size(text), error);
    g_autoptr(json_object) stats = script ? scenario_run(script, request, unmet, error) : NULL;

    if (stats) {
        summary_print(request->output, stats);
    }
    for (guint i = 0; i < unmet->len; i++) {
        say("%s", (char *)unmet->pdata[i]);
    }
    return !stats ? STATUS_ERROR : unmet->len ? STATUS_MISMATCH : STATUS_OK;
}

static GBytes *read_file(const char *path, GError **error)
{
    char *contents;
    gsize size;

    return g_file_get_contents(path, &contents, &size, error) ? g_bytes_new_take(contents, size)
                                                              : NULL;
}

int run_command(int argc, char **argv)
{
    /* Static, since the strings in it last as long as the program. */
    static struct trace_request request = {.output = DEFAULT_RUN};
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.output,
         "The run directory (default: " DEFAULT_RUN ")", "DIR"},
        PLATFORM_OPTION(&request.platform),
        CPUS_OPTION(&request.cpus),
        SET_OPTION(&request.settings),
        {"step", 0, 0, G_OPTION_ARG_NONE, &request.step,
         "Simulate every cycle, with no shortcuts; the result is the same", NULL},
        VCD_OPTIONS(&request.attachments),
        {"component", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.attachments.components,
         "Put your own RTL or model in place of a link or a sink", "NODE=FILE"},
        G_OPTION_ENTRY_NULL,
    };
    char **operands = parse_options(argc, argv, options, &usage);
    g_autoptr(GError) error = NULL;

    if (!operands) {
        return STATUS_ERROR;
    }
    if (g_strv_length(operands) != 1) {
        say("run takes one file: cssim run [OPTION...] FILE");
        return STATUS_ERROR;
    }
    g_autoptr(GBytes) contents =
        attachment_request_check(&request.attachments, request.output, &error)
            ? read_file(*operands, &error)
            : NULL;
    enum exit_status status =
        contents ? run_scenario(*operands, contents, &request, &error) : STATUS_ERROR;
    if (error) {
        say("%s", error->message);
    }
    return (int)status;
}
