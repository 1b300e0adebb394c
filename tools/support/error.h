/* Errors are GErrors whose message is complete: the cause, then the fix where there is one. */
#ifndef CSSIM_ERROR_H
#define CSSIM_ERROR_H

#include <glib.h>
#include <stdbool.h>

enum exit_status {
    STATUS_OK = 0,
    STATUS_MISMATCH = 1,
    STATUS_ERROR = 2,
    /* For commands that otherwise pass on the status of what they ran. */
    STATUS_FINDINGS = 122,
    STATUS_KERNEL_WARNING = 123,
    STATUS_TIMEOUT = 124,
    STATUS_OWN_FAILURE = 125,
};

#define CSSIM_ERROR g_quark_from_static_string("cssim")

/* Sets `error` and is false. A macro, so that static analysis sees the result. */
#define fail(error, ...) (g_set_error((error), CSSIM_ERROR, 0, __VA_ARGS__), false)

/* Prints a line to standard error, after the program's name. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
