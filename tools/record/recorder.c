#include "record/recorder.h"

#include "formats/stats.h"
#include "formats/summary.h"
#include "record/code_map.h"
#include "record/event_spec.h"
#include "record/filter_spec.h"
#include "record/guest.h"
#include "record/scheduler.h"
#include "support/cache.h"
#include "support/child.h"

#include <string.h>
#include <sys/wait.h>

enum {
    ALL_LEVELS_BUT_EL0 = 0x6,
    MOST_THREADS_IN_ALL = 1 << 28,
};

struct recorder {
    const struct record_request *request;
    struct event_spec event;
    struct description *description;
    struct route route;
    struct sink_plan plans[CSSIM_MAX_NODES]; /* one for each source of the route */
    struct program *program;
    GArray *filters;
    char *qemu_folder;

    struct run_directory *run;
    struct ram *ram;
    struct machine *machine;
    struct code_map *code;
    struct scheduler *scheduler;
    struct trace_files *files;
    struct guest *guest;

    unsigned filters_placed; /* a bit for each */
    unsigned forks;
    char *executed_path;
};

static void recorder_free(struct recorder *recorder)
{
    g_clear_pointer(&recorder->guest, guest_free);
    g_clear_pointer(&recorder->files, trace_files_free);
    g_clear_pointer(&recorder->scheduler, scheduler_free);
    g_clear_pointer(&recorder->code, code_map_free);
    g_clear_pointer(&recorder->machine, machine_free);
    g_clear_pointer(&recorder->ram, ram_free);
    g_clear_pointer(&recorder->run, run_directory_free);
    g_clear_pointer(&recorder->filters, g_array_unref);
    g_clear_pointer(&recorder->program, program_free);
    g_clear_pointer(&recorder->description, description_free);
    g_free(recorder->qemu_folder);
    g_free(recorder->executed_path);
    g_free(recorder);
}
DEFINE_AUTO(recorder)

static bool plan_sinks(struct recorder *r, uint64_t wrap_size, GError **error)
{
    for (size_t i = 0; i < r->route.source_count; i++) {
        if (!sink_plan_make(r->description, r->route.sinks[i], *r->event.sink, wrap_size,
                            r->request->software_fifo, &r->plans[i], error)) {
            return false;
        }
    }
    return true;
}

/* Finds every mistake in the request before anything is made. */
static bool understand(struct recorder *r, GError **error)
{
    const struct record_request *request = r->request;
    uint64_t wrap_size = 0;

    return event_spec_parse(request->event, &r->event, error) &&
           (!request->buffer_size || buffer_size_parse(request->buffer_size, &wrap_size, error)) &&
           (r->description =
                description_load(request->platform, request->cpus, request->settings, error)) &&
           route_find(r->description, r->event.sink, &r->route, error) &&
           plan_sinks(r, wrap_size, error) &&
           (r->program = program_find(request->arguments[0], request->sysroot, error)) &&
           (r->filters = filter_spec_parse(request->filters, r->program->path, error));
}

/* A filter matches nothing until its file is mapped. */
static struct cssim_fw_etm4_options trace_options(const struct recorder *r)
{
    const struct event_spec *event = &r->event;
    struct cssim_fw_etm4_options options = {
        .excluded_levels = ALL_LEVELS_BUT_EL0,
        .context_id = event->contextid,
        .timestamps = event->timestamp,
        .cycle_threshold = (uint16_t)(event->cycacc ? event->cc_threshold : 0),
        .sync_period = (uint8_t)event->sync_period,
        .stall = event->stall == EVENT_STALL_IF_LOSSLESS ? !r->plans[0].wraps : event->stall,
        .filter_count = r->filters->len,
    };

    for (guint i = 0; i < r->filters->len; i++) {
        options.filters[i] = (struct cssim_fw_filter){
            g_array_index(r->filters, struct filter_spec, i).type, UINT64_MAX, UINT64_MAX};
    }
    return options;
}

static bool start_tracing(struct recorder *r, GError **error)
{
    struct cssim_fw_etm4_options options = trace_options(r);
    g_autofree char *command = g_path_get_basename(r->program->launch_path);
    struct perf_writer *perf;

    r->ram = ram_new();
    const struct machine_options machine = {r->run, ram_interface(r->ram), r->request->step};
    if (!(r->machine = machine_new(r->description, &machine, error)) ||
        !(r->scheduler = scheduler_new(r->machine, r->ram, &r->route, r->plans, &options, error)) ||
        !(perf =
              perf_writer_new(r->run, r->scheduler->sources, CHANNEL_GUEST_PID, command, error))) {
        return false;
    }
    r->code = code_map_new(r->machine);
    r->scheduler->files = r->files = trace_files_new(r->run, perf);
    return route_open(&r->route, r->machine, error);
}

static bool start_guest(struct recorder *r, GError **error)
{
    struct guest_options options = {r->qemu_folder, r->program, r->request->arguments,
                                    r->request->variables, !r->request->live};

    return (r->guest = guest_start(&options, error)) != NULL;
}

static bool channel_is_damaged(GError **error)
{
    return fail(error, "the program wrote over QEMU's own memory, so its trace cannot be trusted");
}

static bool take_block(struct recorder *r, const struct channel_message *message, const void *code,
                       GError **error)
{
    uint32_t size = message->payload_bytes;

    if (size == 0 || size > CSSIM_BLOCK_MAX_BYTES || size % CSSIM_A64_INSTRUCTION_BYTES != 0) {
        return channel_is_damaged(error);
    }
    machine_add_block(r->machine, message->address, code, size);
    return true;
}

static bool take_mapping(struct recorder *r, const struct channel_message *message,
                         const struct channel_mapping *mapping, GError **error)
{
    if (message->payload_bytes <= sizeof(*mapping)) {
        return channel_is_damaged(error);
    }
    g_autofree char *name = g_strndup(mapping->path, message->payload_bytes - sizeof(*mapping));
    g_autofree char *path = strcmp(name, CHANNEL_VDSO_NAME) == 0
                                ? g_build_filename(r->qemu_folder, "vdso.so", NULL)
                                : g_steal_pointer(&name);

    code_map_add_mapping(r->code, message->address, mapping->size, mapping->file_offset, path);
    for (guint i = 0; i < r->filters->len; i++) {
        const struct filter_spec *filter = &g_array_index(r->filters, struct filter_spec, i);
        uint64_t first = message->address - mapping->file_offset + filter->file_offset;
        if (strcmp(path, filter->path) != 0) {
            continue;
        }
        r->filters_placed |= 1U << i;
        if (!scheduler_move_filter(r->scheduler, i, first, first + filter->size - 1, error)) {
            return false;
        }
    }
    return true;
}

static bool take_run(struct recorder *r, const struct channel_message *message,
                     const uint32_t *blocks, GError **error)
{
    size_t count = message->payload_bytes / sizeof(uint32_t);
    uint64_t address = message->address;

    if (message->stop >= CHANNEL_STOP_COUNT || message->payload_bytes > CHANNEL_SLOT_BYTES ||
        message->thread >= MOST_THREADS_IN_ALL) {
        return channel_is_damaged(error);
    }
    if (message->type == CHANNEL_LEFTOVER) {
        if (count == 0 || blocks[--count] >= r->machine->blocks->len) {
            return channel_is_damaged(error);
        }
        address = g_array_index(r->machine->blocks, struct cssim_block, blocks[count]).address;
    }
    return scheduler_run(r->scheduler, message->thread, blocks, count, message->stop, address,
                         error) &&
           flow_writer_check(r->machine->flow, error) && trace_files_check(r->files, error);
}

static bool report_load_failure(const struct recorder *r, const char *text, size_t size,
                                GError **error)
{
    g_autofree char *reason = g_strndup(text, size);

    return fail(error,
                "%s cannot start%s; add the library under %s, or use --sysroot DIR or --env "
                "LD_LIBRARY_PATH=DIR",
                r->request->arguments[0], reason ? g_strchomp(reason) : "", r->program->sysroot);
}

static bool take_message(struct recorder *r, const struct channel_message *message,
                         const void *payload, GError **error)
{
    switch (message->type) {
    case CHANNEL_PADDING:
        return true;
    case CHANNEL_BLOCK:
        return take_block(r, message, payload, error);
    case CHANNEL_MAPPING:
        return take_mapping(r, message, payload, error);
    case CHANNEL_RUN:
    case CHANNEL_LEFTOVER:
        return take_run(r, message, payload, error);
    case CHANNEL_FORK:
        r->forks++;
        return true;
    case CHANNEL_EXEC:
    case CHANNEL_EXEC_FAILED:
        g_free(r->executed_path);
        r->executed_path =
            message->type == CHANNEL_EXEC ? g_strndup(payload, message->payload_bytes) : NULL;
        return true;
    case CHANNEL_LOAD_FAILED:
        return report_load_failure(r, payload, message->payload_bytes, error);
    case CHANNEL_TOO_MANY_THREADS:
        return fail(error, "the program has more than %d threads at once, which is cssim's limit",
                    CHANNEL_SLOTS);
    default:
        return channel_is_damaged(error);
    }
}

static bool follow_guest(struct recorder *r, GError **error)
{
    struct channel_message message;
    const void *payload;

    while (guest_next(r->guest, &message, &payload)) {
        if (!take_message(r, &message, payload, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < r->route.source_count; i++) {
        if (cssim_platform_counter(r->machine->platform, r->route.sources[i], "bad_flows")) {
            return channel_is_damaged(error);
        }
    }
    return r->scheduler->thread_count > 0 ||
           fail(error, "QEMU ended before %s began", r->request->arguments[0]);
}

static int exit_status(const struct recorder *r)
{
    return child_status(guest_wait_status(r->guest));
}

static void add_notes(const struct recorder *r, GPtrArray *notes)
{
    int status = guest_wait_status(r->guest);
    uint32_t threads = r->scheduler->thread_count;

    if (WIFSIGNALED(status)) {
        g_ptr_array_add(notes, g_strdup_printf("the program was ended by signal %d (%s)",
                                               WTERMSIG(status), strsignal(WTERMSIG(status))));
    }
    if (threads > 1) {
        g_ptr_array_add(
            notes,
            g_strdup_printf("%u threads took turns, in an order that does not repeat%s", threads,
                            r->event.contextid ? "" : "; without contextid perf sees them as one"));
    }
    if (r->forks) {
        g_ptr_array_add(notes, g_strdup_printf("the program forked %u child process%s, not traced",
                                               r->forks, r->forks == 1 ? "" : "es"));
    }
    if (r->executed_path) {
        g_ptr_array_add(notes, g_strdup_printf("the trace ends where the program executed %s",
                                               r->executed_path));
    }
    for (guint i = 0; i < r->filters->len; i++) {
        if (!(r->filters_placed & 1U << i)) {
            g_ptr_array_add(notes,
                            g_strdup_printf("a filter matched nothing: no code ran from %s",
                                            g_array_index(r->filters, struct filter_spec, i).path));
        }
    }
}

static json_object *describe_run(const struct recorder *r, const GPtrArray *notes)
{
    json_object *stats = stats_new("record", r->description, r->machine->platform);
    json_object *versions = json_object_object_get(stats, "versions");
    g_autofree char *qemu_version = cache_qemu_version(r->qemu_folder);

    for (guint i = 0; i < r->scheduler->captures->len; i++) {
        const struct capture *capture = r->scheduler->captures->pdata[i];
        const struct trace_source *source = &capture->file->first_source;
        stats_set_number(
            stats_add_buffer(stats, source->buffer, source->is_raw, capture->file->size),
            "capacity", capture->sink.plan.buffer_size);
        stats_add_loss(stats, source->buffer, "wrap", capture->overwritten);
    }
    stats_set_number(stats, "threads", r->scheduler->thread_count);
    stats_set_text(versions, "qemu", qemu_version);
    stats_set_text(versions, "guest", r->program->build_id ? r->program->build_id : "unknown");
    stats_set_command(stats, r->request->arguments, exit_status(r));
    for (guint i = 0; i < notes->len; i++) {
        stats_add_note(stats, notes->pdata[i]);
    }
    return stats;
}

/* The snapshot lists only the CPUs that ran. */
static void drop_unused_sources(const struct recorder *r)
{
    GArray *sources = r->scheduler->sources;

    for (guint i = sources->len; i-- > 0;) {
        if (!cssim_platform_counter(r->machine->platform, r->route.sources[i], "bytes_written")) {
            g_array_remove_index(sources, i);
        }
    }
}

static bool write_run(struct recorder *r, GError **error)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);

    add_notes(r, notes);
    if (!scheduler_finish(r->scheduler, error) ||
        !code_map_finish(r->code, r->run, r->files->perf, notes, error)) {
        return false;
    }
    drop_unused_sources(r);
    g_autoptr(json_object) stats = describe_run(r, notes);
    if (!snapshot_write(r->run, r->scheduler->sources, r->machine->code, true, error) ||
        !trace_files_finish(r->files, error) || !flow_writer_finish(r->machine->flow, error) ||
        !stats_write(r->run, stats, error) || !run_directory_commit(r->run, error)) {
        return false;
    }
    summary_print(r->request->output, stats);
    return true;
}

bool record(const struct record_request *request, int *status, GError **error)
{
    AUTO(recorder) r = g_new0(struct recorder, 1);

    r->request = request;
    if (!understand(r, error) || !(r->qemu_folder = cache_qemu(QEMU_USER, error)) ||
        !(r->run = run_directory_begin(request->output, error)) || !start_tracing(r, error) ||
        !start_guest(r, error) || !follow_guest(r, error) || !write_run(r, error)) {
        return false;
    }
    *status = exit_status(r);
    return true;
}
