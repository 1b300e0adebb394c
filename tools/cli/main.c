#include "cli/commands.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"record", record_command, "trace an arm64 or armhf Linux program"},
    {"boot", boot_command, "boot Linux, with its own drivers and perf"},
    {"run", run_command, "run a scenario from a text file, or bare-metal firmware"},
    {"replay", replay_command, "send a recording, or a snapshot from hardware, through the models"},
    {"verify", verify_command, "decode a run with OpenCSD, and compare it with what ran"},
    {"sweep", sweep_command,
     "replay runs over a grid of settings, or find the size that is needed"},
    {"report", report_command, "draw a run or a sweep as an HTML page"},
    {"diff", diff_command, "name the first packet in which two runs differ"},
    {"soak", soak_command, "verify random scenarios, and shrink one that fails"},
    {"show", show_command, "list the presets, or draw a platform and its settings"},
};

char **parse_options(int argc, char **argv, const GOptionEntry *options, const struct usage *usage)
{
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_autofree char *name = g_strconcat("cssim ", argv[0], NULL);
    g_autoptr(GError) error = NULL;

    g_set_prgname(name);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, usage->examples);
    g_option_context_set_strict_posix(context, usage->ends_at_operand);
    g_option_context_add_main_entries(context, options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error)) {
        say("%s; see '%s --help'", error->message, name);
        return NULL;
    }
    return argv + (argc > 1 && strcmp(argv[1], "--") == 0 ? 2 : 1);
}

static void print_usage(FILE *stream)
{
    (void)fputs("Usage: cssim COMMAND [OPTION...]\n       cssim --version\n\n"
                "A cycle-accurate simulator of Arm CoreSight trace hardware.\n\n",
                stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        (void)fprintf(stream, "  %-8s%s\n", commands[i].name, commands[i].summary);
    }
    (void)fputs("\n'cssim COMMAND --help' gives a command's options.\n\n"
                "Examples:\n"
                "  cssim record -o run -- ./program input.txt\n"
                "  cssim verify run\n",
                stream);
}

static int run(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return STATUS_ERROR;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_usage(stdout);
    } else if (strcmp(argv[1], "--version") == 0) {
        puts("cssim " CSSIM_VERSION);
    } else {
        say("there is no command '%s'; see 'cssim --help'", argv[1]);
        return STATUS_ERROR;
    }
    return STATUS_OK;
}

int main(int argc, char **argv)
{
    /* For GLib's own messages. */
    (void)setlocale(LC_CTYPE, "");
    /* A file that grows past its limit is then an error like a full disk. */
    (void)signal(SIGXFSZ, SIG_IGN);
    int status = run(argc, argv);

    if ((fflush(stdout) != 0 || ferror(stdout)) && status == STATUS_OK) {
        say("standard output could not be written in full");
        return STATUS_ERROR;
    }
    return status;
}
