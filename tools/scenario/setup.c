/* The statements that a machine is built from. */
#include "scenario/statements.h"

#include "tree/settings.h"

#include <inttypes.h>
#include <string.h>

enum {
    LANGUAGE_VERSION = 1,
    LARGEST_BUFFER = 1 << 30,
};

static void note_once(struct statement **place, struct statement *s)
{
    if (statement_end(s) && *place) {
        statement_fail_at(s, 0, "line %u has said this already", (*place)->line);
    }
    *place = s;
}

static void version(struct scenario *scenario, struct statement *s)
{
    uint64_t number = statement_number(s, "the number", 1, UINT64_MAX);

    (void)scenario;
    if (number > LANGUAGE_VERSION) {
        statement_fail(s, "this cssim knows version %d; use a newer one", LANGUAGE_VERSION);
    }
    statement_end(s);
}

static void platform(struct scenario *scenario, struct statement *s)
{
    statement_next(s, "the name");
    note_once(&scenario->platform, s);
}

static void cpus(struct scenario *scenario, struct statement *s)
{
    statement_number(s, "the number", 1, DESCRIPTION_MOST_CPUS);
    note_once(&scenario->cpu_count, s);
}

static void set(struct scenario *scenario, struct statement *s)
{
    statement_next(s, "the setting");
    statement_flag(s, "=");
    statement_next(s, "the value");
    statement_end(s);
    g_ptr_array_add(scenario->settings, s);
}

static void sink(struct scenario *scenario, struct statement *s)
{
    struct sink_request *sinks = &scenario->sinks;

    sinks->is_none = statement_flag(s, "none");
    if (!sinks->is_none) {
        sinks->is_software_fifo = statement_flag(s, "software-fifo");
        sinks->wrap_size =
            statement_number_option(s, "buffer", CSSIM_FW_PAGE_BYTES, LARGEST_BUFFER, 0);
        if (sinks->wrap_size % CSSIM_FW_PAGE_BYTES) {
            statement_fail(s, "a buffer is whole pages of 4K");
        }
        sinks->name = statement_has_more(s) ? statement_next(s, "the sink")->text : "";
    }
    note_once(&scenario->sink, s);
}

const struct statement_type setup_statements[] = {
    {"version", PHASE_SETUP, "NUMBER", version},
    {"platform", PHASE_SETUP, "PRESET|FILE", platform},
    {"cpus", PHASE_SETUP, "NUMBER", cpus},
    {"set", PHASE_SETUP, "NODE.PROPERTY = VALUE", set},
    {"sink", PHASE_SETUP, "[NAME] [buffer=SIZE] [software-fifo], or: sink none", sink},
    {0},
};

/* A file is looked for beside the scenario. */
static char *platform_name(const struct scenario *scenario, const char *file)
{
    if (scenario->request->platform || !scenario->platform) {
        return g_strdup(scenario->request->platform ? scenario->request->platform : "etm4");
    }
    const struct word *name = statement_word(scenario->platform, 1);
    g_autofree char *folder = g_path_get_dirname(file);
    if (!strpbrk(name->text, "./")) {
        return g_strdup(name->text);
    }
    return g_path_is_absolute(name->spelled) ? g_strdup(name->spelled)
                                             : g_build_filename(folder, name->spelled, NULL);
}

/* Puts the place of a statement, if there is one, before the error. Is false. */
static bool blame(const struct statement *s, GError **error)
{
    g_autofree char *place = s ? statement_message(s, 1, "") : g_strdup("");

    g_prefix_error(error, "%s", place);
    return false;
}

static bool describe(struct scenario *scenario, const char *file, GError **error)
{
    const struct trace_request *request = scenario->request;
    struct statement *count = scenario->cpu_count;
    g_autofree char *name = platform_name(scenario, file);
    g_autofree char *cpu_count =
        request->cpus || !count
            ? g_strdup(request->cpus)
            : g_strdup_printf(
                  "%" PRIu64,
                  statement_parse_number(count, statement_word(count, 1)->text, 0, UINT64_MAX));

    if (!(scenario->description = description_load(name, cpu_count, NULL, error))) {
        return blame(request->platform || request->cpus ? NULL
                     : scenario->platform               ? scenario->platform
                                                        : count,
                     error);
    }
    for (guint i = 0; i < scenario->settings->len; i++) {
        const struct statement *s = scenario->settings->pdata[i];
        g_autofree char *assignment = g_strconcat(statement_word(s, 1)->text, "=",
                                                  statement_word(s, s->words->len - 1)->text, NULL);
        if (!settings_apply(scenario->description, assignment, error)) {
            return blame(s, error);
        }
    }
    return settings_apply_all(scenario->description, request->settings, error);
}

bool setup_finish(struct scenario *scenario, const char *file, GError **error)
{
    if (!describe(scenario, file, error)) {
        return false;
    }
    scenario->bench = bench_new(scenario->description, &scenario->sinks, error);
    return scenario->bench ? bench_start(scenario->bench, scenario->request, error)
                           : blame(scenario->sink ? scenario->sink : scenario->platform, error);
}
