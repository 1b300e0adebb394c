/*
 * A result is written under a hidden name beside its place, and moved there once it is whole. An
 * interrupt removes the draft. After a kill, the next draft for the same place does.
 */
#ifndef CSSIM_DRAFT_H
#define CSSIM_DRAFT_H

#include <stdbool.h>

struct draft {
    char *path;
    int descriptor; /* holds the lock that tells a live draft from a dead one */
};

/* Makes an empty folder or file. NULL, with errno set, if it cannot. Only for the main thread. */
struct draft *draft_new(const char *place, bool is_folder);

/* Removes those that processes have left which have ended. */
void draft_remove_dead(const char *place);

/* Removes whatever still has the draft's name. */
void draft_free(struct draft *draft);

#endif
