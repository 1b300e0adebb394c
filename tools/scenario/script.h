/* The text of a scenario: statements, and the reading of their words. */
#ifndef CSSIM_SCENARIO_SCRIPT_H
#define CSSIM_SCENARIO_SCRIPT_H

#include "support/cleanup.h"
#include "support/error.h"

#include <stdint.h>

struct word {
    char *text;    /* in lower case */
    char *spelled; /* as it was written, without quotes */
    unsigned column;
    bool is_used;
};

struct statement {
    const char *file;
    unsigned line;
    unsigned end_column;
    GArray *words;     /* struct word; the first is the keyword */
    const char *usage; /* what may follow the keyword */
    guint last;        /* the word that was read last */
    GError *failure;   /* the first */
    bool is_unmet;     /* it is an expectation, and has not held */
};

struct script {
    char *file;
    GPtrArray *statements;
};

/* `file` is the name for messages. */
/* Reads no more of a file than it takes script_parse to refuse it. */
GBytes *script_read(const char *file, GError **error);

struct script *script_parse(const char *file, const char *text, size_t size, GError **error);
void script_free(struct script *script);
DEFINE_AUTO(script)

static inline struct word *statement_word(const struct statement *s, guint index)
{
    return &g_array_index(s->words, struct word, index);
}

/* Whether a word is this keyword, in which - stands for _ too. */
bool word_is(const struct word *word, const char *keyword);

/* Makes all the words after the keyword unread. */
void statement_rewind(struct statement *s);

/* "FILE:LINE:COLUMN: TEXT", for a word or, past the last, for the end of the line. */
char *statement_message(const struct statement *s, guint word, const char *text);

/* Each notes a failure, unless there is one already, and is false. The first blames `last`. */
bool statement_fail(struct statement *s, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool statement_fail_at(struct statement *s, guint word, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Takes over an error that a call has set, and is whether that call succeeded. */
bool statement_check(struct statement *s, guint word, bool succeeded, GError **error);

/*
 * Reading. Take the options and flags first, since they may stand anywhere, then the other words in
 * order, and then end. After a failure the results are harmless values, so one check at the end is
 * enough.
 */
bool statement_flag(struct statement *s, const char *name);
/* The value of NAME=VALUE, or NULL. An option that is given twice has two values. */
const struct word *statement_option(struct statement *s, const char *name);
uint64_t statement_number_option(struct statement *s, const char *name, uint64_t least,
                                 uint64_t most, uint64_t otherwise);
/* NAME, NAME=on or NAME=off. */
bool statement_switch(struct statement *s, const char *name, bool otherwise);

bool statement_has_more(const struct statement *s);
/* `what` names it for the message that it is missing. */
const struct word *statement_next(struct statement *s, const char *what);
uint64_t statement_number(struct statement *s, const char *what, uint64_t least, uint64_t most);
/* The index of the next word in a list that ends with NULL. */
unsigned statement_choice(struct statement *s, const char *what, const char *const *choices);

/* Reads text that is part of the last word: decimal, 0x or 0b, with _ and a K or an M allowed. */
uint64_t statement_parse_number(struct statement *s, const char *text, uint64_t least,
                                uint64_t most);

/* False after a failure, or if a word is left. */
bool statement_end(struct statement *s);

#endif
