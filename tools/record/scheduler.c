#include "record/scheduler.h"

/* No kernel runs, but exceptions need somewhere to go. */
#define VECTOR_BASE UINT64_C(0xFFFF800080010800)
#define ARMV7_VECTOR_BASE 0xFFFF0000U

enum {
    VECTOR_SYNCHRONOUS = 0x400,
    VECTOR_IRQ = 0x480,
    VECTORS_FROM_AARCH32 = 0x200,
    FIRST_TRACE_ID = 0x10,
    LAST_TRACE_ID = 0x6F,
    /* perf cannot decode an AUX record of 4 GiB. */
    LARGEST_FRAGMENT = 1 << 30,
};

enum thread_state {
    THREAD_UNSEEN,
    THREAD_STOPPED, /* by the start/stop filter */
    THREAD_STARTED,
};

/* Linux's IDs while they last, and then the odd ones. */
static uint8_t trace_id_for(size_t index)
{
    size_t even_ids = (LAST_TRACE_ID + 1 - FIRST_TRACE_ID) / 2;
    return (uint8_t)(FIRST_TRACE_ID + 2 * (index % even_ids) + index / even_ids);
}

static bool configure(struct scheduler *scheduler, GError **error)
{
    for (guint i = 0; i < scheduler->sources->len; i++) {
        size_t node = scheduler->route->sources[i];
        struct cssim_fw_device etm = machine_device(scheduler->machine, node);
        scheduler->options.trace_id = trace_id_for(i);
        if (!machine_check(
                scheduler->machine, node,
                machine_driver(scheduler->machine, node)->configure(etm, &scheduler->options),
                error)) {
            return false;
        }
        const struct cssim_node_config *sink =
            description_node(scheduler->machine->description, scheduler->route->sinks[i]);
        struct trace_source *source = &g_array_index(scheduler->sources, struct trace_source, i);
        *source = machine_describe_source(scheduler->machine, node);
        source->is_raw = sink->kind == CSSIM_KIND_TRBE;
        g_strlcpy(source->buffer, sink->name, sizeof(source->buffer));
    }
    return true;
}

struct scheduler *scheduler_new(struct machine *machine, struct ram *ram, const struct route *route,
                                const struct sink_plan *plans,
                                const struct cssim_fw_trace_options *options, GError **error)
{
    struct scheduler *scheduler = g_new(struct scheduler, 1);
    bool claimed = true;

    *scheduler = (struct scheduler){
        .machine = machine,
        .route = route,
        .plans = plans,
        .ram = ram,
        .captures = g_ptr_array_new_with_free_func((GDestroyNotify)capture_free),
        .options = *options,
        .sources = g_array_new(false, false, sizeof(struct trace_source)),
        .threads = g_byte_array_new(),
    };
    g_array_set_size(scheduler->sources,
                     (guint)MIN(route->source_count, LAST_TRACE_ID + 1 - FIRST_TRACE_ID));
    for (guint i = 0; claimed && i < scheduler->sources->len; i++) {
        size_t node = route->sources[i];
        claimed =
            machine_check(machine, node, cssim_fw_claim(machine_device(machine, node)), error);
    }
    if (!claimed || !configure(scheduler, error)) {
        scheduler_free(scheduler);
        return NULL;
    }
    return scheduler;
}

void scheduler_free(struct scheduler *scheduler)
{
    g_ptr_array_unref(scheduler->captures);
    g_array_unref(scheduler->sources);
    g_byte_array_unref(scheduler->threads);
    g_free(scheduler);
}

static size_t current_node(const struct scheduler *scheduler)
{
    return scheduler->route->sources[scheduler->thread % scheduler->sources->len];
}

static void run_words(struct scheduler *scheduler, const uint32_t *words, size_t count)
{
    capture_run(scheduler->capture, current_node(scheduler), words, count);
}

static void run_event(struct scheduler *scheduler, struct cssim_event event)
{
    uint32_t words[CSSIM_EVENT_MAX_WORDS];

    run_words(scheduler, words, cssim_event_pack(&event, words));
    scheduler->in_kernel = event.type == CSSIM_EVENT_EXCEPTION;
}

/* The kernel is a 32-bit one only where the trace unit needs that. */
static void take_exception(struct scheduler *scheduler, enum cssim_exception exception)
{
    static const uint8_t armv7_vectors[] = {
        [CSSIM_EXCEPTION_TRAP] = 0x04,
        [CSSIM_EXCEPTION_CALL] = 0x08,
        [CSSIM_EXCEPTION_INSTRUCTION_DEBUG] = 0x0C,
        [CSSIM_EXCEPTION_INSTRUCTION_FAULT] = 0x0C,
        [CSSIM_EXCEPTION_ALIGNMENT] = 0x10,
        [CSSIM_EXCEPTION_DATA_FAULT] = 0x10,
        [CSSIM_EXCEPTION_IRQ] = 0x18,
        [CSSIM_EXCEPTION_FIQ] = 0x1C,
    };
    bool is_armv7 =
        node_is_armv7(description_node(scheduler->machine->description, current_node(scheduler)));
    uint64_t vector = VECTOR_BASE + (scheduler->is_aarch32 ? VECTORS_FROM_AARCH32 : 0) +
                      (exception == CSSIM_EXCEPTION_IRQ ? VECTOR_IRQ : VECTOR_SYNCHRONOUS);

    run_event(scheduler,
              (struct cssim_event){
                  .type = CSSIM_EVENT_EXCEPTION,
                  .context = {.level = 1, .is_aarch32 = is_armv7},
                  .exception = exception,
                  .return_address = scheduler->next_address,
                  .vector = is_armv7 ? ARMV7_VECTOR_BASE + armv7_vectors[exception] : vector,
              });
}

static bool stop_tracing(struct scheduler *scheduler, GError **error)
{
    size_t node = current_node(scheduler);
    bool started;

    if (!scheduler->in_kernel) {
        take_exception(scheduler, CSSIM_EXCEPTION_IRQ);
    }
    enum cssim_fw_status status = machine_driver(scheduler->machine, node)
                                      ->disable(machine_device(scheduler->machine, node), &started);
    scheduler->threads->data[scheduler->thread] = started ? THREAD_STARTED : THREAD_STOPPED;
    scheduler->in_turn = false;
    return machine_check(scheduler->machine, node, status, error);
}

static bool end_turn(struct scheduler *scheduler, GError **error)
{
    if (!scheduler->in_turn) {
        return true;
    }
    if (!stop_tracing(scheduler, error)) {
        return false;
    }
    capture_cut(scheduler->capture);
    return true;
}

static enum thread_state first_state(const struct cssim_fw_trace_options *options)
{
    for (size_t i = 0; i < options->filter_count; i++) {
        if (options->filters[i].type == CSSIM_FW_FILTER_START) {
            return THREAD_STOPPED;
        }
    }
    return THREAD_STARTED;
}

/* A sink is started when a thread first needs it. */
static bool find_capture(struct scheduler *scheduler, GError **error)
{
    size_t index = scheduler->thread % scheduler->sources->len;

    for (guint i = 0; i < scheduler->captures->len; i++) {
        scheduler->capture = scheduler->captures->pdata[i];
        if (scheduler->capture->sink.plan.node == scheduler->route->sinks[index]) {
            return true;
        }
    }
    struct trace_file *file = trace_files_add(
        scheduler->files, &g_array_index(scheduler->sources, struct trace_source, index), error);
    scheduler->capture = file ? capture_start(scheduler->machine, scheduler->ram,
                                              &scheduler->plans[index], file, error)
                              : NULL;
    if (scheduler->capture) {
        g_ptr_array_add(scheduler->captures, scheduler->capture);
    }
    return scheduler->capture != NULL;
}

static bool begin_turn(struct scheduler *scheduler, uint32_t thread, GError **error)
{
    while (scheduler->threads->len <= thread) {
        g_byte_array_append(scheduler->threads, &(guint8){THREAD_UNSEEN}, 1);
    }
    guint8 *state = &scheduler->threads->data[thread];
    if (*state == THREAD_UNSEEN) {
        *state = (guint8)first_state(&scheduler->options);
        perf_writer_thread(scheduler->files->perf, CHANNEL_GUEST_PID + thread);
        scheduler->thread_count++;
    }
    scheduler->thread = thread;
    scheduler->in_turn = true;
    scheduler->in_kernel = true;

    size_t node = current_node(scheduler);
    return find_capture(scheduler, error) &&
           machine_check(
               scheduler->machine, node,
               machine_driver(scheduler->machine, node)
                   ->enable(machine_device(scheduler->machine, node), *state == THREAD_STARTED),
               error);
}

/* Gives a thread the CPU, and returns to it from the kernel. */
static bool resume(struct scheduler *scheduler, uint32_t thread, GError **error)
{
    if ((thread != scheduler->thread && !end_turn(scheduler, error)) ||
        (!scheduler->in_turn && !begin_turn(scheduler, thread, error))) {
        return false;
    }
    if (scheduler->in_kernel) {
        run_event(scheduler,
                  (struct cssim_event){.type = CSSIM_EVENT_CONTEXT,
                                       .context = {.context_id = CHANNEL_GUEST_PID + thread,
                                                   .is_aarch32 = scheduler->is_aarch32}});
    }
    return true;
}

bool scheduler_run_blocks(struct scheduler *scheduler, uint32_t thread, const uint32_t *words,
                          size_t count, GError **error)
{
    const GArray *known = scheduler->machine->blocks;
    const struct trace_file *file = scheduler->capture ? scheduler->capture->file : NULL;

    if (file && file->size - file->fragment_start >= LARGEST_FRAGMENT &&
        thread == scheduler->thread && *words < known->len) {
        scheduler->next_address = g_array_index(known, struct cssim_block, *words).address;
        if (!end_turn(scheduler, error)) {
            return false;
        }
    }
    if (!resume(scheduler, thread, error)) {
        return false;
    }
    run_words(scheduler, words, count);
    return true;
}

void scheduler_note_address(struct scheduler *scheduler, uint64_t address)
{
    scheduler->next_address = address;
}

bool scheduler_take_exception(struct scheduler *scheduler, uint32_t thread,
                              enum cssim_exception exception, uint64_t address, GError **error)
{
    if (!resume(scheduler, thread, error)) {
        return false;
    }
    scheduler->next_address = address;
    take_exception(scheduler, exception);
    return true;
}

bool scheduler_move_filter(struct scheduler *scheduler, size_t index, uint64_t first, uint64_t last,
                           GError **error)
{
    struct cssim_fw_filter *filter = &scheduler->options.filters[index];

    if (filter->first == first) {
        return true;
    }
    filter->first = first;
    filter->last = last;
    return end_turn(scheduler, error) && configure(scheduler, error);
}

bool scheduler_move_data_range(struct scheduler *scheduler, uint32_t first, uint32_t last,
                               GError **error)
{
    if (scheduler->options.data_first == first) {
        return true;
    }
    scheduler->options.data_first = first;
    scheduler->options.data_last = last;
    return end_turn(scheduler, error) && configure(scheduler, error);
}

bool scheduler_finish(struct scheduler *scheduler, GError **error)
{
    if (scheduler->in_turn && !stop_tracing(scheduler, error)) {
        return false;
    }
    for (guint i = 0; i < scheduler->sources->len; i++) {
        cssim_fw_release(machine_device(scheduler->machine, scheduler->route->sources[i]));
    }
    for (guint i = 0; i < scheduler->captures->len; i++) {
        if (!capture_finish(scheduler->captures->pdata[i], error)) {
            return false;
        }
    }
    return true;
}
