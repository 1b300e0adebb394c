/* Decides how a boot went. */
#ifndef CSSIM_VERDICT_H
#define CSSIM_VERDICT_H

#include "boot/emulator.h"
#include "boot/report.h"

struct verdict {
    int status;
    char *message; /* NULL if the status is the command's own */
    bool shows_console;
    const char *complaint; /* where in the console the kernel first complained, or NULL */
};

struct verdict verdict_make(const struct emulator_options *options, const struct emulator_end *end,
                            const struct report *report, const char *console, const char *messages);

/* Prints the kernel's complaint, the console's tail and the message. */
void verdict_print(const struct verdict *verdict, const char *console);

#endif
