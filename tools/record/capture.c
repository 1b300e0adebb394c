#include "record/capture.h"

#include "cssim/faults.h"
#include "formats/fault_stats.h"

#include <inttypes.h>

enum {
    /* A sink stores less than 5 bytes a cycle, so polling this often drains it by half full. */
    BUFFER_BYTES_PER_POLL_CYCLE = 10,
    /* With faults, a CPU can be stalled for good. */
    CYCLES_BETWEEN_LOOKS = 1 << 20,
    MOST_QUIET_LOOKS = 1 << 12,
};

static void plan_next_poll(struct capture *capture)
{
    const struct sink_plan *plan = &capture->sink.plan;

    capture->next_poll = plan->wraps || sink_longest_run(&capture->sink)
                             ? UINT64_MAX
                             : cssim_platform_now(capture->machine->platform) +
                                   plan->buffer_size / BUFFER_BYTES_PER_POLL_CYCLE;
}

static bool open_port_file(struct capture *capture, GError **error)
{
    g_autofree char *name = g_strconcat(capture->file->first_source.buffer, ".port", NULL);

    capture->port_file = run_directory_create(capture->file->files->run, name, error);
    return capture->port_file != NULL;
}

struct capture *capture_start(struct machine *machine, struct ram *ram,
                              const struct sink_plan *plan, struct trace_file *file, GError **error)
{
    struct capture *capture = g_new0(struct capture, 1);

    capture->machine = machine;
    capture->file = file;
    if (!sink_enable(&capture->sink, plan, machine, ram, error) ||
        (capture->sink.port && !open_port_file(capture, error))) {
        capture_free(capture);
        return NULL;
    }
    plan_next_poll(capture);
    return capture;
}

/* No register says how often a buffer has wrapped, so losses are counted from the model. */
static uint64_t bytes_stored(const struct capture *capture)
{
    return cssim_platform_counter(capture->machine->platform, capture->sink.plan.node,
                                  "bytes_stored");
}

static uint64_t first_cut(struct capture *capture)
{
    return g_queue_is_empty(&capture->cuts) ? UINT64_MAX
                                            : GPOINTER_TO_SIZE(g_queue_peek_head(&capture->cuts));
}

static void forget_cuts_up_to(struct capture *capture, uint64_t position)
{
    while (first_cut(capture) <= position) {
        g_queue_pop_head(&capture->cuts);
    }
}

static void end_fragment(struct capture *capture)
{
    trace_file_end_fragment(capture->file, capture->is_truncated);
    capture->is_truncated = false;
}

static void deliver(void *context, const uint8_t *bytes, uint64_t size)
{
    struct capture *capture = context;

    while (size > 0) {
        uint64_t part = MIN(size, first_cut(capture) - capture->position);
        trace_file_append(capture->file, bytes, part);
        capture->position += part;
        bytes += part;
        size -= part;
        if (capture->position == first_cut(capture)) {
            forget_cuts_up_to(capture, capture->position);
            end_fragment(capture);
        }
    }
}

static void give_up(const struct capture *capture, const char *problem)
{
    GError **failure = &capture->file->files->failure;

    if (!*failure) {
        (void)fail(failure, "%s: %s", capture->file->first_source.buffer, problem);
    }
}

static void drain(struct capture *capture)
{
    struct trace_files *files = capture->file->files;

    if (!sink_read(&capture->sink, deliver, capture)) {
        give_up(capture,
                "it gave more data than it had stored; was it disabled before it was read?");
    }
    if (capture->port_file && !files->failure) {
        run_directory_write(files->run, capture->port_file, capture->sink.port->data,
                            capture->sink.port->len, &files->failure);
    }
    plan_next_poll(capture);
}

void capture_poll(struct capture *capture)
{
    if (cssim_platform_now(capture->machine->platform) >= capture->next_poll) {
        drain(capture);
    }
}

static void run_with_faults(struct capture *capture, size_t source)
{
    struct cssim_platform *platform = capture->machine->platform;
    uint32_t quiet_looks = 0;

    for (capture_poll(capture); cssim_platform_busy(platform, source); capture_poll(capture)) {
        uint64_t instructions = cssim_platform_counter(platform, source, "instructions");
        machine_run(capture->machine,
                    MIN(capture->next_poll - cssim_platform_now(platform), CYCLES_BETWEEN_LOOKS));
        bool is_quiet = cssim_platform_next_activity(platform) == CSSIM_NEVER &&
                        cssim_platform_counter(platform, source, "instructions") == instructions;
        quiet_looks = is_quiet ? quiet_looks + 1 : 0;
        if (quiet_looks == MOST_QUIET_LOOKS) {
            give_up(capture, "the path to it is blocked for good, and has stalled the CPU");
            cssim_platform_stop_stalling(platform, source);
        }
    }
}

static void run(struct capture *capture, size_t source, const uint32_t *words, size_t count)
{
    struct cssim_platform *platform = capture->machine->platform;

    machine_feed(capture->machine, source, words, count);
    if (cssim_platform_fault_count(platform) > 0) {
        run_with_faults(capture, source);
        return;
    }
    for (capture_poll(capture); cssim_platform_busy(platform, source); capture_poll(capture)) {
        machine_run(capture->machine, capture->next_poll - cssim_platform_now(platform));
    }
}

/* The words up to the first block that begins at `least` or later. */
static size_t cut_at_block(const uint32_t *words, size_t count, size_t least)
{
    struct cssim_event event;
    size_t at = 0;

    while (at < count && (at < least || words[at] >= CSSIM_EVENT_FIRST)) {
        size_t length =
            words[at] >= CSSIM_EVENT_FIRST ? cssim_event_unpack(words + at, count - at, &event) : 1;
        at = length ? at + length : count;
    }
    return at;
}

void capture_run(struct capture *capture, size_t source, const uint32_t *words, size_t count)
{
    size_t longest = sink_longest_run(&capture->sink);

    if (longest == 0) {
        run(capture, source, words, count);
        return;
    }
    /* The CPU waits while the sink is stopped, as under a debugger. */
    for (size_t part; count > 0; words += part, count -= part) {
        part = cut_at_block(words, count, longest);
        run(capture, source, words, part);
        if (sink_needs_reading(&capture->sink)) {
            drain(capture);
        }
    }
}

static void flush(struct capture *capture, bool then_stop)
{
    sink_begin_flush(&capture->sink, then_stop);
    for (uint32_t reads = 0; !sink_has_flushed(&capture->sink); reads++) {
        if (reads == capture->machine->io.poll_limit) {
            give_up(capture, "a flush timed out");
            return;
        }
        capture_poll(capture);
    }
}

static uint64_t bytes_overwritten(const struct capture *capture)
{
    const struct sink_plan *plan = &capture->sink.plan;
    uint64_t stored = bytes_stored(capture);

    return plan->wraps ? stored - MIN(stored, plan->buffer_size) : 0;
}

void capture_cut(struct capture *capture)
{
    flush(capture, false);
    if (capture->sink.plan.wraps) {
        forget_cuts_up_to(capture, bytes_overwritten(capture));
        g_queue_push_tail(&capture->cuts, GSIZE_TO_POINTER(bytes_stored(capture)));
    } else {
        drain(capture);
        end_fragment(capture);
    }
}

bool capture_finish(struct capture *capture, GError **error)
{
    flush(capture, true);
    capture->overwritten = bytes_overwritten(capture);
    if (capture->overwritten) {
        capture->position = capture->overwritten;
        capture->is_truncated = true;
        forget_cuts_up_to(capture, capture->overwritten);
    }
    drain(capture);
    end_fragment(capture);
    if (!trace_files_check(capture->file->files, error)) {
        return false;
    }
    bool adds_up = sink_disable(&capture->sink) && capture->position == bytes_stored(capture);
    if (!adds_up && !fault_stats_had_effect(capture->machine->platform)) {
        return fail(error,
                    "the sink stored %" PRIu64 " bytes, but its driver accounts for %" PRIu64
                    "; this is a fault in cssim",
                    bytes_stored(capture), capture->position);
    }
    return !capture->port_file ||
           run_directory_close(capture->file->files->run, &capture->port_file, error);
}

void capture_free(struct capture *capture)
{
    if (capture->port_file) {
        (void)fclose(capture->port_file);
    }
    g_queue_clear(&capture->cuts);
    sink_clear(&capture->sink);
    g_free(capture);
}
