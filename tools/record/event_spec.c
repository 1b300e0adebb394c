#include "record/event_spec.h"

#include "driver/driver.h"
#include "tree/settings.h"

#include <inttypes.h>
#include <string.h>

enum {
    LARGEST_BUFFER = 1 << 30
};

#define TERM(name) #name, offsetof(struct event_spec, name)

static const struct {
    const char *name;
    size_t field;
    uint64_t minimum;
    uint64_t maximum;
} terms[] = {
    {TERM(timestamp), 0, 1},   {TERM(cycacc), 0, 1},           {TERM(cc_threshold), 4, 4095},
    {TERM(contextid), 0, 1},   {TERM(sync_period), 8, 20},     {TERM(stall), 0, 1},
    {TERM(retstack), 0, 1},    {TERM(branch_broadcast), 0, 1}, {TERM(data_addresses), 0, 1},
    {TERM(data_values), 0, 1}, {TERM(q_elements), 0, 1},
};

static bool parse_term(char *term, struct event_spec *spec, GError **error)
{
    char *equals = strchr(term, '=');
    g_autoptr(GString) known = g_string_new("@SINK");
    uint64_t value = 1;

    if (*term == '@') {
        g_strlcpy(spec->sink, term + 1, sizeof(spec->sink));
        return true;
    }
    if (equals) {
        *equals = '\0';
    }
    g_strstrip(term);
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++) {
        g_string_append_printf(known, ", %s", terms[i].name);
        if (strcmp(term, terms[i].name) != 0) {
            continue;
        }
        if ((equals && !settings_parse(CSSIM_UNIT_NUMBER, equals + 1, &value)) ||
            value < terms[i].minimum || value > terms[i].maximum) {
            return fail(error, "give %s a value from %" PRIu64 " to %" PRIu64, term,
                        terms[i].minimum, terms[i].maximum);
        }
        memcpy((char *)spec + terms[i].field, &value, sizeof(value));
        return true;
    }
    return fail(error, "the trace unit has no option '%s'; it has %s", term, known->str);
}

static bool parse_event(const char *text, struct event_spec *spec, GError **error)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^\\s*cs_etm/([^/]*)/:?([ukh]*)\\s*$", text, G_REGEX_RAW, 0);

    if (g_strv_length(parts) < 3) {
        return fail(error, "write it as cs_etm/OPTIONS/u, such as cs_etm/@tmc_etf0,timestamp/u");
    }
    if (*parts[2] && !strchr(parts[2], 'u')) {
        return fail(error, "record runs no kernel, so that would trace nothing; end it with /u");
    }
    g_auto(GStrv) list = g_strsplit(parts[1], ",", -1);
    for (char **term = list; *term; term++) {
        if (*g_strstrip(*term) && !parse_term(*term, spec, error)) {
            return false;
        }
    }
    return true;
}

bool event_spec_parse(const char *text, struct event_spec *spec, GError **error)
{
    /* Linux's defaults. */
    *spec = (struct event_spec){
        .cc_threshold = 256, .contextid = 1, .sync_period = 12, .stall = EVENT_STALL_IF_LOSSLESS};
    if (text && !parse_event(text, spec, error)) {
        g_prefix_error(error, "-e %s: ", text);
        return false;
    }
    return true;
}

bool buffer_size_parse(const char *text, uint64_t *size, GError **error)
{
    /* perf's first number is for its own records. */
    g_autofree char *aux = g_strstrip(g_strdup(strchr(text, ',') ? strchr(text, ',') + 1 : text));
    uint64_t pages;

    if (settings_parse(CSSIM_UNIT_NUMBER, aux, &pages)) {
        *size = MIN(pages, LARGEST_BUFFER) * CSSIM_FW_PAGE_BYTES;
    } else if (!settings_parse(CSSIM_UNIT_BYTES, aux, size)) {
        *size = 0;
    }
    if (*size == 0 || *size > LARGEST_BUFFER) {
        return fail(error, "-m %s: give a number of 4K pages, or a size from 4K to 1G", text);
    }
    *size += -*size % CSSIM_FW_PAGE_BYTES;
    return true;
}
