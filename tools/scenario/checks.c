/* The statements that say what to expect. */
#include "checker/rules.h"
#include "scenario/named_register.h"

#include "verify/packet_names.h"

#include <inttypes.h>
#include <string.h>

#define ANY_PACKETS "..."

enum {
    LONGEST_WAIT = 1 << 22,
    FIRST_PACKET_WORD = 3,
};

enum relation {
    EQUAL,
    UNEQUAL,
    BELOW,
    AT_MOST,
    ABOVE,
    AT_LEAST,
};

static const char *const relations[] = {"=", "!=", "<", "<=", ">", ">=", NULL};

struct condition {
    enum relation relation;
    uint64_t value;
};

/* About the whole trace of a source, whose name and packets are the statement's words. */
struct packet_check {
    struct statement *statement;
    bool is_count;
    struct condition count;
};

static struct condition read_condition(struct statement *s, uint64_t largest)
{
    struct condition condition = {statement_choice(s, "a comparison", relations)};

    condition.value = statement_number(s, "the value", 0, largest);
    statement_end(s);
    return condition;
}

static bool holds(struct condition condition, uint64_t value)
{
    switch (condition.relation) {
    case EQUAL:
        return value == condition.value;
    case UNEQUAL:
        return value != condition.value;
    case BELOW:
        return value < condition.value;
    case AT_MOST:
        return value <= condition.value;
    case ABOVE:
        return value > condition.value;
    default:
        return value >= condition.value;
    }
}

/* A statement that repeats is reported once. */
static void note_unmet(const struct scenario *scenario, struct statement *s, guint word,
                       const char *text)
{
    if (!s->is_unmet) {
        g_ptr_array_add(scenario->unmet, statement_message(s, word, text));
    }
    s->is_unmet = true;
}

static void require(const struct scenario *scenario, struct statement *s, guint word,
                    struct condition condition, uint64_t value)
{
    if (!holds(condition, value)) {
        g_autofree char *text =
            g_strdup_printf("expected %s %s %s, but it is %" PRIu64 " (0x%" PRIx64 ")",
                            statement_word(s, word)->spelled, relations[condition.relation],
                            statement_word(s, s->words->len - 1)->spelled, value, value);
        note_unmet(scenario, s, word, text);
    }
}

static void check_register(struct scenario *scenario, struct statement *s, uint64_t patience)
{
    const struct machine *machine = scenario->bench->machine;
    const uint64_t deadline = cssim_platform_now(machine->platform) + patience;
    const struct named_register named = named_register_find(scenario, s);
    const guint word = s->last;
    const struct condition condition = read_condition(s, named.largest);
    uint64_t value = 0;

    while (!s->failure) {
        if (!named_register_read(machine, &named, &value)) {
            statement_fail_at(s, word, "the access failed with a bus error");
        } else if (holds(condition, value) || cssim_platform_now(machine->platform) >= deadline) {
            require(scenario, s, word, condition, value);
            return;
        }
        bench_advance(scenario->bench, 1);
    }
}

static void check_counter(struct scenario *scenario, struct statement *s)
{
    g_auto(GStrv) parts = g_strsplit(statement_next(s, "the counter")->text, ".", 2);
    int node = g_strv_length(parts) == 2 || statement_fail(s, "write a counter as NODE.COUNTER")
                   ? statement_node(scenario, s, parts[0])
                   : -1;

    if (node < 0) {
        return;
    }
    const struct cssim_platform *platform = scenario->bench->machine->platform;
    const struct cssim_kind_info *kind =
        cssim_kind_describe(description_node(scenario->description, (size_t)node)->kind);
    const char *name = g_strdelimit(parts[1], "-", '_');
    g_autoptr(GString) known = g_string_new("ignored_writes");
    bool is_ignored_writes = strcmp(name, known->str) == 0;
    bool is_known = is_ignored_writes;

    for (size_t i = 0; i < kind->counter_count; i++) {
        is_known |= strcmp(name, kind->counters[i]) == 0;
        g_string_append_printf(known, ", %s", kind->counters[i]);
    }
    if (!is_known) {
        statement_fail(s, "%s has no counter '%s'; it has %s", parts[0], name, known->str);
    }
    const struct condition condition = read_condition(s, UINT64_MAX);
    if (!s->failure) {
        require(scenario, s, 2, condition,
                is_ignored_writes ? cssim_platform_ignored_writes(platform, (size_t)node)
                                  : cssim_platform_counter(platform, (size_t)node, name));
    }
}

static void check_findings(struct scenario *scenario, struct statement *s)
{
    const char *rule = rule_names[statement_choice(s, "a rule", rule_names)];
    const struct condition condition = read_condition(s, UINT64_MAX);
    uint64_t count;

    if (!s->failure && checker_count(scenario->bench->machine->checker, rule, &count)) {
        require(scenario, s, 2, condition, count);
        if (!g_ptr_array_find(scenario->expected_rules, rule, NULL)) {
            g_ptr_array_add(scenario->expected_rules, (char *)rule);
        }
    }
}

static void read_packet(struct statement *s, enum cssim_kind kind, bool allows_gap)
{
    const struct word *word = statement_next(s, "the packet");

    if (!s->failure && !(allows_gap && word_is(word, ANY_PACKETS)) &&
        packet_type_of(kind, word->text) < 0) {
        g_autofree char *names = packet_names(kind);
        statement_fail(s, "that source has no packet '%s'; it has %s", word->spelled, names);
    }
}

static void plan_packet_check(struct scenario *scenario, struct statement *s, bool is_count)
{
    int node = statement_node(scenario, s, statement_next(s, "the source")->text);
    struct packet_check check = {s, is_count};

    if (node < 0 || (!bench_source(scenario->bench, (size_t)node) &&
                     !statement_fail(s, "that is no source of trace"))) {
        return;
    }
    do {
        read_packet(s, description_node(scenario->description, (size_t)node)->kind, !is_count);
    } while (!is_count && statement_has_more(s));
    if (is_count) {
        check.count = read_condition(s, UINT64_MAX);
    }
    for (guint i = 0; i < scenario->packet_checks->len; i++) {
        if (((struct packet_check *)scenario->packet_checks->pdata[i])->statement == s) {
            return;
        }
    }
    g_ptr_array_add(scenario->packet_checks, g_memdup2(&check, sizeof(check)));
}

static void expect(struct scenario *scenario, struct statement *s)
{
    static const char *const subjects[] = {"register", "counter", "count",
                                           "packets",  "finding", NULL};
    const char *subject = subjects[statement_choice(s, "a subject", subjects)];

    if (subject == subjects[0]) {
        check_register(scenario, s, 0);
    } else if (subject == subjects[1]) {
        check_counter(scenario, s);
    } else if (subject == subjects[4]) {
        check_findings(scenario, s);
    } else {
        plan_packet_check(scenario, s, subject == subjects[2]);
    }
}

static void wait_for(struct scenario *scenario, struct statement *s)
{
    check_register(scenario, s, LONGEST_WAIT);
}

const struct statement_type check_statements[] = {
    {"wait", PHASE_CONTROL, "NODE.REGISTER[.FIELD] = VALUE", wait_for},
    {"expect", PHASE_CONTROL,
     "register NODE.REGISTER[.FIELD] = VALUE, or: expect counter NODE.COUNTER = VALUE, or: expect "
     "count SOURCE PACKET = VALUE, or: expect packets SOURCE PACKET..., or: expect finding RULE = "
     "COUNT",
     expect},
    {0},
};

static bool keep_type(void *types, const struct decoder_packet *packet)
{
    const int type = packet_type(packet);

    if (packet->role != PACKET_UNSYNCED && packet->role != PACKET_CUT_SHORT) {
        g_array_append_val((GArray *)types, type);
    }
    return true;
}

static bool list_types(const struct snapshot *snapshot, const char *name, GArray *types,
                       GError **error)
{
    for (guint i = 0; snapshot && i < snapshot->sources->len; i++) {
        const struct trace_source *source =
            &g_array_index(snapshot->sources, struct trace_source, i);
        GBytes *trace = snapshot->traces->pdata[i];
        if (strcmp(source->name, name) != 0) {
            continue;
        }
        AUTO(decoder)
        decoder = decoder_new(source, &(struct decoder_client){types, keep_type}, error);
        g_autofree char *complaint = decoder ? decoder_run(decoder, g_bytes_get_data(trace, NULL),
                                                           0, g_bytes_get_size(trace))
                                             : NULL;
        return decoder && (!complaint || fail(error, "OpenCSD cannot list the packets of %s: %s",
                                              name, complaint));
    }
    return true;
}

/* Finds the words from `first` up to `end` as packets in a row, and moves `at` past them. */
static void find_row(const struct scenario *scenario, struct statement *s, enum cssim_kind kind,
                     guint first, guint end, const GArray *types, guint *at)
{
    g_autofree int *row = g_new(int, end - first);
    guint longest = 0;
    int instead = -1;

    for (guint i = first; i < end; i++) {
        row[i - first] = packet_type_of(kind, statement_word(s, i)->text);
    }
    for (guint start = *at; start < types->len; start++) {
        guint same = 0;
        while (first + same < end && start + same < types->len &&
               row[same] == g_array_index(types, int, start + same)) {
            same++;
        }
        if (first + same == end) {
            *at = start + same;
            return;
        }
        if (same > longest) {
            longest = same;
            instead = start + same < types->len ? g_array_index(types, int, start + same) : -1;
        }
    }
    g_autofree char *other = instead < 0 ? NULL : packet_name(kind, instead);
    g_autofree char *text = g_strdup_printf("expected %s, but the trace %s%s",
                                            statement_word(s, first + longest)->spelled,
                                            other     ? "goes on with "
                                            : longest ? "ends"
                                            : *at     ? "has none after the packets before it"
                                                      : "has none",
                                            other ? other : "");
    note_unmet(scenario, s, first + longest, text);
}

static void check_packets(const struct scenario *scenario, const struct packet_check *check,
                          enum cssim_kind kind, const GArray *types)
{
    struct statement *s = check->statement;

    if (check->is_count) {
        const int type = packet_type_of(kind, statement_word(s, FIRST_PACKET_WORD)->text);
        uint64_t count = 0;
        for (guint i = 0; i < types->len; i++) {
            count += g_array_index(types, int, i) == type;
        }
        require(scenario, s, FIRST_PACKET_WORD, check->count, count);
        return;
    }
    for (guint first = FIRST_PACKET_WORD, end = first, at = 0; first < s->words->len;
         first = ++end) {
        while (end < s->words->len && !word_is(statement_word(s, end), ANY_PACKETS)) {
            end++;
        }
        if (end > first) {
            find_row(scenario, s, kind, first, end, types, &at);
        }
    }
}

bool packet_checks_run(const struct scenario *scenario, GError **error)
{
    const struct bench *bench = scenario->bench;
    AUTO(snapshot) snapshot = NULL;

    if (scenario->packet_checks->len > 0 && bench->has_trace &&
        !(snapshot = snapshot_read(run_directory_draft(bench->run), RUN_SNAPSHOT, error))) {
        return false;
    }
    for (guint i = 0; i < scenario->packet_checks->len; i++) {
        const struct packet_check *check = scenario->packet_checks->pdata[i];
        const char *name = statement_word(check->statement, 2)->text;
        size_t node = (size_t)description_find(bench->description, name);
        g_autoptr(GArray) types = g_array_new(false, false, sizeof(int));
        if (!list_types(snapshot, name, types, error)) {
            return false;
        }
        check_packets(scenario, check, description_node(bench->description, node)->kind, types);
    }
    return true;
}
