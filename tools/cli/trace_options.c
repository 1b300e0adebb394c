#include "cli/trace_options.h"

#include "cli/commands.h"

GOptionEntry *trace_options_with(const GOptionEntry *own, struct trace_request *request)
{
    const GOptionEntry shared[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request->output,
         "The run directory (default: " DEFAULT_RUN ")", "DIR"},
        PLATFORM_OPTION(&request->platform),
        CPUS_OPTION(&request->cpus),
        SET_OPTION(&request->settings),
        {"event", 'e', 0, G_OPTION_ARG_FILENAME, &request->event,
         "The sink and trace options, as for perf", "cs_etm/OPTIONS/u"},
        {"filter", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->filters,
         "Address filters, as for perf", "FILTER"},
        {"data-range", 0, 0, G_OPTION_ARG_FILENAME, &request->data_range,
         "Limit an ETMv3's data trace to a variable, or to ADDRESS/SIZE", "RANGE"},
        {"mmap-pages", 'm', 0, G_OPTION_ARG_FILENAME, &request->buffer_size,
         "Keep only the end, in a memory buffer of this size", "SIZE"},
        {"software-fifo", 0, 0, G_OPTION_ARG_NONE, &request->software_fifo,
         "Read the sink as a FIFO while the program runs", NULL},
        {"step", 0, 0, G_OPTION_ARG_NONE, &request->step,
         "Simulate every cycle, with no shortcuts; the result is the same", NULL},
        INJECT_OPTION(&request->attachments),
        VCD_OPTIONS(&request->attachments),
        {"component", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->attachments.components,
         "Put your own RTL or model, as a shared object, in place of a link or a sink",
         "NODE=FILE"},
    };
    GArray *all =
        g_array_append_vals(g_array_new(true, true, sizeof(*own)), shared, G_N_ELEMENTS(shared));

    for (; own->long_name; own++) {
        g_array_append_vals(all, own, 1);
    }
    return (GOptionEntry *)g_array_free(all, false);
}
