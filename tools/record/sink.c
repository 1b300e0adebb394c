#include "record/sink.h"

#include "cssim/trace_port.h"
#include "driver/system.h"
#include "formats/frames.h"

enum {
    /* Room for an ETR's write buffer, and for the cycles that polling itself takes. */
    SMALLEST_DRAINED_BUFFER = 128 << 10,
    BUFFER_BYTES_PER_REGISTER_CYCLE = 1024,
    READ_WORDS = 1024,
    /* More than a word of flow makes, with any sync, timestamp and cycle count. */
    MOST_BYTES_A_WORD = 64,
};

static bool uses_memory(enum cssim_kind kind)
{
    return kind == CSSIM_KIND_ETR || kind == CSSIM_KIND_TRBE;
}

static uint64_t drained_buffer_size(const struct description *description,
                                    const struct cssim_node_config *node)
{
    uint64_t size = MAX(cssim_node_config_get(node, "buffer-size"), SMALLEST_DRAINED_BUFFER);

    size = MAX(size, description_setting(description, CSSIM_KIND_BUS, "register-cycles") *
                         BUFFER_BYTES_PER_REGISTER_CYCLE);
    return size + -size % CSSIM_FW_PAGE_BYTES;
}

static bool plan_port(const struct cssim_node_config *tpiu, bool has_buffer_options,
                      struct sink_plan *plan, GError **error)
{
    if (has_buffer_options) {
        return fail(error,
                    "%s has no buffer, and its file holds the whole trace; give it no size and "
                    "no software FIFO",
                    tpiu->name);
    }
    plan->buffer_size = cssim_node_config_get(tpiu, "probe-size");
    return cssim_node_config_get(tpiu, "port-clock") > 0 ||
           fail(error, "%s has no clock, so no trace can leave it; set %s.port-clock", tpiu->name,
                tpiu->name);
}

/* Stopping it flushes the trace unit's FIFO into a buffer that may be half full. */
static bool can_stop_in_time(const struct description *description,
                             const struct cssim_node_config *etb, GError **error)
{
    for (guint i = 0; i < description->nodes->len; i++) {
        const struct cssim_node_config *unit = description_node(description, i);
        if (node_is_source(unit) &&
            4 * cssim_node_config_get(unit, "fifo-size") > cssim_node_config_get(etb, "ram-size")) {
            return fail(error,
                        "%s is too small to be read out without loss; make %s.ram-size at least 4 "
                        "times %s.fifo-size",
                        etb->name, etb->name, unit->name);
        }
    }
    return true;
}

bool sink_plan_make(const struct description *description, size_t node, bool was_named,
                    uint64_t wrap_size, bool software_fifo, struct sink_plan *plan, GError **error)
{
    const struct cssim_node_config *config = description_node(description, node);
    bool is_in_memory = uses_memory(config->kind);

    *plan = (struct sink_plan){.node = node};
    if (config->kind == CSSIM_KIND_TPIU) {
        return plan_port(config, wrap_size || software_fifo, plan, error);
    }
    if (wrap_size && !is_in_memory) {
        return fail(error,
                    "only a buffer in memory takes a size, and %s has its own; set %s.ram-size",
                    config->name, config->name);
    }
    if (software_fifo && wrap_size) {
        return fail(error, "a buffer that is given a size wraps, and a software FIFO does not; "
                           "ask for only one of them");
    }
    if (software_fifo && config->kind == CSSIM_KIND_TRBE) {
        return fail(error, "%s has no software FIFO; leave that out, or choose a TMC as the sink",
                    config->name);
    }
    if (software_fifo && cssim_node_config_get(config, "scatter-gather")) {
        return fail(error, "a software FIFO cannot use scatter-gather; set %s.scatter-gather=off",
                    config->name);
    }
    software_fifo |= !is_in_memory && !was_named;
    *plan = (struct sink_plan){
        .node = node,
        .is_software_fifo = software_fifo,
        .wraps = is_in_memory ? wrap_size != 0 : !software_fifo,
        .buffer_size = cssim_node_config_get(config, "ram-size"),
    };
    if (is_in_memory) {
        plan->buffer_size = wrap_size ? wrap_size : drained_buffer_size(description, config);
    }
    return config->kind != CSSIM_KIND_ETB10 || plan->wraps ||
           can_stop_in_time(description, config, error);
}

/* Makes a flat buffer into pages in reverse order, with the table after them. */
static void scatter_pages(struct sink *sink, struct cssim_fw_etr_buffer *buffer)
{
    uint64_t page_count = buffer->size / CSSIM_FW_PAGE_BYTES;

    buffer->pages = sink->pages = g_new(uint64_t, page_count);
    for (uint64_t page = 0; page < page_count; page++) {
        sink->pages[page] = buffer->address + (page_count - 1 - page) * CSSIM_FW_PAGE_BYTES;
    }
    buffer->address += buffer->size;
}

static void make_buffer(struct sink *sink, const struct cssim_node_config *node)
{
    uint64_t size = sink->plan.buffer_size;
    size_t table_bytes = MAX(cssim_fw_table_bytes(size), cssim_fw_catu_table_bytes(size));

    sink->buffer =
        (struct cssim_fw_etr_buffer){ram_add(sink->ram, size + table_bytes), size, NULL,
                                     (unsigned)cssim_node_config_get(node, "max-burst-size")};
    if (cssim_node_config_get(node, "scatter-gather")) {
        scatter_pages(sink, &sink->buffer);
        cssim_fw_table_fill(&sink->buffer, (void *)ram_find(sink->ram, sink->buffer.address, 0));
    }
}

/* Like Linux, it prefers the ETR's own table. The CATU then passes addresses through. */
static enum cssim_fw_status enable_catu(struct sink *sink)
{
    struct cssim_fw_device catu = machine_device(sink->machine, (size_t)sink->catu);
    struct cssim_fw_etr_buffer mapped = sink->buffer;
    bool translates = !sink->buffer.pages;
    enum cssim_fw_status status = cssim_fw_claim(catu);

    if (translates) {
        scatter_pages(sink, &mapped);
        cssim_fw_catu_table_fill(&mapped, (void *)ram_find(sink->ram, mapped.address, 0));
        sink->buffer.address = CSSIM_FW_CATU_INPUT;
    }
    return status != CSSIM_FW_OK ? status : cssim_fw_catu_enable(catu, translates ? &mapped : NULL);
}

static enum cssim_fw_status enable(struct sink *sink)
{
    if (sink->kind == CSSIM_KIND_TRBE) {
        return cssim_fw_trbe_enable(sink->device, sink->buffer.address, sink->buffer.size);
    }
    enum cssim_fw_status status = cssim_fw_claim(sink->device);
    if (status != CSSIM_FW_OK) {
        return status;
    }
    if (sink->kind == CSSIM_KIND_ETB10 || sink->kind == CSSIM_KIND_TPIU) {
        (sink->kind == CSSIM_KIND_TPIU ? cssim_fw_tpiu_enable
                                       : cssim_fw_etb10_enable)(sink->device);
        return CSSIM_FW_OK;
    }
    return cssim_fw_tmc_enable(sink->device,
                               sink->plan.is_software_fifo ? CSSIM_FW_TMC_SOFTWARE_FIFO
                                                           : CSSIM_FW_TMC_CIRCULAR,
                               uses_memory(sink->kind) ? &sink->buffer : NULL);
}

bool sink_enable(struct sink *sink, const struct sink_plan *plan, struct machine *machine,
                 struct ram *ram, GError **error)
{
    const struct cssim_node_config *node = description_node(machine->description, plan->node);

    *sink = (struct sink){*plan, node->kind, machine_device(machine, plan->node),
                          ram,   machine,    description_catu_of(machine->description, plan->node)};
    if (node->kind == CSSIM_KIND_TPIU) {
        sink->port = g_byte_array_new();
    }
    if (uses_memory(node->kind)) {
        make_buffer(sink, node);
    }
    return (sink->catu < 0 ||
            machine_check(machine, (size_t)sink->catu, enable_catu(sink), error)) &&
           machine_check(machine, plan->node, enable(sink), error);
}

void sink_begin_flush(struct sink *sink, bool then_stop)
{
    if (sink->kind == CSSIM_KIND_TRBE) {
        cssim_fw_trbe_flush(sink->device);
    } else {
        cssim_fw_tmc_begin_flush(sink->device, then_stop);
    }
}

bool sink_has_flushed(struct sink *sink)
{
    return sink->kind == CSSIM_KIND_TRBE || cssim_fw_tmc_has_flushed(sink->device);
}

/* Moves the read offset to the oldest unread byte, and returns how many there are. */
static uint64_t find_unread(struct sink *sink)
{
    bool is_trbe = sink->kind == CSSIM_KIND_TRBE;
    uint64_t size = sink->buffer.size;
    uint64_t end = (is_trbe ? cssim_fw_trbe_write_offset(sink->device)
                            : cssim_fw_etr_write_offset(sink->device, &sink->buffer)) %
                   size;

    if (sink->plan.wraps &&
        (is_trbe ? cssim_fw_trbe_has_wrapped : cssim_fw_tmc_has_wrapped)(sink->device)) {
        sink->read_offset = end;
        return size;
    }
    return (end + size - sink->read_offset) % size;
}

size_t sink_longest_run(const struct sink *sink)
{
    return sink->kind == CSSIM_KIND_ETB10 && !sink->plan.wraps
               ? sink->plan.buffer_size / 4 / MOST_BYTES_A_WORD
               : 0;
}

bool sink_needs_reading(struct sink *sink)
{
    return cssim_fw_etb10_words_held(sink->device) * sizeof(uint32_t) >= sink->plan.buffer_size / 4;
}

/* It can be read only while it is stopped. */
static void read_etb10(struct sink *sink,
                       void (*take)(void *context, const uint8_t *bytes, uint64_t size),
                       void *context)
{
    bool was_running = !cssim_fw_has_stopped(sink->device);
    uint32_t words[READ_WORDS];

    cssim_fw_tmc_begin_flush(sink->device, true);
    for (uint32_t reads = 0; !cssim_fw_tmc_has_flushed(sink->device); reads++) {
        if (reads == sink->device.io->poll_limit) {
            return;
        }
    }
    cssim_fw_tmc_disable(sink->device);
    cssim_fw_etb10_rewind(sink->device);
    for (size_t left = cssim_fw_etb10_words_held(sink->device), count; left > 0; left -= count) {
        count = MIN(left, READ_WORDS);
        cssim_fw_etb10_read(sink->device, words, count);
        take(context, (const uint8_t *)words, count * sizeof(uint32_t));
    }
    if (was_running) {
        cssim_fw_etb10_enable(sink->device);
    }
}

static void read_port(struct sink *sink,
                      void (*take)(void *context, const uint8_t *bytes, uint64_t size),
                      void *context)
{
    static const uint8_t frame_sync[] = {0xFF, 0xFF, 0xFF, 0x7F};
    GByteArray *port = g_byte_array_set_size(sink->port, (guint)sink->plan.buffer_size);

    g_byte_array_set_size(port,
                          (guint)cssim_trace_port_read(sink->machine->platform, sink->plan.node,
                                                       port->data, port->len));
    for (size_t at = 0; at + FRAME_BYTES <= port->len;) {
        bool is_sync = memcmp(port->data + at, frame_sync, sizeof(frame_sync)) == 0;
        take(context, port->data + at, is_sync ? 0 : FRAME_BYTES);
        at += is_sync ? sizeof(frame_sync) : FRAME_BYTES;
    }
}

bool sink_read(struct sink *sink, void (*take)(void *context, const uint8_t *bytes, uint64_t size),
               void *context)
{
    uint32_t words[READ_WORDS];

    if (sink->kind == CSSIM_KIND_ETB10 || sink->kind == CSSIM_KIND_TPIU) {
        (sink->kind == CSSIM_KIND_TPIU ? read_port : read_etb10)(sink, take, context);
        return true;
    }
    if (!uses_memory(sink->kind) || sink->plan.is_software_fifo) {
        for (size_t count = READ_WORDS; count == READ_WORDS;) {
            count = cssim_fw_tmc_read(sink->device, words, READ_WORDS);
            /* A TMC that is disabled never says that there is no more. */
            sink->read_offset += count * sizeof(uint32_t);
            if (sink->read_offset >
                cssim_platform_counter(sink->machine->platform, sink->plan.node, "bytes_stored")) {
                return false;
            }
            take(context, (const uint8_t *)words, count * sizeof(uint32_t));
        }
        return true;
    }
    for (uint64_t left = find_unread(sink), part; left > 0; left -= part) {
        uint64_t offset = sink->read_offset;
        uint64_t inside = offset % CSSIM_FW_PAGE_BYTES;
        uint64_t address = sink->pages ? sink->pages[offset / CSSIM_FW_PAGE_BYTES] + inside
                                       : sink->buffer.address + offset;
        part = MIN(left, CSSIM_FW_PAGE_BYTES - inside);
        take(context, ram_find(sink->ram, address, part), part);
        sink->read_offset = (offset + part) % sink->buffer.size;
    }
    return true;
}

bool sink_disable(struct sink *sink)
{
    if (sink->kind == CSSIM_KIND_TRBE) {
        cssim_fw_trbe_disable(sink->device);
        return !cssim_fw_trbe_has_failed(sink->device);
    }
    bool has_failed = false;
    if (sink->kind != CSSIM_KIND_TPIU) {
        has_failed = cssim_fw_tmc_has_memory_error(sink->device);
        cssim_fw_tmc_disable(sink->device);
    }
    cssim_fw_release(sink->device);
    if (sink->catu >= 0) {
        cssim_fw_catu_disable(machine_device(sink->machine, (size_t)sink->catu));
        cssim_fw_release(machine_device(sink->machine, (size_t)sink->catu));
    }
    return !has_failed;
}

void sink_clear(struct sink *sink)
{
    g_clear_pointer(&sink->port, g_byte_array_unref);
    g_free(sink->pages);
}
