/*
 * The driver checker. It listens to a platform's register accesses, and names the mistakes that
 * hardware would pass over. docs/checker.md gives the rules.
 */
#ifndef CSSIM_CHECKER_H
#define CSSIM_CHECKER_H

#include "formats/stats.h"

struct checker;

/* It takes the platform's tap. It reads `memory`, which is the sinks', and never writes it. */
struct checker *checker_new(const struct description *description, struct cssim_platform *platform,
                            struct cssim_memory memory);
void checker_free(struct checker *checker);
DEFINE_AUTO(checker)

/* Who makes the accesses from now on: an address, a line, or whatever check_report can name. */
void checker_set_caller(struct checker *checker, uint64_t caller);

/* How often a rule has been broken so far. False if there is no rule of that name. */
bool checker_count(const struct checker *checker, const char *rule, uint64_t *count);

/* Stops listening, and returns the results, for check_report. They survive as JSON text. */
json_object *checker_finish(struct checker *checker);

#endif
