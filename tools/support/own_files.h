/* The files that come with the program: its plugin, the set-up scripts and the guest's init. */
#ifndef CSSIM_OWN_FILES_H
#define CSSIM_OWN_FILES_H

/* They lie at the same place from the program in a build folder and in an installed package. */
char *own_file(const char *name);

#endif
