/* Registers and their fields, by name. */
#ifndef CSSIM_REGISTER_TEXT_H
#define CSSIM_REGISTER_TEXT_H

#include "cssim/config.h"

#include <glib.h>

struct register_field {
    const char *name;
    int name_length;
    unsigned low;
    uint64_t mask; /* in place */
};

/* Takes the next field from a list as in struct cssim_register_name. False at its end. */
bool register_next_field(const char **fields, struct register_field *field);

/* "TRCACVR3[63:32]", or "reserved[0x1fc]". */
void register_append_name(GString *text, enum cssim_kind kind, unsigned offset);

/* The name, the value, and the fields that are not zero. */
void register_append_value(GString *text, enum cssim_kind kind, unsigned offset, uint64_t value);

#endif
