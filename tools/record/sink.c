#include "record/sink.h"

enum {
    /* Room for an ETR's write buffer, and for the cycles that polling itself takes. */
    SMALLEST_DRAINED_BUFFER = 128 << 10,
    BUFFER_BYTES_PER_REGISTER_CYCLE = 1024,
    READ_WORDS = 1024,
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

bool sink_plan_make(const struct description *description, size_t node, bool was_named,
                    uint64_t wrap_size, bool software_fifo, struct sink_plan *plan, GError **error)
{
    const struct cssim_node_config *config = description_node(description, node);
    bool is_in_memory = uses_memory(config->kind);

    if (wrap_size && !is_in_memory) {
        return fail(error,
                    "-m sizes a buffer in memory, and %s has its own; use --set %s.ram-size=SIZE",
                    config->name, config->name);
    }
    if (software_fifo && wrap_size) {
        return fail(error, "-m makes a buffer that wraps and --software-fifo one that does not; "
                           "give only one of them");
    }
    if (software_fifo && config->kind == CSSIM_KIND_TRBE) {
        return fail(error, "%s has no software FIFO; leave that out, or name a TMC with -e",
                    config->name);
    }
    if (software_fifo && cssim_node_config_get(config, "scatter-gather")) {
        return fail(error,
                    "a software FIFO cannot use scatter-gather; add --set %s.scatter-gather=off",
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
    return true;
}

/* With scatter-gather the pages lie in reverse order, and the table after them. */
static void make_buffer(struct sink *sink, const struct cssim_node_config *node)
{
    uint64_t size = sink->plan.buffer_size;
    uint64_t page_count = size / CSSIM_FW_PAGE_BYTES;
    uint64_t start = ram_add(sink->ram, size + cssim_fw_table_bytes(size));

    sink->buffer = (struct cssim_fw_etr_buffer){
        start, size, NULL, (unsigned)cssim_node_config_get(node, "max-burst-size")};
    if (!cssim_node_config_get(node, "scatter-gather")) {
        return;
    }
    sink->buffer.pages = sink->pages = g_new(uint64_t, page_count);
    sink->buffer.address += size;
    for (uint64_t page = 0; page < page_count; page++) {
        sink->pages[page] = start + (page_count - 1 - page) * CSSIM_FW_PAGE_BYTES;
    }
    cssim_fw_table_fill(&sink->buffer, (void *)ram_find(sink->ram, start + size, 0));
}

static enum cssim_fw_status enable(struct sink *sink)
{
    if (sink->kind == CSSIM_KIND_TRBE) {
        return cssim_fw_trbe_enable(sink->device, sink->buffer.address, sink->buffer.size);
    }
    enum cssim_fw_status status = cssim_fw_claim(sink->device);
    return status != CSSIM_FW_OK
               ? status
               : cssim_fw_tmc_enable(sink->device,
                                     sink->plan.is_software_fifo ? CSSIM_FW_TMC_SOFTWARE_FIFO
                                                                 : CSSIM_FW_TMC_CIRCULAR,
                                     uses_memory(sink->kind) ? &sink->buffer : NULL);
}

bool sink_enable(struct sink *sink, const struct sink_plan *plan, struct machine *machine,
                 struct ram *ram, GError **error)
{
    const struct cssim_node_config *node = description_node(machine->description, plan->node);

    *sink = (struct sink){*plan, node->kind, machine_device(machine, plan->node), ram};
    if (uses_memory(node->kind)) {
        make_buffer(sink, node);
    }
    return machine_check(machine, plan->node, enable(sink), error);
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

void sink_read(struct sink *sink, void (*take)(void *context, const uint8_t *bytes, uint64_t size),
               void *context)
{
    uint32_t words[READ_WORDS];

    if (!uses_memory(sink->kind) || sink->plan.is_software_fifo) {
        for (size_t count = READ_WORDS; count == READ_WORDS;) {
            count = cssim_fw_tmc_read(sink->device, words, READ_WORDS);
            take(context, (const uint8_t *)words, count * sizeof(uint32_t));
        }
        return;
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
}

bool sink_disable(struct sink *sink)
{
    if (sink->kind == CSSIM_KIND_TRBE) {
        cssim_fw_trbe_disable(sink->device);
        return !cssim_fw_trbe_has_failed(sink->device);
    }
    bool has_failed = cssim_fw_tmc_has_memory_error(sink->device);
    cssim_fw_tmc_disable(sink->device);
    cssim_fw_release(sink->device);
    return !has_failed;
}

void sink_clear(struct sink *sink)
{
    g_free(sink->pages);
}
