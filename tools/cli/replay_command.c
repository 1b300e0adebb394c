#include "cli/commands.h"
#include "cli/trace_options.h"
#include "record/replayer.h"
#include "silicon/reencoder.h"

#include <string.h>

static const struct usage usage = {
    "DIR",
    "Sends a run of record through a platform again, with no QEMU. Options that are not given are\n"
    "as they were, so with none it gives the same bytes.\n\n"
    "Given a snapshot from hardware, it decodes that to elements and encodes them again, and "
    "prints\n"
    "the share of packets that come out identical. It exits with 1 if the elements differ.\n"
    "With -p it encodes them as that platform's units would, and sends them to its sink.",
    "Examples:\n"
    "  cssim replay run -o small -m 64K --set 'etm*.fifo-size=32'\n"
    "  cssim replay run -o on-ete -p ete -e cs_etm/cycacc/u\n"
    "  cssim replay my-snapshot -o again\n",
    false,
};

static bool replay_snapshot(const char *path, const struct trace_request *request, bool *matches,
                            GError **error)
{
    if (request->filters || request->data_range ||
        (request->event && !strchr(request->event, '@')) ||
        (request->event && strchr(request->event, ','))) {
        return fail(error, "what a snapshot traces is settled; -e can name only a sink");
    }
    if (!request->platform && (request->cpus || request->settings || request->event ||
                               request->buffer_size || request->software_fifo || request->step ||
                               request->attachments.vcd || request->attachments.vcd_cycles ||
                               request->attachments.components || request->attachments.faults)) {
        return fail(error,
                    "without -p a snapshot is replayed with its own registers, and takes only -o");
    }
    return reencode_snapshot(path, request, matches, error);
}

int replay_command(int argc, char **argv)
{
    /* Static, since the strings in it last as long as the program. */
    static struct trace_request request;
    request = (struct trace_request){.output = DEFAULT_RUN};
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
    g_autofree char *index = g_build_filename(*operands, SNAPSHOT_INDEX, NULL);
    bool matches = true;
    if (g_file_test(index, G_FILE_TEST_EXISTS)
            ? !replay_snapshot(*operands, &request, &matches, &error)
            : !replay_run(*operands, &request, &error)) {
        say("%s", error->message);
        return STATUS_ERROR;
    }
    return matches ? STATUS_OK : STATUS_MISMATCH;
}
