/* The reverse of g_strescape, for text from a file. */
#ifndef CSSIM_UNESCAPE_H
#define CSSIM_UNESCAPE_H

#include <glib.h>
#include <string.h>

/* GLib prints a warning for a backslash that ends the text, so that is dropped first. */
static inline char *unescape(const char *text)
{
    size_t length = strlen(text);
    size_t backslashes = 0;

    while (backslashes < length && text[length - 1 - backslashes] == '\\') {
        backslashes++;
    }
    g_autofree char *whole = g_strndup(text, length - backslashes % 2);
    return g_strcompress(whole);
}

#endif
