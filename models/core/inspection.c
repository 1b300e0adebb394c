/* What a debugger and a waveform see of a platform. */
#include "core/custom.h"
#include "core/platform.h"
#include "sinks/tmc.h"
#include "sinks/trbe.h"
#include "sources/trace_unit.h"

#include <string.h>

static struct node *model_at(const struct cssim_platform *platform, uint64_t address,
                             unsigned *offset)
{
    struct cssim_register_place place;

    if (!cssim_platform_locate(platform, address, &place) ||
        cssim_custom_component(platform->nodes[place.node])) {
        return NULL;
    }
    *offset = place.offset;
    return platform->nodes[place.node];
}

/* A read changes only the struct of its node, or of one on the way to memory. */
static void copy_structs(struct cssim_platform *platform, const struct node *reader, bool back)
{
    uint8_t *copy = platform->scratch;

    for (size_t i = 0; i < platform->node_count; i++) {
        struct node *node = platform->nodes[i];
        if (node == reader || cssim_kind_uses_memory(node->config.kind)) {
            memcpy(back ? (void *)node : copy, back ? (void *)copy : node, node->type->size);
            copy += node->type->size;
        }
    }
}

bool cssim_platform_peek(struct cssim_platform *platform, uint64_t address, uint32_t *value)
{
    unsigned offset;
    struct node *node = model_at(platform, address, &offset);

    *value = 0;
    if (node) {
        copy_structs(platform, node, false);
        *value = cssim_registers_read(node, offset);
        copy_structs(platform, node, true);
    }
    return node != NULL;
}

bool cssim_platform_poke(struct cssim_platform *platform, uint64_t address, uint32_t value)
{
    unsigned offset;
    struct node *node = model_at(platform, address, &offset);

    if (node) {
        cssim_registers_write(node, offset, value);
        cssim_engine_refresh(node);
    }
    return node != NULL;
}

static void peek_buffer(const struct tmc_store *store,
                        void (*take)(void *context, const uint8_t *data, size_t size),
                        void *context)
{
    const struct trace_buffer *buffer = &store->buffer;
    const struct cssim_memory *memory = &buffer->memory;
    struct trace_buffer emptied = *buffer;
    bool is_readable = !cssim_buffer_restart(&emptied).failed && memory->read;
    struct buffer_cursor cursor = buffer->has_wrapped ? buffer->write : emptied.write;
    uint8_t bytes[PAGE_BYTES];

    /* A table that has been changed since may never lead to the write pointer. */
    for (uint64_t done = 0; is_readable && done < store->bytes_stored;) {
        uint64_t ahead = buffer->write.address - cursor.address;
        if (ahead == 0 && (done > 0 || !buffer->has_wrapped)) {
            return;
        }
        size_t part = min_u64(min_u64(ahead ? ahead : UINT64_MAX, cursor.page_end - cursor.address),
                              PAGE_BYTES - cursor.address % PAGE_BYTES);
        if (part == 0 || !memory->read(memory->context, cursor.address, bytes, part)) {
            return;
        }
        take(context, bytes, part);
        done += part;
        is_readable = !cssim_buffer_move(buffer, &cursor, part).failed;
    }
}

struct cssim_sink_state cssim_platform_peek_sink(struct cssim_platform *platform, size_t node,
                                                 void (*take)(void *context, const uint8_t *data,
                                                              size_t size),
                                                 void *context)
{
    const struct node *sink = platform->nodes[node];

    if (sink->config.kind == CSSIM_KIND_TRBE && !cssim_custom_component(sink)) {
        return (struct cssim_sink_state){false, cssim_trbe_peek(sink, take, context)};
    }
    if (sink->type->tick != cssim_tmc_tick || sink->config.kind == CSSIM_KIND_TPIU) {
        return (struct cssim_sink_state){0};
    }
    const struct tmc_store *store = &((const struct tmc *)sink)->store;
    copy_structs(platform, sink, false);
    peek_buffer(store, take, context);
    copy_structs(platform, sink, true);
    return (struct cssim_sink_state){!store->formatter.bypass, store->buffer.has_wrapped};
}

struct cssim_atb cssim_platform_link(const struct cssim_platform *platform, size_t link)
{
    struct cssim_atb shown;

    atb_show(&platform->wires[link], &shown);
    return shown;
}

static struct cssim_gauge *add_trace_unit(struct cssim_gauge *gauge, const struct trace_unit *unit)
{
    static const char *const flushes[] = {
        [UNIT_FLUSH_NONE] = "none", [UNIT_FLUSH_PUSHING] = "pushing", [UNIT_FLUSH_DONE] = "done"};
    static const char *const states[] = {"idle", "tracing", "overflowed"};
    unsigned state = unit->active ? 1U + unit->state.overflowed : 0;

    *gauge++ = (struct cssim_gauge){"state", state, states[state]};
    *gauge++ = (struct cssim_gauge){"flush", unit->flush, flushes[unit->flush]};
    *gauge++ = (struct cssim_gauge){"fifo_bytes", fifo_level(&unit->state.fifo)};
    return gauge;
}

static struct cssim_gauge *add_tmc(struct cssim_gauge *gauge, const struct tmc *tmc)
{
    static const char *const states[] = {
        [TMC_DISABLED] = "disabled", [TMC_RUNNING] = "running",     [TMC_STOPPING] = "stopping",
        [TMC_STOPPED] = "stopped",   [TMC_DISABLING] = "disabling", [TMC_DRAINING] = "draining"};
    static const char *const flushes[] = {
        [TMC_FLUSH_NONE] = "none", [TMC_FLUSH_INPUT] = "input", [TMC_FLUSH_OUTPUT] = "output"};

    *gauge++ = (struct cssim_gauge){"state", tmc->state, states[tmc->state]};
    *gauge++ = (struct cssim_gauge){"flush", tmc->flush, flushes[tmc->flush]};
    *gauge++ = (struct cssim_gauge){"buffer_bytes", tmc->store.buffer.level};
    if (tmc_has_writer(tmc)) {
        *gauge++ = (struct cssim_gauge){"fifo_bytes", etr_level(&tmc->store.writer)};
        *gauge++ = (struct cssim_gauge){"bursts_outstanding", tmc->store.writer.outstanding};
    }
    return gauge;
}

size_t cssim_platform_gauges(const struct cssim_platform *platform, size_t node,
                             struct cssim_gauge gauges[CSSIM_MAX_GAUGES])
{
    static const char *const queues[CSSIM_MAX_PORTS] = {"in0_beats", "in1_beats", "in2_beats",
                                                        "in3_beats", "in4_beats", "in5_beats",
                                                        "in6_beats", "in7_beats"};
    const struct node *owner = platform->nodes[node];
    const struct node_type *type = owner->type;
    struct cssim_gauge *gauge = gauges;

    if (type->source == &cssim_unit_source) {
        gauge = add_trace_unit(gauge, (const struct trace_unit *)owner);
    } else if (type->tick == cssim_tmc_tick) {
        gauge = add_tmc(gauge, (const struct tmc *)owner);
    } else if (type->is_idle) {
        bool is_idle = type->is_idle(owner);
        *gauge++ = (struct cssim_gauge){"state", !is_idle, is_idle ? "idle" : "active"};
    }
    for (unsigned port = 0; port < type->info.inputs && type->info.outputs > 0; port++) {
        const struct atb_wire *wire = owner->inputs[port];
        if (wire->from && wire->inlet) {
            *gauge++ = (struct cssim_gauge){queues[port], wire->inlet->count};
        }
    }
    return (size_t)(gauge - gauges);
}
