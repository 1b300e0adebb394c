#include "record/capture.h"

#include <inttypes.h>

enum {
    /* A sink stores less than 5 bytes a cycle, so polling this often drains it by half full. */
    BUFFER_BYTES_PER_POLL_CYCLE = 10,
    /* Room for an ETR's write buffer, and for the cycles that polling itself takes. */
    SMALLEST_DRAINED_BUFFER = 128 << 10,
    BUFFER_BYTES_PER_REGISTER_CYCLE = 1024,
    READ_WORDS = 1024,
};

struct capture {
    struct machine *machine;
    struct capture_plan plan;
    struct trace_files *files;
    struct cssim_fw_device sink;
    bool is_etr;
    struct cssim_fw_etr_buffer buffer;
    uint64_t *pages;
    uint64_t read_offset;
    uint64_t next_poll;
    /* In a buffer that wraps: the bytes stored at each cut that may still be in it. */
    GQueue cuts;
    uint64_t position; /* the bytes stored before the next one that is read out */
    bool is_truncated;
};

static uint64_t drained_buffer_size(const struct description *description,
                                    const struct cssim_node_config *etr)
{
    const struct cssim_node_config *bus =
        description_node(description, (size_t)description_find(description, "bus"));
    uint64_t size = MAX(cssim_node_config_get(etr, "buffer-size"), SMALLEST_DRAINED_BUFFER);

    size =
        MAX(size, cssim_node_config_get(bus, "register-cycles") * BUFFER_BYTES_PER_REGISTER_CYCLE);
    return size + -size % CSSIM_FW_PAGE_BYTES;
}

bool capture_plan_make(const struct description *description, size_t sink, bool sink_was_named,
                       uint64_t wrap_size, bool software_fifo, struct capture_plan *plan,
                       GError **error)
{
    const struct cssim_node_config *node = description_node(description, sink);
    bool is_etr = node->kind == CSSIM_KIND_ETR;

    if (wrap_size && !is_etr) {
        return fail(error,
                    "-m sizes a buffer in memory, and %s has its own; use --set %s.ram-size=SIZE",
                    node->name, node->name);
    }
    if (software_fifo && wrap_size) {
        return fail(error, "-m makes a buffer that wraps and --software-fifo one that does not; "
                           "give only one of them");
    }
    if (software_fifo && cssim_node_config_get(node, "scatter-gather")) {
        return fail(error,
                    "a software FIFO cannot use scatter-gather; add --set %s.scatter-gather=off",
                    node->name);
    }
    software_fifo |= !is_etr && !sink_was_named;
    *plan = (struct capture_plan){
        .sink = sink,
        .mode = software_fifo ? CSSIM_FW_TMC_SOFTWARE_FIFO : CSSIM_FW_TMC_CIRCULAR,
        .wraps = is_etr ? wrap_size != 0 : !software_fifo,
        .buffer_size = cssim_node_config_get(node, "ram-size"),
    };
    if (is_etr) {
        plan->buffer_size = wrap_size ? wrap_size : drained_buffer_size(description, node);
    }
    return true;
}

/* With scatter-gather the pages lie in reverse order, and the table after them. */
static void make_buffer(struct capture *capture, const struct cssim_node_config *etr)
{
    uint64_t size = capture->plan.buffer_size;
    uint64_t page_count = size / CSSIM_FW_PAGE_BYTES;

    machine_add_memory(capture->machine, size + cssim_fw_table_bytes(size));
    capture->buffer = (struct cssim_fw_etr_buffer){
        MACHINE_MEMORY_BASE, size, NULL, (unsigned)cssim_node_config_get(etr, "max-burst-size")};
    if (!cssim_node_config_get(etr, "scatter-gather")) {
        return;
    }
    capture->buffer.pages = capture->pages = g_new(uint64_t, page_count);
    capture->buffer.address += size;
    for (uint64_t page = 0; page < page_count; page++) {
        capture->pages[page] = MACHINE_MEMORY_BASE + (page_count - 1 - page) * CSSIM_FW_PAGE_BYTES;
    }
    cssim_fw_table_fill(&capture->buffer, (void *)(capture->machine->memory + size));
}

static void plan_next_poll(struct capture *capture)
{
    capture->next_poll = capture->plan.wraps
                             ? UINT64_MAX
                             : cssim_platform_now(capture->machine->platform) +
                                   capture->plan.buffer_size / BUFFER_BYTES_PER_POLL_CYCLE;
}

struct capture *capture_start(struct machine *machine, const struct capture_plan *plan,
                              struct trace_files *files, GError **error)
{
    const struct cssim_node_config *node = description_node(machine->description, plan->sink);
    struct capture *capture = g_new0(struct capture, 1);

    capture->machine = machine;
    capture->plan = *plan;
    capture->files = files;
    capture->sink = machine_device(machine, plan->sink);
    capture->is_etr = node->kind == CSSIM_KIND_ETR;
    if (capture->is_etr) {
        make_buffer(capture, node);
    }
    if (!machine_check(machine, plan->sink, cssim_fw_claim(capture->sink), error) ||
        !machine_check(machine, plan->sink,
                       cssim_fw_tmc_enable(capture->sink, plan->mode,
                                           capture->is_etr ? &capture->buffer : NULL),
                       error)) {
        capture_free(capture);
        return NULL;
    }
    plan_next_poll(capture);
    return capture;
}

/* No register says how often a buffer has wrapped, so losses are counted from the model. */
static uint64_t bytes_stored(const struct capture *capture)
{
    return cssim_platform_counter(capture->machine->platform, capture->plan.sink, "bytes_stored");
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
    trace_files_end_fragment(capture->files, capture->is_truncated);
    capture->is_truncated = false;
}

static void deliver(struct capture *capture, const uint8_t *bytes, uint64_t size)
{
    while (size > 0) {
        uint64_t part = MIN(size, first_cut(capture) - capture->position);
        trace_files_append(capture->files, bytes, part);
        capture->position += part;
        bytes += part;
        size -= part;
        if (capture->position == first_cut(capture)) {
            forget_cuts_up_to(capture, capture->position);
            end_fragment(capture);
        }
    }
}

static void read_memory(struct capture *capture, uint64_t size)
{
    while (size > 0) {
        uint64_t offset = capture->read_offset;
        uint64_t inside = offset % CSSIM_FW_PAGE_BYTES;
        uint64_t part = MIN(size, CSSIM_FW_PAGE_BYTES - inside);
        uint64_t place = capture->pages ? capture->pages[offset / CSSIM_FW_PAGE_BYTES] -
                                              MACHINE_MEMORY_BASE + inside
                                        : offset;
        deliver(capture, capture->machine->memory + place, part);
        capture->read_offset = (offset + part) % capture->buffer.size;
        size -= part;
    }
}

static void read_out(struct capture *capture)
{
    uint32_t words[READ_WORDS];
    size_t count = READ_WORDS;

    if (capture->is_etr && capture->plan.mode == CSSIM_FW_TMC_CIRCULAR) {
        uint64_t size = capture->buffer.size;
        uint64_t end = cssim_fw_etr_write_offset(capture->sink, &capture->buffer) % size;
        if (capture->plan.wraps && cssim_fw_tmc_has_wrapped(capture->sink)) {
            capture->read_offset = end;
            read_memory(capture, size);
        } else {
            read_memory(capture, (end + size - capture->read_offset) % size);
        }
        return;
    }
    while (count == READ_WORDS) {
        count = cssim_fw_tmc_read(capture->sink, words, READ_WORDS);
        deliver(capture, (const uint8_t *)words, count * sizeof(uint32_t));
    }
}

static void drain(struct capture *capture)
{
    if (!capture->plan.wraps) {
        read_out(capture);
        plan_next_poll(capture);
    }
}

static void drain_if_due(struct capture *capture)
{
    if (cssim_platform_now(capture->machine->platform) >= capture->next_poll) {
        drain(capture);
    }
}

void capture_run(struct capture *capture, size_t source, const struct cssim_flow *flow)
{
    struct cssim_platform *platform = capture->machine->platform;

    machine_feed(capture->machine, source, flow);
    for (drain_if_due(capture); cssim_platform_busy(platform, source); drain_if_due(capture)) {
        cssim_platform_run(platform, capture->next_poll - cssim_platform_now(platform));
    }
}

static void flush(struct capture *capture, bool then_stop)
{
    cssim_fw_tmc_begin_flush(capture->sink, then_stop);
    while (!cssim_fw_tmc_has_flushed(capture->sink)) {
        drain_if_due(capture);
    }
}

void capture_cut(struct capture *capture)
{
    flush(capture, false);
    if (capture->plan.wraps) {
        uint64_t stored = bytes_stored(capture);
        forget_cuts_up_to(capture, stored - MIN(stored, capture->plan.buffer_size));
        g_queue_push_tail(&capture->cuts, GSIZE_TO_POINTER(stored));
    } else {
        drain(capture);
        end_fragment(capture);
    }
}

bool capture_finish(struct capture *capture, uint64_t *overwritten, GError **error)
{
    flush(capture, true);

    uint64_t stored = bytes_stored(capture);
    *overwritten = capture->plan.wraps ? stored - MIN(stored, capture->plan.buffer_size) : 0;
    if (*overwritten) {
        capture->position = *overwritten;
        capture->is_truncated = true;
        forget_cuts_up_to(capture, *overwritten);
    }
    read_out(capture);
    end_fragment(capture);
    bool has_failed = cssim_fw_tmc_has_memory_error(capture->sink);
    cssim_fw_tmc_disable(capture->sink);
    cssim_fw_release(capture->sink);
    if (has_failed || capture->position != stored) {
        return fail(error,
                    "the sink stored %" PRIu64 " bytes, but its driver accounts for %" PRIu64
                    "; this is a fault in cssim",
                    stored, capture->position);
    }
    return true;
}

void capture_free(struct capture *capture)
{
    g_queue_clear(&capture->cuts);
    g_free(capture->pages);
    g_free(capture);
}
