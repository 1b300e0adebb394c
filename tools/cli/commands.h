/* The commands of the cssim program. Each takes its own name as argv[0], and returns a status. */
#ifndef CSSIM_COMMANDS_H
#define CSSIM_COMMANDS_H

#include "support/error.h"

enum exit_status {
    STATUS_OK = 0,
    STATUS_MISMATCH = 1,
    STATUS_ERROR = 2,
    /* For commands that otherwise pass on the status of what they ran. */
    STATUS_OWN_FAILURE = 125,
};

#define DEFAULT_RUN "cssim.out"
#define DEFAULT_PLATFORM "etm4"

int record_command(int argc, char **argv);
int show_command(int argc, char **argv);
int verify_command(int argc, char **argv);

struct usage {
    const char *operands;
    const char *summary;
    const char *examples;
    bool ends_at_operand; /* what follows the first operand belongs to a program */
};

/* Parses the options, and returns the operands. Returns NULL after saying what was wrong. */
char **parse_options(int argc, char **argv, const GOptionEntry *options, const struct usage *usage);

#define SET_OPTION(place)                                                                 \
    {                                                                                     \
        "set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (place),                                \
            "Override a setting; NODE may hold * (see cssim show)", "NODE.PROPERTY=VALUE" \
    }

#endif
