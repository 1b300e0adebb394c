/* A source's settings, its trace ID, and whether its trace gets anywhere. */
#include "checker/path.h"

enum {
    FIRST_RESERVED_ID = 0x70
};

static bool is_stm(const struct checker *checker, size_t node)
{
    return checker_node(checker, node)->kind == CSSIM_KIND_STM;
}

static bool is_enabled(const struct checker *checker, size_t node)
{
    if (node_is_armv7(checker_node(checker, node))) {
        return !(checker_peek(checker, node, ETMCR) & ETMCR_PROGRAMMING);
    }
    return checker_peek(checker, node, is_stm(checker, node) ? STMTCSR : TRCPRGCTLR) & ENABLE;
}

static uint8_t trace_id(const struct checker *checker, size_t node)
{
    if (is_stm(checker, node)) {
        return checker_peek(checker, node, STMTCSR) >> STMTCSR_ID_SHIFT & TRACE_ID_MASK;
    }
    return checker_peek(checker, node,
                        node_is_armv7(checker_node(checker, node)) ? ETMTRACEIDR : TRCTRACEIDR) &
           TRACE_ID_MASK;
}

static const char *etm3_obstacle(const struct checker *checker, size_t node, bool is_on)
{
    uint32_t control = checker_peek(checker, node, ETMCR);

    if (control & ETMCR_POWER_DOWN) {
        return "ETMCR.POWERDOWN is set";
    }
    if (checker_node(checker, node)->kind == CSSIM_KIND_ETM3 && !(control & ETMCR_PORT)) {
        return "ETMCR.PORT is clear";
    }
    if (!is_on) {
        return "its OS lock is set";
    }
    if (checker_peek(checker, node, ETMTEEVR) == ETM_EVENT_NEVER) {
        return "the event in ETMTEEVR is never true";
    }
    return checker_peek(checker, node, ETMTECR1) & ETMTECR1_RANGES_OR_EXCLUDE ||
                   checker_peek(checker, node, ETMTECR2)
               ? NULL
               : "ETMTECR1 includes no address";
}

static const char *etm4_obstacle(const struct checker *checker, size_t node, bool is_on)
{
    if (!is_on) {
        return "its OS lock is set";
    }
    if (checker_node(checker, node)->kind == CSSIM_KIND_ETE &&
        !((checker_peek(checker, node, TRFCR_EL1) | checker_peek(checker, node, TRFCR_EL2)) &
          TRFCR_TRACE_ENABLES)) {
        return "TRFCR_EL1 and TRFCR_EL2 prohibit trace at every level";
    }
    /* It may be meant to give only events. */
    if (checker_peek(checker, node, TRCEVENTCTL0R)) {
        return NULL;
    }
    uint32_t view = checker_peek(checker, node, TRCVICTLR);
    if (!(view & TRCVICTLR_EVENT)) {
        return "TRCVICTLR.EVENT selects resource 0, which is never true";
    }
    return view & TRCVICTLR_SSSTATUS || checker_peek(checker, node, TRCVISSCTLR) & TRCVISSCTLR_START
               ? NULL
               : "TRCVICTLR.SSSTATUS is clear, and TRCVISSCTLR has nothing to start it";
}

/* Why an enabled source can trace nothing, whatever runs; or NULL. */
static const char *find_obstacle(const struct checker *checker, size_t node, bool is_on)
{
    if (is_stm(checker, node)) {
        return checker_peek(checker, node, STMSPER) ||
                       checker_peek(checker, node, STMHEMCR) & ENABLE
                   ? NULL
                   : "STMSPER enables no port, and STMHEMCR no event";
    }
    return node_is_armv7(checker_node(checker, node)) ? etm3_obstacle(checker, node, is_on)
                                                      : etm4_obstacle(checker, node, is_on);
}

static void report_obstacle(struct checker *checker, size_t node)
{
    struct history *history = &checker->histories[node];

    if (history->obstacle) {
        finding_add(checker, RULE_NO_TRACE, &history->enabling, "%s traced nothing, since %s",
                    checker_node(checker, node)->name, history->obstacle);
        history->obstacle = NULL;
    }
}

static void check_etm4_settings(struct checker *checker, size_t node)
{
    uint32_t config = checker_peek(checker, node, TRCCONFIGR);

    if ((config & TRCCONFIGR_BB) && (config & TRCCONFIGR_QE)) {
        finding_add(checker, RULE_RESERVED_VALUE, &checker->now,
                    "TRCCONFIGR has both BB and QE, which is unpredictable");
    } else if (config & TRCCONFIGR_CCI) {
        unsigned threshold = checker_peek(checker, node, TRCCCCTLR);
        unsigned least = checker_peek(checker, node, TRCIDR3) & TRCIDR3_CCITMIN;
        if (threshold < least) {
            finding_add(checker, RULE_RESERVED_VALUE, &checker->now,
                        "it counts cycles with a TRCCCCTLR of %u, under TRCIDR3.CCITMIN of %u",
                        threshold, least);
        }
    }
}

/* Whether a decoder can tell a source's trace from that of the others in a sink. */
static void check_company(struct checker *checker, size_t source, size_t sink)
{
    const uint8_t id = checker->histories[source].trace_id;
    const bool is_unframed =
        sink_is_circular(checker, sink) && !(checker_peek(checker, sink, TMC_FFCR) & FFCR_FORMATS);
    struct path path;

    for (size_t other = 0; other < checker->description->nodes->len; other++) {
        const struct history *history = &checker->histories[other];
        if (other == source || !source_is_on(checker, other) ||
            (history->trace_id != id && !is_unframed)) {
            continue;
        }
        path_follow(checker, other, &path, NULL);
        if (path.passages[sink] != PASSAGE_INTO) {
            continue;
        }
        const char *first = checker_node(checker, MIN(source, other))->name;
        const char *second = checker_node(checker, MAX(source, other))->name;
        const char *place = checker_node(checker, sink)->name;
        if (is_unframed) {
            finding_add(checker, RULE_UNFRAMED, &checker->now,
                        "%s and %s both reach %s, whose formatter is off (FFCR.EnFt=0)", first,
                        second, place);
        } else {
            finding_add(checker, RULE_DUPLICATE_ID, &checker->now,
                        "%s and %s both reach %s with trace ID 0x%02x", first, second, place, id);
        }
        return;
    }
}

/* From here on, only a later flush gets all the trace out of the buffers on a path. */
static void note_fed(struct checker *checker, const struct path *path)
{
    for (size_t node = 0; node < checker->description->nodes->len; node++) {
        if (path->passages[node] != PASSAGE_NONE && node_is_sink(checker_node(checker, node))) {
            checker->histories[node].was_fed = true;
            checker->histories[node].flushes_when_fed =
                cssim_platform_counter(checker->platform, node, "flushes");
        }
    }
}

static void check_path(struct checker *checker, size_t source, struct path *path, bool needs_one)
{
    path_follow(checker, source, path, NULL);
    checker->histories[source].has_path = path->sinks > 0;
    note_fed(checker, path);
    if (path->sinks == 0 && needs_one) {
        g_autoptr(GString) dead_ends = g_string_new(NULL);
        path_follow(checker, source, path, dead_ends);
        finding_add(checker, RULE_NO_PATH, &checker->now, "%s is on, and reaches no sink: %s",
                    checker_node(checker, source)->name, dead_ends->str);
    }
    for (size_t sink = 0; path->uses_id && sink < checker->description->nodes->len; sink++) {
        if (path->passages[sink] == PASSAGE_INTO) {
            check_company(checker, source, sink);
        }
    }
}

void check_paths(struct checker *checker, bool may_be_cut)
{
    struct path path;

    for (size_t source = 0; source < checker->description->nodes->len; source++) {
        const struct history *history = &checker->histories[source];
        if (source_is_on(checker, source)) {
            check_path(checker, source, &path, may_be_cut && history->has_path);
        }
    }
}

static void check_start(struct checker *checker, size_t node)
{
    const uint8_t id = checker->histories[node].trace_id = trace_id(checker, node);
    struct path path;

    check_path(checker, node, &path, true);
    if (path.uses_id && (id == 0 || id >= FIRST_RESERVED_ID)) {
        finding_add(checker, RULE_RESERVED_ID, &checker->now,
                    "it starts with trace ID 0x%02x; a source may have 0x01 to 0x6f", id);
    }
    if (!is_stm(checker, node) && !node_is_armv7(checker_node(checker, node))) {
        check_etm4_settings(checker, node);
    }
}

/* These two registers take a write at any time, and a running source goes on as it began. */
static void check_change_while_on(struct checker *checker, size_t node)
{
    const unsigned offset = checker->now.access.offset;

    if (is_stm(checker, node) && offset == STMTCSR &&
        trace_id(checker, node) != checker->histories[node].trace_id) {
        finding_add(checker, RULE_RUNNING, &checker->now,
                    "the trace ID changed while it is running; clear STMTCSR.EN first");
    } else if (node_is_armv7(checker_node(checker, node)) && offset == ETMCR &&
               checker_peek(checker, node, ETMCR) != checker->old_value) {
        finding_add(checker, RULE_RUNNING, &checker->now,
                    "an option changed while it is running; set ETMCR.PROG first");
    }
}

void check_source_write(struct checker *checker)
{
    const size_t node = checker->now.access.node;
    struct history *history = &checker->histories[node];
    const bool was_enabled = history->is_enabled;
    const bool was_on = history->is_on;

    history->is_enabled = is_enabled(checker, node);
    history->is_on = history->is_enabled &&
                     (is_stm(checker, node) || cssim_platform_is_tracing(checker->platform, node));
    if (history->is_enabled && !was_enabled) {
        history->enabling = checker->now;
    }
    if (!history->is_enabled) {
        report_obstacle(checker, node);
    } else if (!was_enabled || history->obstacle) {
        history->obstacle = find_obstacle(checker, node, history->is_on);
    }
    if (history->is_on && !was_on) {
        check_start(checker, node);
    } else if (history->is_on) {
        check_change_while_on(checker, node);
    } else if (was_on) {
        struct path path;
        path_follow(checker, node, &path, NULL);
        note_fed(checker, &path);
    }
}

void check_sources_at_end(struct checker *checker)
{
    for (size_t node = 0; node < checker->description->nodes->len; node++) {
        const struct moment *enabling = &checker->histories[node].enabling;
        int stall = enabling->access.is_write ? path_find_stall(checker, node) : -1;
        report_obstacle(checker, node);
        if (stall >= 0) {
            finding_add(checker, RULE_NO_TRACE, enabling,
                        "the trace of %s is stuck in front of %s, which takes no more",
                        checker_node(checker, node)->name,
                        checker_node(checker, (size_t)stall)->name);
        }
    }
}
