/* Runs a trial, and finds when, where and in what form its trace was made. */
#ifndef CSSIM_EXPLORE_PROFILE_H
#define CSSIM_EXPLORE_PROFILE_H

#include "explore/json.h"
#include "explore/trial.h"

/* Adds `timeline`, `functions` and `packets` to a page's data. */
bool profile_trial(struct trial *trial, json_object *page, GError **error);

#endif
