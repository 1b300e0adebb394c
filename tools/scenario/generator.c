#include "scenario/generator.h"

#include "scenario/code.h"

#include <inttypes.h>

#define PICK(g, ...) pick((g), (const char *const[]){__VA_ARGS__, NULL})

enum unit {
    ETM4,
    ETE,
    PTM,
    ETM3,
};

static const struct preset {
    const char *name;
    enum unit unit;
    const char *prefix; /* of its units' names */
    bool has_stm;
} presets[] = {
    {"etm4", ETM4, "etm", true}, {"full", ETM4, "etm", true}, {"ete", ETE, "ete"},
    {"ete", ETE, "ete"},         {"ptm", PTM, "etm", true},   {"etm3", ETM3, "etm"},
};

enum {
    MOST_CPUS = 3,
    MOST_SESSIONS = 3,
    MOST_ACTIONS = 8,
    MOST_BLOCKS = 600,
    HANDLERS = 0x20000,
    HANDLER_BYTES = 0x400,
};

struct generator {
    GRand *random;
    GString *text;
    const struct preset *preset;
    unsigned cpus;
    bool has_q;
    bool has_stm;
    unsigned handlers;
    struct code *code; /* as `program` will make it */
};

G_GNUC_PRINTF(2, 3)
static void add(const struct generator *g, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_string_append_vprintf(g->text, format, arguments);
    va_end(arguments);
}

static const char *pick(const struct generator *g, const char *const *choices)
{
    return choices[below(g->random, g_strv_length((char **)choices))];
}

static void maybe(const struct generator *g, int percent, const char *text)
{
    add(g, "%s", chance(g->random, percent) ? text : "");
}

static bool is_armv7(const struct generator *g)
{
    return g->preset->unit == PTM || g->preset->unit == ETM3;
}

static void set_up_units(struct generator *g)
{
    const char *prefix = g->preset->prefix;

    add(g, "set %s*.fifo-size = %u\n", prefix, 32U << below(g->random, 5));
    if (g->preset->unit != ETM3) {
        add(g, "set %s*.return-stack-depth = %u\n", prefix, 1 + below(g->random, 16));
    }
    if (is_armv7(g)) {
        return;
    }
    g->has_q = chance(g->random, 20);
    if (g->has_q) {
        add(g, "set %s*.q-elements = on\n", prefix);
    }
    if (chance(g->random, 25)) {
        add(g, "set %s*.speculation-depth = %u\n", prefix, 1 + below(g->random, 40));
    }
    if (g->preset->unit == ETE) {
        maybe(g, 30, "set ete*.source-addresses = on\n");
        maybe(g, 30, "set ete*.timestamp-markers = on\n");
    }
}

static void set_up_sink(const struct generator *g)
{
    const bool is_full = g_str_equal(g->preset->name, "full");

    if (chance(g->random, 15)) {
        return;
    }
    if (g->preset->unit == ETE) {
        add(g, "%s", PICK(g, "", "sink buffer=4K\n", "sink buffer=16K\n"));
    } else if (is_full) {
        add(g, "%s", PICK(g, "sink tpiu0\n", "sink etb0\n", "sink buffer=8K\n"));
    } else {
        add(g, "%s",
            PICK(g, "sink buffer=4K\n", "sink software-fifo\n", "sink tmc_etb0\n",
                 "sink tmc_etb0 software-fifo\n", "set tmc_etb0.ram-size = 2K\nsink tmc_etb0\n",
                 "sink tmc_etf0\n", "set tmc_etr0.scatter-gather = on\nsink buffer=12K\n"));
    }
}

static void set_up(struct generator *g, const char *platform)
{
    const uint32_t program = below(g->random, 1000000);
    g_autoptr(GRand) for_program = g_rand_new_with_seed(program);

    do {
        g->preset = &presets[below(g->random, G_N_ELEMENTS(presets))];
    } while (platform && !g_str_equal(platform, g->preset->name));
    g->cpus = 1 + below(g->random, MOST_CPUS);
    g->has_stm = g->preset->has_stm && chance(g->random, 40);
    add(g, "platform %s\ncpus %u\n", g->preset->name, g->cpus);
    add(g, "set bus.clock = %s\n", PICK(g, "500M", "500M", "2G", "100M", "20M"));
    add(g, "set cpu*.ipc = %s\n", PICK(g, "1", "1", "0.3", "3"));
    set_up_units(g);
    set_up_sink(g);
    const bool is_aarch32 = is_armv7(g) || chance(g->random, 35);
    add(g, "program seed=%u%s\n", program, is_aarch32 ? " aarch32" : "");
    g->code = code_new(for_program, is_aarch32, is_armv7(g));
}

/* A decoder is told these once, so they are the same in each session. */
static void add_packet_options(const struct generator *g, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const struct generator fixed = {random, g->text};

    maybe(&fixed, 50, " timestamp");
    maybe(&fixed, 30, " contextid=off");
    maybe(&fixed, g->preset->unit == ETM3 ? 0 : 40, " retstack");
    maybe(&fixed, g->has_q ? 80 : 20, g->has_q ? " q-elements" : " branch-broadcast");
    maybe(&fixed, g->preset->unit == ETM3 ? 30 : 0, " data-addresses");
    maybe(&fixed, g->preset->unit == ETM3 ? 30 : 0, " data-values");
    if (chance(random, 35)) {
        add(g, " cycacc cc-threshold=%u", 4 + below(random, 100));
    }
    maybe(&fixed, 35, " stall=off");
}

static void start_unit(const struct generator *g, unsigned cpu, uint32_t seed)
{
    add(g, "trace %s%u sync-period=%u", g->preset->prefix, cpu, 8 + below(g->random, 4));
    add_packet_options(g, seed + cpu);
    maybe(g, 20, " el0");
    for (unsigned filters = chance(g->random, 25) ? 1 + below(g->random, 3) : 0; filters > 0;
         filters--) {
        const char *type = PICK(g, "filter", "filter", "start", "stop");
        const bool is_kernel = chance(g->random, 40);
        add(g, " %s=0x%" PRIx64, type,
            code_pick(g->code, g->random, is_kernel)->address & ~UINT64_C(1));
        if (*type == 'f') {
            add(g, "/%u", 4 + 4 * below(g->random, 200));
        }
    }
    add(g, "\n");
}

/* Written out, so that these statements are tried too. Each has addresses of its own. */
static void add_handler(struct generator *g)
{
    const unsigned vector = HANDLERS + HANDLER_BYTES * g->handlers++;
    const unsigned body = 1 + below(g->random, 20);

    add(g, "exception %s 0x%x\n", PICK(g, "irq", "fiq", "data-fault", "serror"), vector);
    add(g, "repeat %u\n", 1 + below(g->random, 40));
    add(g, "run %u\n", body);
    add(g, "branch 0x%x taken\nend\nrun %u\nbranch 0x%x not-taken\n", vector, body, vector);
    add(g, "call 0x%x%s\nrun 2\n", vector + HANDLER_BYTES / 2,
        chance(g->random, 50) ? " indirect" : "");
    maybe(g, 30, "isb\n");
    if (chance(g->random, 30)) {
        add(g, "context id=%u\n", below(g->random, 1000));
    }
    add(g, "return\neret\n");
}

static void add_stm_writes(const struct generator *g)
{
    add(g, "repeat %u\n", 1 + below(g->random, 30));
    for (unsigned writes = 1 + below(g->random, 4); writes > 0; writes--) {
        if (chance(g->random, 75)) {
            const unsigned size = 1U << below(g->random, 4);
            add(g, "stm data %u size=%u", g_rand_int(g->random) >> (32 - 8 * MIN(size, 4)), size);
            maybe(g, 30, " marked");
        } else {
            add(g, "stm flag");
        }
        maybe(g, 30, " timestamped");
        add(g, " channel=%u\n", below(g->random, chance(g->random, 70) ? 4 : 65536));
    }
    add(g, "end\n");
}

static void add_action(struct generator *g)
{
    for (unsigned cpu = 0; cpu < g->cpus; cpu++) {
        if (chance(g->random, 80)) {
            add(g, "cpu %u\n", cpu);
            add(g, "random %u\n", 1 + below(g->random, MOST_BLOCKS));
            if (chance(g->random, 25)) {
                add_handler(g);
            }
        }
    }
    if (g->has_stm && chance(g->random, 60)) {
        add_stm_writes(g);
    }
    if (chance(g->random, 25)) {
        add(g, "idle %u\n", below(g->random, 5000));
    }
    add(g, "%s", PICK(g, "", "", "", "", "flush\n", "tsb\n"));
}

bool generator_check_platform(const char *platform, GError **error)
{
    for (size_t i = 0; platform && i < G_N_ELEMENTS(presets); i++) {
        if (g_str_equal(platform, presets[i].name)) {
            return true;
        }
    }
    return !platform || fail(error, "-p %s: soak takes etm4, full, ete, ptm or etm3", platform);
}

char *generator_write(uint32_t seed, const char *platform)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct generator g = {random, g_string_new(NULL)};
    const uint32_t options_seed = g_rand_int(random);

    set_up(&g, platform);
    if (g.has_stm) {
        add(&g, "trace stm0 sync-bytes=%u", 64U << below(random, 6));
        maybe(&g, 60, " timestamp");
        add(&g, "%s\n", chance(random, 30) ? " compress" : "");
    }
    for (unsigned sessions = 1 + below(random, MOST_SESSIONS); sessions > 0; sessions--) {
        for (unsigned cpu = 0; cpu < g.cpus; cpu++) {
            start_unit(&g, cpu, options_seed);
        }
        for (unsigned actions = 1 + below(random, MOST_ACTIONS); actions > 0; actions--) {
            add_action(&g);
        }
        add(&g, "disable %s*\n", g.preset->prefix);
    }
    g_free(g.code);
    return g_string_free(g.text, false);
}
