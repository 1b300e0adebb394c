/* A snapshot's .ini file. Debuggers repeat keys and vary their case, which GKeyFile cannot keep. */
#ifndef CSSIM_SNAPSHOT_INI_H
#define CSSIM_SNAPSHOT_INI_H

#include "support/cleanup.h"

struct ini_entry {
    const char *section;
    const char *key; /* without the "(0x078)" that may follow a register's name */
    const char *value;
};

struct ini {
    char *text;
    GArray *entries;    /* struct ini_entry, in order */
    GHashTable *values; /* of the first entry with each section and key */
};

/* NULL if it has more than `most` entries. */
struct ini *ini_parse(GBytes *text, size_t most);
void ini_free(struct ini *ini);
DEFINE_AUTO(ini)

/* The first entry after `previous` that matches, in any case. NULL stands for any, or the start. */
const struct ini_entry *ini_find(const struct ini *ini, const struct ini_entry *previous,
                                 const char *section, const char *key, const char *value);

/* NULL if there is none. */
const char *ini_get(const struct ini *ini, const char *section, const char *key);

#endif
