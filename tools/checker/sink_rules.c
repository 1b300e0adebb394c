/* How a sink is started, stopped and read. */
#include "checker/path.h"
#include "cssim/watch.h"

#include <inttypes.h>
#include <string.h>

#define NO_DATA 0xFFFFFFFFU

static bool is_control(enum cssim_kind kind, unsigned offset)
{
    return kind != CSSIM_KIND_TPIU && offset == (kind == CSSIM_KIND_TRBE ? TRBLIMITR : TMC_CTL);
}

/* A source that is on and whose trace comes to a node, or -1. */
static int find_feeder(const struct checker *checker, size_t node)
{
    struct path path;

    for (size_t source = 0; source < checker->description->nodes->len; source++) {
        if (source_is_on(checker, source)) {
            path_follow(checker, source, &path, NULL);
            if (path.passages[node] != PASSAGE_NONE) {
                return (int)source;
            }
        }
    }
    return -1;
}

static void check_formatter_stop(struct checker *checker, size_t node)
{
    const struct history *history = &checker->histories[node];
    const uint32_t status = checker_peek(checker, node, TMC_FFSR);

    if ((status & FFSR_STOPPED) || !history->was_fed) {
        return;
    }
    int feeder = find_feeder(checker, node);
    if ((status & FFSR_FLUSHING) || (checker_peek(checker, node, TMC_FFCR) & FFCR_FLUSH)) {
        finding_add(checker, RULE_NO_FLUSH, &checker->now,
                    "disabled before its flush had ended, which loses the trace on the way; wait "
                    "for FFSR.FtStopped first");
    } else if (feeder >= 0 || cssim_platform_counter(checker->platform, node, "flushes") ==
                                  history->flushes_when_fed) {
        finding_add(checker, RULE_NO_FLUSH, &checker->now,
                    "disabled with no flush since trace last came, which loses the trace on the "
                    "way; set FFCR.StopOnFl and FFCR.FlushMan, and wait for FFSR.FtStopped first");
    }
}

static uint64_t bytes_held(const struct checker *checker, size_t source)
{
    struct cssim_gauge gauges[CSSIM_MAX_GAUGES];
    size_t count = cssim_platform_gauges(checker->platform, source, gauges);

    for (size_t i = 0; i < count; i++) {
        if (strcmp(gauges[i].name, "fifo_bytes") == 0) {
            return gauges[i].value;
        }
    }
    return 0;
}

static void check_trbe_stop(struct checker *checker, size_t node)
{
    int source = description_source_of(checker->description, checker_node(checker, node)->cpu);
    uint64_t held = source < 0 ? 0 : bytes_held(checker, (size_t)source);

    g_hash_table_add(checker->stop_pointers, GUINT_TO_POINTER(checker_peek(checker, node, TRBPTR)));
    if (held > 0 && !(checker_peek(checker, node, TRBSR) & TRBSR_STOPPED)) {
        finding_add(checker, RULE_NO_FLUSH, &checker->now,
                    "disabled while %s holds %" PRIu64 " bytes; prohibit trace and run TSB first",
                    checker_node(checker, (size_t)source)->name, held);
    }
}

void check_sink_before_write(struct checker *checker)
{
    const struct cssim_register_access *access = &checker->now.access;
    const enum cssim_kind kind = checker_node(checker, access->node)->kind;

    if (!is_control(kind, access->offset)) {
        return;
    }
    checker->old_value = checker_peek(checker, access->node, access->offset);
    if (!(checker->old_value & ~access->value & ENABLE) ||
        cssim_platform_is_locked(checker->platform, access->node)) {
        return;
    }
    if (kind == CSSIM_KIND_TRBE) {
        check_trbe_stop(checker, access->node);
    } else {
        check_formatter_stop(checker, access->node);
    }
}

/* Only a software FIFO gives its data while it runs. */
static void check_data_read(struct checker *checker, size_t node)
{
    if (sink_is_circular(checker, node) &&
        !(checker_peek(checker, node, TMC_FFSR) & FFSR_STOPPED)) {
        finding_add(checker, RULE_EARLY_READ, &checker->now,
                    "a circular buffer gives no data while it runs; flush it, and wait for "
                    "FFSR.FtStopped first");
    }
}

static void check_start(struct checker *checker, size_t node, enum cssim_kind kind)
{
    checker->histories[node].was_fed = false;
    if (kind == CSSIM_KIND_ETR) {
        check_etr_buffer(checker, node);
    } else if (kind == CSSIM_KIND_TRBE) {
        check_trbe_buffer(checker, node);
    }
    checker->histories[node].has_new_size = false;
    check_paths(checker, false);
}

void check_sink_access(struct checker *checker)
{
    const struct cssim_register_access *access = &checker->now.access;
    const size_t node = access->node;
    const enum cssim_kind kind = checker_node(checker, node)->kind;

    if (!access->is_write) {
        if (access->offset == TMC_RRD && access->value == NO_DATA) {
            check_data_read(checker, node);
        }
    } else if (is_control(kind, access->offset)) {
        if (access->value & ~checker->old_value & ENABLE) {
            check_start(checker, node, kind);
        }
    } else if (kind == CSSIM_KIND_TRBE) {
        if ((access->offset == TRBPTR || access->offset == TRBBASER) &&
            (checker_peek(checker, node, TRBLIMITR) & ENABLE)) {
            finding_add(checker, RULE_RUNNING, &checker->now,
                        "a CPU may ignore this while the buffer is enabled; clear TRBLIMITR_EL1.E "
                        "first");
        }
    } else if (kind == CSSIM_KIND_TPIU && access->offset == TMC_FFCR) {
        check_paths(checker, false);
    } else if (access->offset == TMC_RSZ) {
        checker->histories[node].has_new_size = true;
    }
}
