/* The statements that reach the hardware directly. */
#include "cssim/power.h"
#include "machine/stimulus.h"
#include "scenario/named_register.h"

int statement_node(const struct scenario *scenario, struct statement *s, const char *name)
{
    int node = description_find(scenario->description, name);

    if (node < 0) {
        g_autofree char *names = description_names(scenario->description, NULL);
        statement_fail(s, "there is no node '%s'; the nodes are %s", name, names);
    }
    return s->failure ? -1 : node;
}

static int next_node(const struct scenario *scenario, struct statement *s)
{
    return statement_node(scenario, s, statement_next(s, "the node")->text);
}

static void claim(struct scenario *scenario, struct statement *s)
{
    int node = next_node(scenario, s);
    GError *failure = NULL;

    if (statement_end(s) &&
        (cssim_kind_describe(description_node(scenario->description, (size_t)node)->kind)
             ->has_registers ||
         statement_fail(s, "it has no registers in the memory map, and so no lock"))) {
        statement_check(s, 1, bench_claim(scenario->bench, (size_t)node, &failure), &failure);
    }
}

static void write_register(struct scenario *scenario, struct statement *s)
{
    const struct named_register named = named_register_find(scenario, s);
    struct bench_source *source = bench_source(scenario->bench, named.node);
    GError *failure = NULL;

    statement_flag(s, "=");
    uint64_t value = statement_number(s, "the value", 0, named.largest);
    if (statement_end(s) &&
        statement_check(s, 1, !source || bench_connect(scenario->bench, source, &failure),
                        &failure) &&
        !named_register_write(scenario->bench->machine, &named, value)) {
        statement_fail_at(s, 1, "the access failed with a bus error");
    }
}

static void idle(struct scenario *scenario, struct statement *s)
{
    uint64_t cycles = statement_number(s, "the number of cycles", 0, UINT32_MAX);

    if (statement_end(s)) {
        bench_advance(scenario->bench, cycles);
    }
}

static void flush(struct scenario *scenario, struct statement *s)
{
    if (statement_end(s) &&
        (!scenario->sinks.is_none || statement_fail(s, "with 'sink none', write a sink's FFCR"))) {
        bench_flush(scenario->bench);
    }
}

static void tsb(struct scenario *scenario, struct statement *s)
{
    if (statement_end(s) && cpus_present(scenario->cpus, s)) {
        cssim_platform_trace_barrier(scenario->bench->machine->platform,
                                     cpus_chosen(scenario->cpus));
    }
}

static void signal_node(struct scenario *scenario, struct statement *s)
{
    /* In the order of enum cssim_signal. */
    static const char *const inputs[] = {"trigger", "flush",  "input0", "input1",
                                         "input2",  "input3", NULL};
    int node = next_node(scenario, s);
    unsigned input = statement_choice(s, "an input", inputs);

    if (statement_end(s)) {
        cssim_platform_signal(scenario->bench->machine->platform, (size_t)node,
                              (enum cssim_signal)input);
    }
}

static void power(struct scenario *scenario, struct statement *s)
{
    static const char *const states[] = {"off", "on", NULL};
    int node = next_node(scenario, s);
    bool is_on = statement_choice(s, "a state", states);

    if (!statement_end(s)) {
        return;
    }
    enum cssim_kind kind = description_node(scenario->description, (size_t)node)->kind;
    if (kind != CSSIM_KIND_ETM4 && kind != CSSIM_KIND_ETE) {
        statement_fail_at(s, 1, "only an ETMv4 or an ETE loses its power");
    } else if (!cssim_platform_set_power(scenario->bench->machine->platform, (size_t)node, is_on)) {
        scenario->bench->is_claimed[node] = false;
        bench_source(scenario->bench, (size_t)node)->is_enabled = false;
    }
}

static void inject(struct scenario *scenario, struct statement *s)
{
    g_autoptr(GString) text = g_string_new(statement_next(s, "the fault")->spelled);
    GError *failure = NULL;

    for (bool follows_equals = false; statement_has_more(s);) {
        const struct word *word = statement_next(s, "an option");
        const bool is_equals = word_is(word, "=");
        g_string_append_printf(text, "%s%s", is_equals || follows_equals ? "" : " ", word->spelled);
        follows_equals = is_equals;
    }
    if (!s->failure) {
        statement_check(
            s, 1, attachments_inject(scenario->bench->machine->attachments, text->str, &failure),
            &failure);
    }
}

static int find_stm(const struct scenario *scenario, struct statement *s)
{
    const struct word *name = statement_option(s, "unit");
    int node = statement_node(scenario, s, name ? name->text : "stm0");

    if (node >= 0 &&
        description_node(scenario->description, (size_t)node)->kind != CSSIM_KIND_STM) {
        statement_fail(s, "that is no STM");
        return -1;
    }
    return node;
}

static void store_stimulus(struct scenario *scenario, struct statement *s, size_t node,
                           struct cssim_stimulus write)
{
    if (!statement_end(s)) {
        return;
    }
    if (!machine_stimulate(scenario->bench->machine, node, &write)) {
        statement_fail_at(s, 0, "the write has stalled for good, since the trace cannot leave");
    }
    bench_advance(scenario->bench, 0);
}

static void stm(struct scenario *scenario, struct statement *s)
{
    static const char *const kinds[] = {"data", "flag", "trigger", "event", NULL};
    static const uint32_t places[] = {CSSIM_STM_DATA, CSSIM_STM_FLAG, CSSIM_STM_TRIGGER};
    const int node = find_stm(scenario, s);
    const unsigned kind = statement_choice(s, "a kind of stimulus", kinds);
    struct cssim_stimulus write = {.size = 4,
                                   .cpu = (uint8_t)cpus_chosen(scenario->cpus),
                                   .is_aarch32 = cpus_chosen_is_aarch32(scenario->cpus)};

    if (s->failure) {
        return;
    }
    if (kind == G_N_ELEMENTS(places)) {
        unsigned event = (unsigned)statement_number(s, "the number", 0, 63);
        if (statement_end(s)) {
            cssim_stm_event(scenario->bench->machine->platform, (size_t)node, event);
        }
        return;
    }
    uint64_t channels =
        cssim_stm_stimulus_bytes(description_node(scenario->description, (size_t)node)) /
        CSSIM_STM_CHANNEL_BYTES;
    write.offset = places[kind] + CSSIM_STM_CHANNEL_BYTES * (uint32_t)statement_number_option(
                                                                s, "channel", 0, channels - 1, 0);
    write.offset -=
        statement_flag(s, "timestamped") ? CSSIM_STM_DATA - CSSIM_STM_DATA_TIMESTAMPED : 0;
    write.offset += statement_flag(s, "invariant") ? CSSIM_STM_INVARIANT : 0;
    write.is_secure = statement_flag(s, "secure");
    if (places[kind] == CSSIM_STM_DATA) {
        write.offset -= statement_flag(s, "marked") ? CSSIM_STM_DATA - CSSIM_STM_DATA_MARKED : 0;
        write.size = (uint8_t)statement_number_option(s, "size", 1, 8, 4);
        if (write.size & (write.size - 1)) {
            statement_fail(s, "the size is 1, 2, 4 or 8");
        }
        write.value = statement_number(s, "the value", 0, UINT64_MAX >> (64 - 8 * write.size));
    }
    store_stimulus(scenario, s, (size_t)node, write);
}

const struct statement_type control_statements[] = {
    {"claim", PHASE_CONTROL, "NODE", claim},
    {"write", PHASE_CONTROL, "NODE.REGISTER[.FIELD] = VALUE", write_register},
    {"idle", PHASE_CONTROL, "CYCLES", idle},
    {"flush", PHASE_CONTROL, "", flush},
    {"tsb", PHASE_CONTROL, "", tsb},
    {"signal", PHASE_CONTROL, "NODE trigger|flush|input0|input1|input2|input3", signal_node},
    {"power", PHASE_CONTROL, "NODE on|off", power},
    {"inject", PHASE_CONTROL, "KIND [NODE] [OPTION=VALUE...]", inject},
    {"stm", PHASE_CONTROL,
     "data VALUE [size=1|2|4|8] [marked]|flag|trigger [channel=N] [timestamped] [invariant] "
     "[secure] [unit=NODE], or: stm event NUMBER [unit=NODE]",
     stm},
    {0},
};
