/* Files that are mapped for reading, and may be far larger than the memory that they should take.
 */
#ifndef CSSIM_MAPPED_H
#define CSSIM_MAPPED_H

#include <glib.h>

GBytes *mapped_bytes(GMappedFile *file);

/*
 * Says that about this much of such files has been read. Now and then that gives back all their
 * pages, which return when they are read again.
 */
void mapped_note_progress(size_t bytes);

#endif
