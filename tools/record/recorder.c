#include "record/recorder.h"

#include "record/filter_spec.h"
#include "record/guest.h"
#include "support/cache.h"
#include "support/child.h"

#include <string.h>
#include <sys/wait.h>

static const enum cssim_exception exceptions[CHANNEL_STOP_COUNT] = {
    [CHANNEL_STOP_SYSTEM_CALL] = CSSIM_EXCEPTION_CALL,
    [CHANNEL_STOP_UNDEFINED] = CSSIM_EXCEPTION_TRAP,
    [CHANNEL_STOP_BREAKPOINT] = CSSIM_EXCEPTION_INSTRUCTION_DEBUG,
    [CHANNEL_STOP_ALIGNMENT] = CSSIM_EXCEPTION_ALIGNMENT,
    [CHANNEL_STOP_FETCH_FAULT] = CSSIM_EXCEPTION_INSTRUCTION_FAULT,
    [CHANNEL_STOP_DATA_FAULT] = CSSIM_EXCEPTION_DATA_FAULT,
    [CHANNEL_STOP_SIGNAL] = CSSIM_EXCEPTION_IRQ,
};

struct recorder {
    const struct record_request *request;
    struct trace_request trace;
    struct recording *recording;
    struct program *program;
    char *qemu_folder;
    struct guest *guest;
    unsigned forks;
    char *executed_path;
};

static void recorder_free(struct recorder *recorder)
{
    g_clear_pointer(&recorder->guest, guest_free);
    g_clear_pointer(&recorder->recording, recording_free);
    g_clear_pointer(&recorder->program, program_free);
    g_free(recorder->qemu_folder);
    g_free(recorder->executed_path);
    g_free(recorder);
}
DEFINE_AUTO(recorder)

/* Every mistake in the request comes to light before anything is made. */
static bool start(struct recorder *r, GError **error)
{
    const struct record_request *request = r->request;
    g_autofree char *name = g_path_get_basename(request->arguments[0]);

    if (!(r->program = program_find(request->arguments[0], request->sysroot, error))) {
        return false;
    }
    const char *path = r->program->path;
    bool is_armhf = r->program->architecture == &architecture_armhf;
    r->trace = request->trace;
    if (!r->trace.platform) {
        r->trace.platform = is_armhf ? request->armhf_platform : request->arm64_platform;
    }
    if (!(r->recording = recording_new(&r->trace, NULL, is_armhf, error)) ||
        !(r->recording->filters = filter_spec_parse(r->trace.filters, path, error)) ||
        !(r->recording->data_ranges = filter_spec_parse_data(r->trace.data_range, path, error)) ||
        !(r->qemu_folder = cache_qemu(is_armhf ? QEMU_ARMHF : QEMU_USER, error)) ||
        !recording_start(r->recording, name, error)) {
        return false;
    }
    struct guest_options options = {r->qemu_folder,     r->program,
                                    request->arguments, request->variables,
                                    !request->live,     r->recording->content.detail};
    return (r->guest = guest_start(&options, error)) != NULL;
}

static bool channel_is_damaged(GError **error)
{
    return fail(error, "the program wrote over QEMU's own memory, so its trace cannot be trusted");
}

static bool take_block(struct recorder *r, const struct channel_message *message, const void *code,
                       GError **error)
{
    struct flow_code block = {message->address, code, message->payload_bytes,
                              r->recording->content.is_aarch32, message->in_it_block};

    return machine_add_block(r->recording->machine, &block) != 0 || channel_is_damaged(error);
}

static bool take_mapping(struct recorder *r, const struct channel_message *message,
                         const struct channel_mapping *mapping, GError **error)
{
    if (message->payload_bytes <= sizeof(*mapping)) {
        return channel_is_damaged(error);
    }
    g_autoptr(GString) name =
        g_string_new_len(mapping->path, (gssize)(message->payload_bytes - sizeof(*mapping)));
    /* The path is from /proc/self/maps, which escapes a line break and nothing else. */
    g_string_replace(name, "\\012", "\n", 0);
    g_autofree char *path = strcmp(name->str, CHANNEL_VDSO_NAME) == 0
                                ? g_build_filename(r->qemu_folder, "vdso.so", NULL)
                                : g_strdup(name->str);

    return recording_add_mapping(r->recording, message->address, mapping->size,
                                 mapping->file_offset, path, error);
}

static bool take_run(struct recorder *r, const struct channel_message *message,
                     const uint32_t *blocks, GError **error)
{
    struct scheduler *scheduler = r->recording->scheduler;
    size_t count = message->payload_bytes / sizeof(uint32_t);
    uint64_t address = message->address;

    if (message->stop >= CHANNEL_STOP_COUNT || message->payload_bytes > CHANNEL_SLOT_BYTES ||
        message->thread >= SCHEDULER_MOST_THREADS) {
        return channel_is_damaged(error);
    }
    if (message->type == CHANNEL_LEFTOVER) {
        if (count == 0 || blocks[--count] >= r->recording->machine->blocks->len) {
            return channel_is_damaged(error);
        }
        address =
            g_array_index(r->recording->machine->blocks, struct cssim_block, blocks[count]).address;
    }
    if (count > 0) {
        if (!scheduler_run_blocks(scheduler, message->thread, blocks, count, error)) {
            return false;
        }
        scheduler_note_address(scheduler, address);
    }
    return (message->stop == CHANNEL_STOP_NONE ||
            scheduler_take_exception(scheduler, message->thread, exceptions[message->stop], address,
                                     error)) &&
           recording_check(r->recording, error);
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
    if (!recording_has_sound_flow(r->recording)) {
        return channel_is_damaged(error);
    }
    return r->recording->scheduler->thread_count > 0 ||
           fail(error, "QEMU ended before %s began", r->request->arguments[0]);
}

bool record(const struct record_request *request, int *status, GError **error)
{
    AUTO(recorder) r = g_new0(struct recorder, 1);

    r->request = request;
    if (!start(r, error) || !follow_guest(r, error)) {
        return false;
    }
    int wait_status = guest_wait_status(r->guest);
    g_autofree char *qemu_version = cache_qemu_version(r->qemu_folder);
    const struct program_outcome outcome = {
        .arguments = request->arguments,
        .path = r->program->path,
        .build_id = r->program->build_id,
        .qemu_version = qemu_version,
        .exit_status = child_status(wait_status),
        .signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0,
        .forks = r->forks,
        .executed_path = r->executed_path,
    };
    *status = outcome.exit_status;
    return recording_finish(r->recording, &outcome, NULL, error);
}
