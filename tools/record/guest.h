/* The QEMU process that runs the program, and the reading end of its channel. */
#ifndef CSSIM_GUEST_H
#define CSSIM_GUEST_H

#include "qemu/user/channel.h"
#include "record/program.h"

struct guest_options {
    const char *qemu_folder;
    const struct program *program;
    char *const *arguments; /* from the program's name */
    char *const *variables; /* NAME=VALUE, or NAME for the host's value; may be NULL */
    bool repeatable;
    enum detail detail;
};

struct guest;

/* From here on, signals that would end cssim go to the program instead. */
struct guest *guest_start(const struct guest_options *options, GError **error);

/*
 * Waits for the next message, which lasts with its payload until the next call. After the process
 * has ended, gives what its threads had not yet sent, and then false.
 */
bool guest_next(struct guest *guest, struct channel_message *message, const void **payload);

/* As waitpid gives it, once guest_next has returned false. */
int guest_wait_status(const struct guest *guest);

/* Kills the process if it is still there. */
void guest_free(struct guest *guest);
DEFINE_AUTO(guest)

#endif
