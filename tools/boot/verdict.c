#include "boot/verdict.h"

#include "qemu/system/plugin.h"
#include "support/child.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#define KERNEL_LINE(text) "^\\[[ \\d.]+\\](?:\\[ *\\w+\\])? +((?:" text ").*?)\\r?$"

enum {
    TAINTED_BY_WARNING = 1 << 9,
    TAIL_LINES = 20,
    COMPLAINT_LINES = 60,
};

static const char hang_pattern[] = KERNEL_LINE(
    "watchdog: BUG: soft lockup|INFO: task .* blocked for more than|rcu: INFO: .*detected stall");
static const char crash_pattern[] =
    KERNEL_LINE("Kernel panic|Unable to handle kernel|Internal error:|kernel BUG at");
static const char warning_pattern[] = KERNEL_LINE("WARNING:|BUG:|UBSAN:");

/* The first such line without its time, or NULL. Lowers `place` to where it is. */
static char *find_line(const char *console, const char *pattern, int *place)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start;

    if (!g_regex_match(regex, console, 0, &match)) {
        return NULL;
    }
    g_match_info_fetch_pos(match, 0, &start, NULL);
    *place = MIN(*place, start);
    return g_match_info_fetch(match, 1);
}

static struct verdict judge_kernel(const struct report *report, const char *console)
{
    int place = G_MAXINT;
    g_autofree char *hang = find_line(console, hang_pattern, &place);
    g_autofree char *crash = find_line(console, crash_pattern, &place);
    g_autofree char *warning = find_line(console, warning_pattern, &place);
    const char *start = place == G_MAXINT ? NULL : console + place;

    if (hang) {
        return (struct verdict){STATUS_TIMEOUT, g_strconcat("the kernel hung: ", hang, NULL), true,
                                start};
    }
    if (crash) {
        return (struct verdict){STATUS_KERNEL_WARNING,
                                g_strconcat("the kernel crashed: ", crash, NULL), true, start};
    }
    if (warning || (report->taints & TAINTED_BY_WARNING)) {
        return (struct verdict){
            STATUS_KERNEL_WARNING,
            g_strconcat("the kernel warned: ", warning ? warning : "see dmesg", NULL), true, start};
    }
    return (struct verdict){0};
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
        return (struct verdict){STATUS_TIMEOUT,
                                g_strdup_printf("timed out after %g s", options->request->timeout),
                                true};
    }
    if (qemu_status != 0 && qemu_status != PLUGIN_STATUS_HUNG) {
        g_autofree char *reason = g_strdup(messages);
        return (struct verdict){STATUS_OWN_FAILURE,
                                *g_strstrip(reason)
                                    ? g_steal_pointer(&reason)
                                    : g_strdup_printf("QEMU ended with status %d", qemu_status)};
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
