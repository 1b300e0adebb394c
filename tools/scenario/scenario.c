#include "scenario/scenario.h"

#include "scenario/statements.h"

enum {
    MOST_STATEMENTS_RUN = 10000000,
    DEEPEST_REPEAT = 32,
};

struct step {
    struct statement *statement;
    const struct statement_type *type; /* NULL for `repeat` and `end` */
    bool is_end;
    guint partner;  /* of an `end`: its `repeat` */
    uint64_t count; /* of a `repeat` */
    uint64_t left;
};

/* The `repeat`s that are open, while the steps are being planned. */
struct nesting {
    guint open[DEEPEST_REPEAT];
    uint64_t times[DEEPEST_REPEAT + 1];
    guint depth;
    uint64_t total;
    bool has_begun; /* with a statement that is not set-up */
};

static const struct statement_type *find_type(struct statement *s)
{
    static const struct statement_type *const tables[] = {setup_statements, source_statements,
                                                          control_statements, execution_statements,
                                                          check_statements};

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const struct statement_type *type = tables[i]; type->keyword; type++) {
            if (word_is(statement_word(s, 0), type->keyword)) {
                return type;
            }
        }
    }
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const struct statement_type *type = tables[i]; type->keyword; type++) {
            g_string_append_printf(known, "%s, ", type->keyword);
        }
    }
    statement_fail(s, "there is no statement '%s'; there are %srepeat, end",
                   statement_word(s, 0)->spelled, known->str);
    return NULL;
}

static void plan_repeat(struct step *step, guint index, struct nesting *n)
{
    struct statement *s = step->statement;

    s->usage = "COUNT";
    step->count = statement_number(s, "the count", 1, MOST_STATEMENTS_RUN);
    if (n->depth == DEEPEST_REPEAT) {
        statement_fail_at(s, 0, "repeats may be only %d deep", DEEPEST_REPEAT);
    } else if (statement_end(s)) {
        n->times[n->depth + 1] = MIN(n->times[n->depth] * step->count, MOST_STATEMENTS_RUN);
        n->open[n->depth++] = index;
    }
}

static void plan_step(struct step *step, guint index, struct nesting *n)
{
    struct statement *s = step->statement;

    g_clear_error(&s->failure);
    s->is_unmet = false;
    statement_rewind(s);
    n->total += n->times[n->depth];
    if (n->total > MOST_STATEMENTS_RUN) {
        statement_fail(s, "this makes over %d statements to run; use 'random' for a long trace",
                       MOST_STATEMENTS_RUN);
    } else if (word_is(statement_word(s, 0), "repeat")) {
        plan_repeat(step, index, n);
    } else if (word_is(statement_word(s, 0), "end")) {
        s->usage = "";
        step->is_end = true;
        if (statement_end(s) && (n->depth > 0 || statement_fail(s, "this 'end' has no 'repeat'"))) {
            step->partner = n->open[--n->depth];
        }
    } else if ((step->type = find_type(s))) {
        s->usage = step->type->usage;
    }
    bool is_setup = step->type && step->type->phase == PHASE_SETUP;
    if (is_setup && n->has_begun) {
        statement_fail(s, "'%s' is set-up, which comes before all other statements",
                       step->type->keyword);
    }
    n->has_begun |= !is_setup;
}

static bool has_succeeded(const struct statement *s, GError **error)
{
    return !s->failure || fail(error, "%s", s->failure->message);
}

static bool plan(const struct script *script, struct step *steps, GError **error)
{
    struct nesting nesting = {.times = {1}};

    for (guint i = 0; i < script->statements->len; i++) {
        steps[i].statement = script->statements->pdata[i];
        plan_step(&steps[i], i, &nesting);
        if (!has_succeeded(steps[i].statement, error)) {
            return false;
        }
    }
    if (nesting.depth > 0) {
        struct statement *s = script->statements->pdata[nesting.open[nesting.depth - 1]];
        statement_fail_at(s, 0, "this 'repeat' has no 'end'");
        return has_succeeded(s, error);
    }
    return script->statements->len > 0 || fail(error, "%s:1:1: it has no statement", script->file);
}

static bool run_step(struct scenario *scenario, const struct step *step, GError **error)
{
    struct statement *s = step->statement;
    bool is_control = step->type->phase == PHASE_CONTROL;
    GError *failure = NULL;

    statement_rewind(s);
    if (scenario->bench) {
        checker_set_caller(scenario->bench->machine->checker, s->line);
    }
    if (step->type->run_on_cpu) {
        struct cpu *cpu = cpus_present(scenario->cpus, s);
        if (cpu) {
            step->type->run_on_cpu(cpu, s);
        }
    } else if (!is_control ||
               statement_check(s, 0, bench_catch_up(scenario->bench, &failure), &failure)) {
        step->type->run(scenario, s);
    }
    if (is_control) {
        cpus_note_stops(scenario->cpus);
    }
    return has_succeeded(s, error);
}

static bool run_steps(struct scenario *scenario, struct step *steps, guint count, const char *file,
                      GError **error)
{
    guint i = 0;

    for (; i < count && steps[i].type && steps[i].type->phase == PHASE_SETUP; i++) {
        if (!run_step(scenario, &steps[i], error)) {
            return false;
        }
    }
    if (!setup_finish(scenario, file, error)) {
        return false;
    }
    scenario->cpus = cpus_new(scenario->bench);
    for (; i < count; i++) {
        if (steps[i].is_end) {
            i = --steps[steps[i].partner].left > 0 ? steps[i].partner : i;
        } else if (!steps[i].type) {
            steps[i].left = steps[i].count;
        } else if (!run_step(scenario, &steps[i], error)) {
            return false;
        }
    }
    return true;
}

/* Line 0 stands for the set-up and the stopping that no statement asks for. */
static void name_line(const void *file, uint64_t line, GString *text)
{
    g_string_append_printf(text, line ? "%s:%u" : "%s", (const char *)file, (unsigned)line);
}

static bool report_findings(const struct scenario *scenario, const char *file,
                            const struct run_directory *run, GError **error)
{
    g_autoptr(json_object) results = checker_finish(scenario->bench->machine->checker);
    g_autoptr(GPtrArray) allowed = g_ptr_array_copy(scenario->expected_rules, NULL, NULL);
    struct check_request request = *scenario->request->checks;
    bool has_failed;

    for (char **rule = request.allowed; rule && *rule; rule++) {
        g_ptr_array_add(allowed, *rule);
    }
    g_ptr_array_add(allowed, NULL);
    request.allowed = (char **)allowed->pdata;
    bool written = check_report(results, &request, (struct caller_namer){file, name_line}, run,
                                &has_failed, error);
    if (has_failed) {
        g_ptr_array_add(scenario->unmet, g_strdup(CHECK_FAILURE));
    }
    return written;
}

/* A driver's mistake may be why a scenario could not go on. */
static void explain_failure(const struct scenario *scenario, const char *file)
{
    if (scenario->request->checks) {
        report_findings(scenario, file, NULL, NULL);
    }
}

static json_object *finish(struct scenario *scenario, struct statement *last, GError **error)
{
    g_autofree char *name = g_path_get_basename(last->file);
    g_autoptr(json_object) stats = NULL;
    GError *failure = NULL;

    checker_set_caller(scenario->bench->machine->checker, 0);
    statement_check(last, last->words->len,
                    bench_catch_up(scenario->bench, &failure) &&
                        (stats = bench_finish(scenario->bench, name, &failure)),
                    &failure);
    if (!has_succeeded(last, error)) {
        explain_failure(scenario, last->file);
        return NULL;
    }
    return packet_checks_run(scenario, error) &&
                   (!scenario->request->checks ||
                    report_findings(scenario, last->file, scenario->bench->run, error)) &&
                   run_directory_commit(scenario->bench->run, error)
               ? g_steal_pointer(&stats)
               : NULL;
}

static void scenario_free(struct scenario *scenario)
{
    g_clear_pointer(&scenario->cpus, cpus_free);
    g_clear_pointer(&scenario->bench, bench_free);
    g_clear_pointer(&scenario->description, description_free);
    g_ptr_array_unref(scenario->packet_checks);
    g_ptr_array_unref(scenario->expected_rules);
    g_ptr_array_unref(scenario->settings);
    g_free(scenario);
}
DEFINE_AUTO(scenario)

json_object *scenario_run(const struct script *script, const struct trace_request *request,
                          GPtrArray *unmet, GError **error)
{
    const guint count = script->statements->len;
    g_autofree struct step *steps = g_new0(struct step, count);
    AUTO(scenario) scenario = g_new(struct scenario, 1);

    *scenario = (struct scenario){
        request,
        unmet,
        .settings = g_ptr_array_new(),
        .sinks.name = "",
        .packet_checks = g_ptr_array_new_with_free_func(g_free),
        .expected_rules = g_ptr_array_new(),
    };
    if (plan(script, steps, error) && run_steps(scenario, steps, count, script->file, error)) {
        return finish(scenario, script->statements->pdata[count - 1], error);
    }
    if (scenario->cpus) {
        explain_failure(scenario, script->file);
    }
    return NULL;
}
