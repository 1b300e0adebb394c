/* The bytes by which a file's format is known. */
#ifndef CSSIM_MAGIC_H
#define CSSIM_MAGIC_H

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static inline bool has_magic(GBytes *file, size_t offset, const char *magic)
{
    const void *bytes = g_bytes_get_region(file, 1, offset, strlen(magic));
    return bytes && memcmp(bytes, magic, strlen(magic)) == 0;
}

#endif
