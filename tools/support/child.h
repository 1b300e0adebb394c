/* The one child process that a command runs: QEMU. */
#ifndef CSSIM_CHILD_H
#define CSSIM_CHILD_H

#include <glib.h>

/* A GSpawnChildSetupFunc: the child does not outlive cssim. */
void child_prepare(void *unused);

/* Signals that would end cssim go to this process instead, or nowhere if it is 0. */
void child_forward_signals(GPid pid);

/* The last of those signals, or 0. */
int child_last_signal(void);

/* From waitpid's status to a shell's. */
int child_status(int wait_status);

#endif
