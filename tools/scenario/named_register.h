/* A register, or a field of one, as a scenario names it: NODE.REGISTER or NODE.REGISTER.FIELD. */
#ifndef CSSIM_SCENARIO_NAMED_REGISTER_H
#define CSSIM_SCENARIO_NAMED_REGISTER_H

#include "scenario/statements.h"

struct named_register {
    size_t node;
    unsigned offset;
    bool is_wide;
    bool is_field;
    unsigned shift;
    uint64_t largest;  /* value */
    unsigned encoding; /* as a system register, or 0 if it is in the memory map */
};

/* From the next word. */
struct named_register named_register_find(const struct scenario *scenario, struct statement *s);

/* False for an access that fails, as to a unit that has no power. */
bool named_register_read(const struct machine *machine, const struct named_register *named,
                         uint64_t *value);
/* For a field, this reads the register first. */
bool named_register_write(const struct machine *machine, const struct named_register *named,
                          uint64_t value);

#endif
