#include "boot/booter.h"
#include "cli/commands.h"
#include "formats/summary.h"
#include "scenario/scenario.h"
#include "support/magic.h"

#include <elf.h>

static const struct usage usage = {
    "FILE",
    "Runs a scenario: a text that says what the hardware is and what its CPUs run. The options\n"
    "override its set-up. Exits with 0; or 1 if an expectation does not hold, or for a mistake\n"
    "under --strict; or 2 for an error.\n"
    "\n"
    "Or runs an ELF file of bare-metal arm64 or armhf firmware under QEMU, by default on etm4 or\n"
    "ptm; the options from --el on are only for that. Exits with the firmware's status, or with\n"
    "122 for a mistake under --strict, 123 for a crash, 124 for a hang or a timeout, and 125 for\n"
    "a failure of cssim's own.",
    "Examples:\n"
    "  cssim soak -p etm4 --print >example.scn\n"
    "  cssim run example.scn -o run\n"
    "  cssim run example.scn --set 'etm*.fifo-size=32' --vcd bus.vcd\n"
    "  cssim run firmware.elf -o run --strict\n",
    false,
};

static enum exit_status run_scenario(const char *path, GBytes *text,
                                     const struct trace_request *request, GError **error)
{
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

static int run_firmware(char **operands, const struct trace_request *common,
                        struct boot_request *request)
{
    g_autoptr(GError) error = NULL;
    int status;

    request->firmware = *operands;
    request->arguments = operands;
    request->output = common->output;
    request->platform = common->platform;
    request->cpus = common->cpus;
    request->settings = common->settings;
    request->step = common->step;
    request->attachments = common->attachments;
    if (!boot(request, &status, &error)) {
        say("%s", error->message);
        return STATUS_OWN_FAILURE;
    }
    return status;
}

static bool has_guest_options(const struct boot_request *guest)
{
    const struct boot_request defaults = {BOOT_DEFAULTS};

    return guest->level != defaults.level || guest->seed != defaults.seed || guest->timeout != 0 ||
           guest->gdb_port || guest->register_log || guest->is_interactive;
}

int run_command(int argc, char **argv)
{
    /* Static, since the strings in it last as long as the program. */
    static struct boot_request guest = {BOOT_DEFAULTS};
    static struct trace_request request = {.output = DEFAULT_RUN, .checks = &guest.checks};
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.output,
         "The run directory (default: " DEFAULT_RUN ")", "DIR"},
        PLATFORM_OPTION(&request.platform),
        CPUS_OPTION(&request.cpus),
        SET_OPTION(&request.settings),
        {"step", 0, 0, G_OPTION_ARG_NONE, &request.step,
         "Simulate every cycle, with no shortcuts; the result is the same", NULL},
        CHECK_OPTIONS(&guest.checks),
        INJECT_OPTION(&request.attachments),
        VCD_OPTIONS(&request.attachments),
        {"component", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.attachments.components,
         "Put your own RTL or model in place of a link or a sink", "NODE=FILE"},
        GUEST_OPTIONS(&guest),
        {"interactive", 0, 0, G_OPTION_ARG_NONE, &guest.is_interactive,
         "Feed standard input to the UART; the run no longer repeats", NULL},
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
        attachment_request_check(&request.attachments, request.output, &error) &&
                check_request_validate(&guest.checks, request.output, &error)
            ? script_read(*operands, &error)
            : NULL;
    if (contents && has_magic(contents, 0, ELFMAG)) {
        return run_firmware(operands, &request, &guest);
    }
    if (contents && has_guest_options(&guest)) {
        say("%s is no ELF file, and the options from --el on are for firmware; see 'cssim run "
            "--help'",
            *operands);
        return STATUS_ERROR;
    }
    enum exit_status status =
        contents ? run_scenario(*operands, contents, &request, &error) : STATUS_ERROR;
    if (error) {
        say("%s", error->message);
    }
    return (int)status;
}
