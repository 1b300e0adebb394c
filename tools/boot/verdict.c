#include "boot/verdict.h"

#include "qemu/system/plugin.h"
#include "support/child.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

enum {
    TAINTED_BY_WARNING = 1 << 9,
    TAIL_LINES = 20,
    COMPLAINT_LINES = 60,
};

/* A line's time, perhaps its caller, and then a complaint of one of three kinds. */
static const char complaint_pattern[] =
    "^\\[[ \\d.]+\\](?:\\[ *\\w+\\])? +(?<text>(?:"
    "(?<hung>watchdog: BUG: soft lockup|INFO: task .* blocked for more than|rcu: INFO: .*stall)|"
    "(?<crashed>Kernel panic|Unable to handle kernel|Internal error:|kernel BUG at)|"
    "(?<warned>WARNING:|BUG:|UBSAN:))[^\\r\\n]*)";

/* The first complaint decides, since the others tend to follow from it. */
static struct verdict judge_kernel(const struct report *report, const char *console)
{
    static const char *const kinds[] = {"hung", "crashed", "warned"};
    g_autoptr(GRegex) regex =
        g_regex_new(complaint_pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool has_complained = g_regex_match(regex, console, 0, &match);

    for (size_t i = 0; has_complained && i < G_N_ELEMENTS(kinds); i++) {
        int start = -1;
        if (g_match_info_fetch_named_pos(match, kinds[i], &start, NULL) && start >= 0) {
            g_autofree char *text = g_match_info_fetch_named(match, "text");
            g_match_info_fetch_pos(match, 0, &start, NULL);
            return (struct verdict){i == 0 ? STATUS_TIMEOUT : STATUS_KERNEL_WARNING,
                                    g_strdup_printf("the kernel %s: %s", kinds[i], text), true,
                                    console + start};
        }
    }
    return report->taints & TAINTED_BY_WARNING
               ? (struct verdict){STATUS_KERNEL_WARNING,
                                  g_strdup("the kernel warned, but not on the console"), true}
               : (struct verdict){0};
}

static struct verdict end_at(const struct report *report, int status, const char *before,
                             const char *after)
{
    GString *text = g_string_new(before);

    report_name_address(report, report->ending.value, text);
    return (struct verdict){status, g_string_free(g_string_append(text, after), false)};
}

static struct verdict judge_firmware(const struct report *report, bool has_hung,
                                     bool is_interactive)
{
    switch (report->ending.cause) {
    case PLUGIN_EXITED:
        return (struct verdict){(int)report->ending.value};
    case PLUGIN_SPINNING:
        return end_at(report, STATUS_TIMEOUT, "the firmware never exited: it spins at ",
                      " with interrupts masked");
    case PLUGIN_NO_VECTORS:
        return end_at(report, STATUS_KERNEL_WARNING, "the firmware took an exception at ",
                      ", and has set no vector table");
    case PLUGIN_RESET:
        return end_at(report, STATUS_KERNEL_WARNING, "the firmware asked for a reset, before ", "");
    default:
        return has_hung ? end_at(report, STATUS_TIMEOUT, "the firmware hung, with CPU 0 at ", "")
               : is_interactive
                   ? (struct verdict){STATUS_OK}
                   : end_at(report, STATUS_OWN_FAILURE,
                            "the firmware was stopped before it exited, with CPU 0 at ", "");
    }
}

struct verdict verdict_make(const struct emulator_options *options, const struct emulator_end *end,
                            const struct report *report, const char *console, const char *messages)
{
    int qemu_status = child_status(end->wait_status);

    if (child_last_signal()) {
        return (struct verdict){child_status(child_last_signal()), g_strdup("interrupted")};
    }
    if (qemu_status == child_status(SIGPIPE)) {
        return (struct verdict){qemu_status, g_strdup("the reader of the guest's output has gone")};
    }
    if (end->has_timed_out) {
        g_autofree char *text = g_strdup_printf("timed out after %g s", options->request->timeout);
        g_autofree char *longer = g_strconcat(text, ", with CPU 0 at ", NULL);
        return report->ending.cause == PLUGIN_STOPPED && report->ending.value
                   ? end_at(report, STATUS_TIMEOUT, longer, "")
                   : (struct verdict){STATUS_TIMEOUT, g_strdup(text), !options->request->firmware};
    }
    if (qemu_status != 0 && qemu_status != PLUGIN_STATUS_HUNG) {
        g_autofree char *reason = g_strdup(messages);
        return (struct verdict){STATUS_OWN_FAILURE,
                                *g_strstrip(reason)
                                    ? g_steal_pointer(&reason)
                                    : g_strdup_printf("QEMU ended with status %d", qemu_status)};
    }
    if (options->request->firmware) {
        return judge_firmware(report, qemu_status == PLUGIN_STATUS_HUNG, options->is_interactive);
    }
    struct verdict kernel = judge_kernel(report, console);
    if (kernel.message) {
        return kernel;
    }
    if (qemu_status == PLUGIN_STATUS_HUNG) {
        return (struct verdict){
            STATUS_TIMEOUT, g_strdup("the guest hung: its CPUs no longer take interrupts"), true};
    }
    if (report->error) {
        return (struct verdict){STATUS_OWN_FAILURE, g_strchomp(g_strdup(report->error)), true};
    }
    if (!report->release || (report->status < 0 && !options->is_interactive)) {
        return (struct verdict){STATUS_OWN_FAILURE,
                                g_strdup("the guest stopped before the command had ended"), true};
    }
    return (struct verdict){MAX(report->status, 0)};
}

void verdict_print(const struct verdict *verdict, const char *console)
{
    if (verdict->shows_console) {
        g_autofree char *text = g_strdup(verdict->complaint ? verdict->complaint : console);
        g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
        guint count = g_strv_length(lines);

        say(count ? "from the console:" : "the console is empty");
        for (guint i = 0; i < count; i++) {
            if (i + TAIL_LINES >= count || (verdict->complaint && i < COMPLAINT_LINES)) {
                (void)fprintf(stderr, "  %s\n", g_strchomp(lines[i]));
            } else if (verdict->complaint && i == COMPLAINT_LINES) {
                (void)fputs("  ...\n", stderr);
            }
        }
    }
    if (verdict->message) {
        say("%s", verdict->message);
    }
}
