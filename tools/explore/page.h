/* The report's page: the files of page/, Chart.js and the data, in one file. */
#ifndef CSSIM_EXPLORE_PAGE_H
#define CSSIM_EXPLORE_PAGE_H

#include "explore/json.h"

/* Chart.js and its licence, ready for the page. */
char *page_load_library(GError **error);

/* Fails if something other than an earlier report is at `path`. */
bool page_may_replace(const char *path, GError **error);
bool page_write(const char *path, const char *library, json_object *data, GError **error);

#endif
