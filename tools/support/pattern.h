/* Patterns with * and ?, as users write them for the names of nodes and functions. */
#ifndef CSSIM_PATTERN_H
#define CSSIM_PATTERN_H

#include <glib.h>
#include <stdbool.h>

/* GLib can abort on text that is not UTF-8, so that matches only itself. */
static inline bool pattern_matches(const char *pattern, const char *name)
{
    return g_utf8_validate(pattern, -1, NULL) && g_utf8_validate(name, -1, NULL)
               ? g_pattern_match_simple(pattern, name)
               : g_str_equal(pattern, name);
}

#endif
