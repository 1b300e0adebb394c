/* Gives a protocol each word of the flow, and decides what an overflow loses. */
#include "core/platform.h"
#include "sources/trace_unit.h"

#include <string.h>

static struct writer begin_writing(struct trace_unit *unit, uint64_t now, size_t level)
{
    uint8_t *start = fifo_reserve(&unit->state.fifo);
    return (struct writer){unit, start, start, now, level};
}

static struct writer begin_writing_now(struct trace_unit *unit)
{
    return begin_writing(unit, unit->node.platform->now, fifo_level(&unit->state.fifo));
}

static void end_writing(const struct writer *writer)
{
    struct unit_state *state = &writer->unit->state;
    size_t size = (size_t)(writer->out - writer->start);

    if (state->overflowed) {
        state->bytes_lost += size;
    } else {
        state->fifo.tail += size;
        state->peak_level = max_u64(state->peak_level, writer->level + size);
    }
}

static uint64_t offset_of(const struct writer *writer)
{
    return fifo_written(&writer->unit->state.fifo) + (uint64_t)(writer->out - writer->start);
}

void cssim_writer_mark(const struct writer *writer, enum cssim_mark_type type, uint64_t position)
{
    struct unit_state *state = &writer->unit->state;
    state->marks[state->mark_count++] =
        (struct cssim_mark){type, offset_of(writer), position, state->fifo.id};
}

void cssim_writer_begin_sync(const struct writer *writer, enum cssim_mark_type type)
{
    struct trace_unit *unit = writer->unit;

    cssim_writer_mark(writer, type, cpu_position(&unit->state.cpu));
    unit->state.sync_due = unit->sync_period ? offset_of(writer) + unit->sync_period : NEVER;
}

bool cssim_writer_wants_sync(const struct writer *writer)
{
    uint64_t offset = offset_of(writer);
    uint64_t due = writer->unit->state.sync_due;

    /* After a second period without a quiet moment it waits no longer. */
    return !writer->unit->state.overflowed && offset >= due &&
           (writer_is_quiet(writer) || offset - due >= writer->unit->sync_period);
}

static void restart(struct writer *writer)
{
    writer->unit->state.overflowed = false;
    writer->unit->protocol->restart(writer);
}

static void run_event(struct writer *writer)
{
    struct cpu *cpu = &writer->unit->state.cpu;
    struct cssim_event event;
    size_t words = cssim_event_unpack(cpu->word, (size_t)(cpu->end - cpu->word), &event);

    if (words == 0) {
        cpu->bad_flows++;
        cpu->word = cpu->end;
        return;
    }
    if (writer->unit->active && event.type == CSSIM_EVENT_PACKETS) {
        memcpy(writer->out, event.packets, event.packet_bytes);
        writer->out += event.packet_bytes;
    } else if (writer->unit->active) {
        writer->unit->protocol->trace_event(writer, &event);
    }
    cssim_cpu_run_event(cpu, &event, words);
}

static bool is_packet(const struct cssim_mark *mark)
{
    return mark->type != CSSIM_MARK_VIEW_OFF && mark->type != CSSIM_MARK_VIEW_ON;
}

/* Takes back the marks of packets that are dropped. */
static void drop_marks(struct unit_state *state, size_t first)
{
    const size_t count = state->mark_count;

    state->mark_count = first;
    for (size_t i = first; i < count; i++) {
        if (!is_packet(&state->marks[i])) {
            state->marks[state->mark_count++] = state->marks[i];
        }
    }
}

void cssim_unit_run_word(struct trace_unit *unit, uint64_t now, size_t level)
{
    struct unit_state *state = &unit->state;
    struct cpu *cpu = &state->cpu;
    struct writer writer = begin_writing(unit, now, level);
    bool drained = level < ATB_BYTES;
    uint64_t position = cpu_position(cpu);
    size_t mark_count = state->mark_count;
    unsigned atoms = unit->protocol->held_atoms(unit);

    if (unit->active && state->overflowed && drained &&
        !(unit->protocol->ignores_details && cpu_is_at_detail(cpu))) {
        restart(&writer);
    }
    if (*cpu->word >= cpu->block_count) {
        run_event(&writer);
    } else {
        const struct cssim_block *block = &cpu->blocks[*cpu->word];
        if (unit->active) {
            unit->protocol->trace_block(&writer, block);
        }
        cpu_run_block(cpu, block);
        unit_skip_details(unit, cpu);
    }

    size_t size = (size_t)(writer.out - writer.start);
    bool overflows = !unit->stalls && !state->overflowed && !drained && size > 0 &&
                     level + size > unit_fifo_size(unit);
    if (overflows) {
        state->bytes_lost += size;
        drop_marks(state, mark_count);
        writer.out = writer.start;
        unit->protocol->overflow(&writer, atoms, position);
    }
    end_writing(&writer);
    state->overflowed |= overflows;
}

void cssim_unit_start(struct trace_unit *unit, uint8_t trace_id)
{
    struct writer writer = begin_writing_now(unit);

    unit->active = true;
    unit->state.fifo.id = trace_id;
    /* Enabled again with no room for the sync: go on as after an overflow. */
    unit->state.overflowed = writer.level >= unit_fifo_size(unit);
    if (!unit->state.overflowed) {
        restart(&writer);
    }
    end_writing(&writer);
    cssim_unit_report(unit);
}

static void push_out(struct trace_unit *unit, void (*flush)(struct writer *writer))
{
    struct writer writer = begin_writing_now(unit);

    /* However often a blocked unit is flushed, it must not outgrow its storage. */
    if (unit->active && writer.level < unit_fifo_size(unit) + FIFO_SLACK) {
        flush(&writer);
    }
    end_writing(&writer);
    fifo_push_out(&unit->state.fifo);
    cssim_unit_report(unit);
}

void cssim_unit_stop(struct trace_unit *unit)
{
    push_out(unit, unit->protocol->finish ? unit->protocol->finish : unit->protocol->flush);
    unit->active = false;
    unit->stalls = false;
    unit->must_step = false;
}

void cssim_unit_flush(struct trace_unit *unit)
{
    push_out(unit, unit->protocol->flush);
}

void cssim_unit_attend(struct trace_unit *unit)
{
    struct writer writer = begin_writing_now(unit);

    if (unit->active) {
        unit->protocol->attend(&writer, unit->inputs);
    }
    unit->inputs = 0;
    end_writing(&writer);
    cssim_unit_report(unit);
}

void cssim_unit_report(struct trace_unit *unit)
{
    const struct cssim_observer *observer = &unit->node.platform->observer;
    struct unit_state *state = &unit->state;
    size_t size = fifo_written(&state->fifo) - unit->bytes_reported;

    for (const struct cssim_mark *next = state->marks; next < state->marks + state->mark_count;
         next++) {
        *(next->type == CSSIM_MARK_OVERFLOW ? &unit->overflows : &unit->syncs) += is_packet(next);
        if (observer->mark) {
            observer->mark(observer->context, unit->node.index, next);
        }
    }
    state->mark_count = 0;
    if (observer->trace_written && size > 0) {
        observer->trace_written(observer->context, unit->node.index,
                                state->fifo.bytes + state->fifo.tail - size, size);
    }
    unit->bytes_reported += size;
}
