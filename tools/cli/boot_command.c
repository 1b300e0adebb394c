#include "boot/booter.h"
#include "cli/commands.h"

static const struct usage usage = {
    "[-- COMMAND [ARG...]]",
    "Boots Debian's Linux on a platform: armhf for a PTM or an ETMv3, and otherwise arm64. It\n"
    "gives a root shell, or runs COMMAND and exits with its output and status. It exits with 122\n"
    "for a driver's mistake under --strict, 123 if the kernel warns or crashes, 124 for a hang or\n"
    "a timeout, and 125 for a failure of cssim's own.",
    "Examples:\n"
    "  cssim boot\n"
    "  cssim boot -p ete -- sh -c 'perf record -e cs_etm//u -- ls && perf report --stdio'\n"
    "  cssim boot --kernel Image --modules drivers/hwtracing -- perf test coresight\n",
    true,
};

int boot_command(int argc, char **argv)
{
    /* Static, since the strings in it last as long as the program. */
    static struct boot_request request = {
        .platform = DEFAULT_PLATFORM, .checks.is_linux = true, BOOT_DEFAULTS};
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.output,
         "Keep the flow, the counters and the console log", "DIR"},
        PLATFORM_OPTION(&request.platform),
        CPUS_OPTION(&request.cpus),
        SET_OPTION(&request.settings),
        {"suite", 0, 0, G_OPTION_ARG_FILENAME, &request.suite,
         "The Debian release of the guest (default: trixie)", "NAME"},
        {"packages", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.packages,
         "Add Debian packages to the guest", "NAME,..."},
        {"kernel", 0, 0, G_OPTION_ARG_FILENAME, &request.kernel, "Boot this kernel", "IMAGE"},
        {"modules", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.modules,
         "Use this module, or those under this folder", "PATH"},
        {"perf", 0, 0, G_OPTION_ARG_FILENAME, &request.perf,
         "Use this perf, or the one built in this folder", "PATH"},
        {"append", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.appended,
         "Add to the kernel's command line", "TEXT"},
        {"copy", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.copies,
         "Copy a file or folder into the guest (default: into /root)", "PATH[:PLACE]"},
        {"share", 0, 0, G_OPTION_ARG_FILENAME, &request.share,
         "Mount a folder at /mnt, read-write; the boot no longer repeats", "DIR"},
        {"bare", 0, 0, G_OPTION_ARG_NONE, &request.bare, "Load no drivers", NULL},
        GUEST_OPTIONS(&request),
        CHECK_OPTIONS(&request.checks),
        {"no-vhe", 0, 0, G_OPTION_ARG_NONE, &request.no_vhe, "At EL2, keep only KVM there", NULL},
        {"midr", 0, 0, G_OPTION_ARG_INT64, &request.midr,
         "Give the CPUs this ID, so that Linux works around that core's errata", "NUMBER"},
        INJECT_OPTION(&request.attachments),
        VCD_OPTIONS(&request.attachments),
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    int status;

    if (!(request.arguments = parse_options(argc, argv, options, &usage))) {
        return STATUS_OWN_FAILURE;
    }
    if (!boot(&request, &status, &error)) {
        say("%s", error->message);
        return STATUS_OWN_FAILURE;
    }
    return status;
}
