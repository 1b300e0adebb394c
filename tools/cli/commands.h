/* The commands of the cssim program. Each takes its own name as argv[0], and returns a status. */
#ifndef CSSIM_COMMANDS_H
#define CSSIM_COMMANDS_H

#include "support/error.h"

#define DEFAULT_RUN "cssim.out"
#define DEFAULT_PLATFORM "etm4"

int boot_command(int argc, char **argv);
int diff_command(int argc, char **argv);
int record_command(int argc, char **argv);
int replay_command(int argc, char **argv);
int report_command(int argc, char **argv);
int run_command(int argc, char **argv);
int show_command(int argc, char **argv);
int soak_command(int argc, char **argv);
int sweep_command(int argc, char **argv);
int verify_command(int argc, char **argv);

struct usage {
    const char *operands;
    const char *summary;
    const char *examples;
    bool ends_at_operand; /* what follows the first operand belongs to a program */
};

/* Parses the options, and returns the operands. Returns NULL after saying what was wrong. */
char **parse_options(int argc, char **argv, const GOptionEntry *options, const struct usage *usage);

#define PLATFORM_OPTION(place)                                                        \
    {                                                                                 \
        "platform", 'p', 0, G_OPTION_ARG_FILENAME, (place),                           \
            "A preset, a .dts or a .dtb (default: " DEFAULT_PLATFORM ")", "NAME|FILE" \
    }

#define CPUS_OPTION(place)                                        \
    {                                                             \
        "cpus", 0, 0, G_OPTION_ARG_FILENAME, (place),             \
            "Give the platform this many CPUs, from 1 to 64", "N" \
    }

#define SET_OPTION(place)                                                                 \
    {                                                                                     \
        "set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (place),                                \
            "Override a setting; NODE may hold * (see cssim show)", "NODE.PROPERTY=VALUE" \
    }

#endif
