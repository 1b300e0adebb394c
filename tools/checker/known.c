#include "checker/known.h"

#include "checker/rules.h"

#include <string.h>

/* Not by the caller, whose name depends on the compiler and is lost when a module is unloaded. */
static const struct {
    enum rule rule;
    const char *register_name;
    uint32_t mask;
    uint32_t value;
    const char *place;
} mistakes[] = {
    {RULE_LOCKED, "TRCOSLAR", UINT32_MAX, 0,
     "etm4_init_arch_data clears the OS lock before it opens the software lock"},
    {RULE_RESERVED_VALUE, "ETMACTR*", 0xFFFF00FF, 0x19,
     "etm_config_trace_mode gives a PTM the access size that only an ETMv3 has"},
};

const char *known_in_linux(json_object *finding)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        if (strcmp(stats_string(finding, "rule"), rule_names[mistakes[i].rule]) == 0 &&
            g_pattern_match_simple(mistakes[i].register_name, stats_string(finding, "register")) &&
            (stats_number(finding, "value") & mistakes[i].mask) == mistakes[i].value) {
            return mistakes[i].place;
        }
    }
    return NULL;
}
