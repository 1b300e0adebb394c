/* What there is to tell a user about a tree, by the paths of its nodes. */
#ifndef CSSIM_TREE_FINDINGS_H
#define CSSIM_TREE_FINDINGS_H

#include "tree/description.h"

/* Adds to a message the paths of the nodes that it names. */
char *findings_with_paths(const struct description *description, const char *message);

/* Mistakes that cssim can run with, though Linux could not: an array of text. */
GPtrArray *findings_mistakes(const struct description *description);

/* Where the platform departs from its tree: an array of text. */
GPtrArray *findings_departures(const struct description *description);

/* Why a trace unit's way breaks off: the first one's, or a disabled one's if there is no other. */
char *findings_missing_link(const struct description *description);

#endif
