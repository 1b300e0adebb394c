#include "scenario/bench.h"

#include "driver/system.h"
#include "formats/symbols.h"
#include "machine/stimulus.h"
#include "record/provenance.h"
#include "scenario/perf_copy.h"
#include "tree/source.h"

enum {
    WORDS_A_FEED = 4096,
    MOST_WAITING_WORDS = 1 << 26,
    /* Without progress, so that a blocked path is an error and no hang. */
    LONGEST_STALL = 1 << 24,
    MOST_POLLS = 1 << 18,
};

/* A machine's callbacks get only the machine. */
static struct bench *running;

static struct bench_source *source_at(const struct bench *bench, guint index)
{
    return &g_array_index(bench->sources, struct bench_source, index);
}

struct bench_source *bench_source(const struct bench *bench, size_t node)
{
    for (guint i = 0; i < bench->sources->len; i++) {
        if (source_at(bench, i)->node == node) {
            return source_at(bench, i);
        }
    }
    return NULL;
}

/* A route lists only the CPUs' sources, though it knows the way from any node. */
static int sink_of(struct bench *bench, size_t node)
{
    struct route *route = &bench->route;
    size_t end = node;

    for (size_t i = 0; i < route->source_count; i++) {
        if (route->sources[i] == node) {
            return (int)route->sinks[i];
        }
    }
    if (bench->sinks.is_none || route->next_link[node] < 0) {
        return -1;
    }
    while (route->next_link[end] >= 0) {
        end = description_link(bench->description, (size_t)route->next_link[end])->to;
    }
    route->sources[route->source_count] = node;
    route->sinks[route->source_count++] = end;
    return (int)end;
}

static bool plan_sink(const struct bench *bench, int sink, struct sink_plan *plan, GError **error)
{
    /* A legacy ETB that is read out on the way would stop the CPUs. */
    bool is_read_at_end =
        *bench->sinks.name ||
        description_node(bench->description, (size_t)sink)->kind == CSSIM_KIND_ETB10;

    return sink_plan_make(bench->description, (size_t)sink, is_read_at_end, bench->sinks.wrap_size,
                          bench->sinks.is_software_fifo, plan, error);
}

static void clear_source(void *data)
{
    struct bench_source *source = data;

    g_array_unref(source->words);
    g_array_unref(source->cuts);
}

static int by_value(const void *a, const void *b)
{
    return (GPOINTER_TO_UINT(a) > GPOINTER_TO_UINT(b)) -
           (GPOINTER_TO_UINT(a) < GPOINTER_TO_UINT(b));
}

struct bench *bench_new(const struct description *description, const struct sink_request *sinks,
                        GError **error)
{
    AUTO(bench) bench = g_new0(struct bench, 1);
    struct sink_plan plan;

    bench->description = description;
    bench->sinks = *sinks;
    bench->context_ids = g_tree_new(by_value);
    bench->captures = g_ptr_array_new_with_free_func((GDestroyNotify)capture_free);
    bench->sources = g_array_new(false, false, sizeof(struct bench_source));
    g_array_set_clear_func(bench->sources, clear_source);
    if (!sinks->is_none && !route_find(description, sinks->name, &bench->route, error)) {
        return NULL;
    }
    for (size_t node = 0; node < description->nodes->len; node++) {
        const struct cssim_node_config *config = description_node(description, node);
        if (!node_is_source(config) && config->kind != CSSIM_KIND_STM) {
            continue;
        }
        const struct bench_source source = {node, sink_of(bench, node),
                                            .words = g_array_new(false, false, sizeof(uint32_t)),
                                            .cuts = g_array_new(false, false, sizeof(guint))};
        g_array_append_val(bench->sources, source);
        if (source.sink >= 0 && !plan_sink(bench, source.sink, &plan, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&bench);
}

static void keep_trace(void *machine, size_t node, const uint8_t *data, size_t size)
{
    const struct bench_source *source = bench_source(running, node);

    (void)machine;
    if (source && source->file) {
        trace_file_append(source->file, data, size);
    }
}

bool bench_start(struct bench *bench, const struct trace_request *request, GError **error)
{
    running = bench;
    bench->ram = ram_new();
    if (bench->sinks.is_none) {
        ram_add(bench->ram, BENCH_MEMORY_BYTES);
    }
    bench->run = run_directory_begin(request->output, error);
    const struct machine_options options = {bench->run,
                                            ram_interface(bench->ram),
                                            request->step,
                                            .checks_driver = true,
                                            .trace_written =
                                                bench->sinks.is_none ? keep_trace : NULL,
                                            .attachments = &request->attachments};
    if (!bench->run || !(bench->machine = machine_new(bench->description, &options, error))) {
        return false;
    }
    bench->machine->io.poll_limit = MOST_POLLS;
    bench->files = trace_files_new(bench->run, NULL);
    return bench->sinks.is_none || route_open(&bench->route, bench->machine, error);
}

void bench_free(struct bench *bench)
{
    g_ptr_array_unref(bench->captures);
    g_clear_pointer(&bench->files, trace_files_free);
    g_clear_pointer(&bench->machine, machine_free);
    g_clear_pointer(&bench->ram, ram_free);
    g_clear_pointer(&bench->run, run_directory_free);
    g_array_unref(bench->sources);
    g_tree_unref(bench->context_ids);
    g_free(bench);
}

static void name_buffer(const struct bench *bench, const struct bench_source *source,
                        struct trace_source *described)
{
    const struct cssim_node_config *sink = description_node(
        bench->description, source->sink < 0 ? source->node : (size_t)source->sink);

    described->is_raw = source->sink < 0 || sink->kind == CSSIM_KIND_TRBE;
    g_strlcpy(described->buffer, sink->name, sizeof(described->buffer));
}

bool bench_connect(struct bench *bench, struct bench_source *source, GError **error)
{
    struct trace_source described = {0};
    struct sink_plan plan;

    if (source->sink < 0 && !bench->sinks.is_none) {
        return fail(error, "%s has no path to the sink; choose another with 'sink'",
                    description_node(bench->description, source->node)->name);
    }
    for (guint i = 0; !source->file && i < bench->captures->len; i++) {
        const struct capture *capture = bench->captures->pdata[i];
        source->file = capture->sink.plan.node == (size_t)source->sink ? capture->file : NULL;
    }
    if (source->file) {
        return true;
    }
    name_buffer(bench, source, &described);
    source->file = trace_files_add(bench->files, &described, error);
    if (!source->file || source->sink < 0) {
        return source->file != NULL;
    }
    struct capture *capture =
        plan_sink(bench, source->sink, &plan, error)
            ? capture_start(bench->machine, bench->ram, &plan, source->file, error)
            : NULL;
    if (capture) {
        g_ptr_array_add(bench->captures, capture);
    }
    return capture != NULL;
}

struct trace_source bench_describe(const struct bench *bench, const struct bench_source *source)
{
    return description_node(bench->description, source->node)->kind == CSSIM_KIND_STM
               ? machine_describe_stm(bench->machine, source->node)
               : machine_describe_source(bench->machine, source->node);
}

bool bench_claim(struct bench *bench, size_t node, GError **error)
{
    bench->is_claimed[node] =
        bench->is_claimed[node] ||
        machine_check(bench->machine, node, cssim_fw_claim(machine_device(bench->machine, node)),
                      error);
    return bench->is_claimed[node];
}

bool bench_disable(struct bench *bench, struct bench_source *source, GError **error)
{
    const struct cssim_fw_device device = machine_device(bench->machine, source->node);
    bool started;

    source->is_enabled = false;
    return machine_check(
        bench->machine, source->node,
        description_node(bench->description, source->node)->kind == CSSIM_KIND_STM
            ? cssim_fw_stm_disable(device)
            : machine_driver(bench->machine, source->node)->disable(device, &started),
        error);
}

void bench_note_context_id(struct bench *bench, uint32_t id)
{
    g_tree_insert(bench->context_ids, GUINT_TO_POINTER(id), NULL);
}

static guint cut_at(const struct bench_source *source, guint count)
{
    return count ? g_array_index(source->cuts, guint, count - 1) : 0;
}

bool bench_allow_cut(struct bench_source *source, GError **error)
{
    if (source->words->len - cut_at(source, source->cuts->len) >= WORDS_A_FEED) {
        g_array_append_val(source->cuts, source->words->len);
    }
    return source->words->len < MOST_WAITING_WORDS ||
           fail(error, "more than %d blocks are waiting to run; put an 'idle 0' among them",
                MOST_WAITING_WORDS);
}

/* Empties the sinks that are due, and returns the cycles that may pass until the next is. */
static uint64_t poll_sinks(const struct bench *bench, uint64_t most)
{
    for (guint i = 0; i < bench->captures->len; i++) {
        capture_poll(bench->captures->pdata[i]);
    }
    uint64_t now = cssim_platform_now(bench->machine->platform);
    for (guint i = 0; i < bench->captures->len; i++) {
        uint64_t due = ((struct capture *)bench->captures->pdata[i])->next_poll;
        most = MIN(most, MAX(due, now + 1) - now);
    }
    return most;
}

/* Returns a source whose CPU is busy, or NULL. */
static const struct bench_source *feed_all(const struct bench *bench)
{
    const struct bench_source *busy = NULL;

    for (guint i = 0; i < bench->sources->len; i++) {
        struct bench_source *source = source_at(bench, i);
        while (source->fed_cuts < source->cuts->len &&
               !cssim_platform_busy(bench->machine->platform, source->node)) {
            guint start = cut_at(source, source->fed_cuts++);
            machine_feed(bench->machine, source->node,
                         &g_array_index(source->words, uint32_t, start),
                         cut_at(source, source->fed_cuts) - start);
        }
        if (source->cuts->len && cssim_platform_busy(bench->machine->platform, source->node)) {
            busy = source;
        }
    }
    return busy;
}

bool bench_catch_up(struct bench *bench, GError **error)
{
    struct cssim_platform *platform = bench->machine->platform;
    uint64_t deadline = cssim_platform_now(platform) + LONGEST_STALL;
    uint64_t progress = UINT64_MAX;

    for (guint i = 0; i < bench->sources->len; i++) {
        struct bench_source *source = source_at(bench, i);
        if (source->words->len > cut_at(source, source->cuts->len)) {
            g_array_append_val(source->cuts, source->words->len);
        }
    }
    for (const struct bench_source *busy; (busy = feed_all(bench));) {
        machine_run(bench->machine, poll_sinks(bench, LONGEST_STALL));
        if (cssim_platform_now(platform) < deadline) {
            continue;
        }
        uint64_t instructions = cssim_platform_counter(platform, busy->node, "instructions");
        if (instructions == progress) {
            return fail(error, "%s has stalled its CPU for good, since its trace cannot leave",
                        description_node(bench->description, busy->node)->name);
        }
        progress = instructions;
        deadline = cssim_platform_now(platform) + LONGEST_STALL;
    }
    for (guint i = 0; i < bench->sources->len; i++) {
        g_array_set_size(source_at(bench, i)->words, 0);
        g_array_set_size(source_at(bench, i)->cuts, 0);
        source_at(bench, i)->fed_cuts = 0;
    }
    poll_sinks(bench, 0);
    return attachments_check(bench->machine->attachments, false, error);
}

void bench_advance(struct bench *bench, uint64_t cycles)
{
    struct cssim_platform *platform = bench->machine->platform;
    const uint64_t end = cssim_platform_now(platform) + cycles;

    /* Polling takes time too. */
    for (uint64_t until_poll = poll_sinks(bench, cycles); cssim_platform_now(platform) < end;
         until_poll = poll_sinks(bench, cycles)) {
        cssim_platform_advance(platform, MIN(until_poll, end - cssim_platform_now(platform)));
    }
}

void bench_flush(struct bench *bench)
{
    for (guint i = 0; i < bench->captures->len; i++) {
        capture_cut(bench->captures->pdata[i]);
    }
}

/* Adds a struct trace_source for each source that has put out trace. */
static bool stop(struct bench *bench, GArray *described, GError **error)
{
    struct cssim_platform *platform = bench->machine->platform;

    for (guint i = 0; i < bench->sources->len; i++) {
        struct bench_source *source = source_at(bench, i);
        if ((source->is_enabled || cssim_platform_is_tracing(platform, source->node)) &&
            !bench_disable(bench, source, error)) {
            return false;
        }
        poll_sinks(bench, 0);
    }
    for (guint i = 0; i < bench->captures->len; i++) {
        if (!capture_finish(bench->captures->pdata[i], error)) {
            return false;
        }
    }
    for (guint i = 0; i < bench->sources->len; i++) {
        struct bench_source *source = source_at(bench, i);
        if (source->file && cssim_platform_counter(platform, source->node, "bytes_written")) {
            if (!source->was_enabled) {
                source->described = bench_describe(bench, source);
            }
            name_buffer(bench, source, &source->described);
            g_array_append_val(described, source->described);
        }
    }
    return attachments_check(bench->machine->attachments, true, error);
}

static json_object *describe_run(const struct bench *bench, const char *name)
{
    json_object *stats = stats_new("run", bench->description, bench->machine->platform);

    recording_describe_captures(bench->captures, stats);
    for (guint i = 0; bench->sinks.is_none && i < bench->files->buffers->len; i++) {
        const struct trace_file *file = bench->files->buffers->pdata[i];
        stats_add_buffer(stats, file->first_source.buffer, true, file->size);
    }
    stats_set_text(stats, "scenario", name);
    return stats;
}

json_object *bench_finish(struct bench *bench, const char *name, GError **error)
{
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(struct trace_source));

    if (!stop(bench, sources, error)) {
        return NULL;
    }
    bench->has_trace = sources->len > 0;
    g_autoptr(json_object) stats = describe_run(bench, name);
    bool written =
        run_directory_put(bench->run, FLOW_SYMBOLS, "", error) &&
        (preset_find(bench->description->name) ||
         run_directory_put_bytes(bench->run, FLOW_PLATFORM, bench->description->tree, error)) &&
        snapshot_write(bench->run, sources, bench->machine->code, true, error) &&
        trace_files_finish(bench->files, error) &&
        (!bench->has_trace || perf_copy_snapshot(bench->run, stats, bench->context_ids, error)) &&
        flow_writer_finish(bench->machine->flow, error) && stats_write(bench->run, stats, error);
    return written ? g_steal_pointer(&stats) : NULL;
}
