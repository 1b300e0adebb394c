#include "checker/known.h"

#include "checker/rules.h"

#include <string.h>

/* Not by the caller, whose name depends on the compiler and is lost when a module is unloaded. */
static const struct {
    enum rule rule;
    const char *register_name;
    uint32_t value;
    const char *place;
} mistakes[] = {
    {RULE_LOCKED, "TRCOSLAR", 0,
     "etm4_init_arch_data clears the OS lock before it opens the software lock"},
};

const char *known_in_linux(json_object *finding)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        if (strcmp(stats_string(finding, "rule"), rule_names[mistakes[i].rule]) == 0 &&
            strcmp(stats_string(finding, "register"), mistakes[i].register_name) == 0 &&
            stats_number(finding, "value") == mistakes[i].value) {
            return mistakes[i].place;
        }
    }
    return NULL;
}
