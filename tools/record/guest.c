#include "record/guest.h"

#include "support/child.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/wait.h>

enum {
    SHORTEST_SLEEP_MICROSECONDS = 100,
    LONGEST_SLEEP_MICROSECONDS = 1600,
};

struct guest {
    struct channel *channel;
    int channel_id;
    GPid pid; /* 0 once it has been waited for */
    int wait_status;
    uint64_t position;
    uint64_t known_written;
    uint32_t next_leftover;
    uint64_t last_generation[CHANNEL_SLOTS];
};

static char **set_guest_variable(char **environment, const char *name, const char *value)
{
    g_autofree char *prefixed = g_strconcat(CHANNEL_GUEST_PREFIX, name, NULL);
    return value ? g_environ_setenv(environment, prefixed, value, true) : environment;
}

static char **add_guest_variables(char **environment, char *const *variables)
{
    for (; variables && *variables; variables++) {
        g_auto(GStrv) parts = g_strsplit(*variables, "=", 2);
        if (parts[0]) {
            environment =
                set_guest_variable(environment, parts[0], parts[1] ? parts[1] : g_getenv(parts[0]));
        }
    }
    return environment;
}

static bool is_armhf(const struct guest_options *options)
{
    return options->program->architecture == &architecture_armhf;
}

static char **make_environment(const struct guest_options *options, int channel_id)
{
    static char *const fixed[] = {"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=/nonexistent",
                                  "LANG=C.UTF-8", "TZ=UTC", NULL};
    g_autofree char *id = g_strdup_printf("%d", channel_id);
    char **environment = g_environ_setenv(NULL, CHANNEL_ID_VARIABLE, id, true);

    if (is_armhf(options)) {
        /* The same on every platform, so that a flow suits them all. */
        environment = g_environ_setenv(environment, "QEMU_CPU", "cortex-a15", true);
    } else {
        /* QEMU's default CPU emulates pointer authentication, and is ten times slower. */
        environment = g_environ_setenv(environment, "QEMU_CPU", "neoverse-n1", true);
        /* In a range of its own, as armhf always is, the layout does not depend on the host's. */
        environment = g_environ_setenv(environment, "QEMU_RESERVED_VA", "0x10000000000", true);
    }
    if (options->repeatable) {
        environment = g_environ_setenv(environment, "QEMU_RAND_SEED", "1", true);
    }
    if (options->program->sysroot) {
        environment =
            g_environ_setenv(environment, "QEMU_LD_PREFIX", options->program->sysroot, true);
    }
    environment = add_guest_variables(environment, options->repeatable ? fixed : environ);
    return add_guest_variables(environment, options->variables);
}

/* System V memory, which unlike a file does not count against a limit on file size. */
static bool open_channel(struct guest *guest, GError **error)
{
    guest->channel_id = shmget(IPC_PRIVATE, sizeof(struct channel), 0600 | SHM_NORESERVE);
    void *mapped = shmat(guest->channel_id, NULL, 0);
    int reason = errno;

    /* Linux still lets QEMU attach, and frees the memory when both have ended. */
    shmctl(guest->channel_id, IPC_RMID, NULL);
    if ((intptr_t)mapped == -1) {
        return fail(error, "cannot share %zu MiB of address space with QEMU: %s",
                    sizeof(struct channel) >> 20, g_strerror(reason));
    }
    guest->channel = mapped;
    return true;
}

struct guest *guest_start(const struct guest_options *options, GError **error)
{
    AUTO(guest) guest = g_new0(struct guest, 1);
    g_autofree char *qemu = g_build_filename(options->qemu_folder,
                                             is_armhf(options) ? "qemu-arm" : "qemu-aarch64", NULL);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();

    if (!open_channel(guest, error)) {
        return NULL;
    }
    guest->channel->repeatable = options->repeatable;
    guest->channel->detail = options->detail;
    g_strv_builder_add_many(command, qemu, "-0", options->arguments[0], "--",
                            options->program->launch_path, NULL);
    g_strv_builder_addv(command, (const char **)options->arguments + 1);
    g_auto(GStrv) argv = g_strv_builder_end(command);
    g_auto(GStrv) environment = make_environment(options, guest->channel_id);
    if (!g_spawn_async(NULL, argv, environment,
                       G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN |
                           G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                       child_prepare, NULL, &guest->pid, error)) {
        return NULL;
    }
    child_forward_signals(guest->pid);
    return g_steal_pointer(&guest);
}

static void reap(struct guest *guest, int flags)
{
    if (waitpid(guest->pid, &guest->wait_status, flags) != 0) {
        child_forward_signals(guest->pid = 0);
    }
}

/* False if the ring is empty for good. */
static bool await_message(struct guest *guest)
{
    struct channel *channel = guest->channel;

    atomic_store_explicit(&channel->consumed, guest->position, memory_order_release);
    for (gulong sleep = SHORTEST_SLEEP_MICROSECONDS; guest->position == guest->known_written;
         sleep = MIN(2 * sleep, LONGEST_SLEEP_MICROSECONDS)) {
        bool has_ended = guest->pid == 0;
        guest->known_written = atomic_load_explicit(&channel->written, memory_order_acquire);
        if (guest->position != guest->known_written) {
            break;
        }
        if (has_ended) {
            return false;
        }
        reap(guest, WNOHANG);
        if (guest->pid != 0) {
            g_usleep(sleep);
        }
    }
    return true;
}

/* The last block in a slot had begun but may not have ended, so it is left out. */
static bool next_leftover(struct guest *guest, struct channel_message *message,
                          const void **payload)
{
    while (guest->next_leftover < MIN(guest->channel->slots_used, CHANNEL_SLOTS)) {
        uint32_t index = guest->next_leftover++;
        const struct channel_slot *slot = &guest->channel->slots[index];
        uint32_t count = 0;
        for (uint32_t at = 0; at < G_N_ELEMENTS(slot->words) && slot->words[at] != 0;
             at += detail_words(slot->words[at])) {
            count = slot->words[at] < DETAIL_FAILED_CONDITION ? at + 1 : count;
        }
        if (count > 1 && slot->generation != guest->last_generation[index]) {
            *message = (struct channel_message){.type = CHANNEL_LEFTOVER,
                                                .thread = slot->thread,
                                                .payload_bytes = count * sizeof(uint32_t)};
            *payload = slot->words;
            return true;
        }
    }
    return false;
}

bool guest_next(struct guest *guest, struct channel_message *message, const void **payload)
{
    if (!await_message(guest)) {
        return next_leftover(guest, message, payload);
    }
    size_t offset = guest->position % CHANNEL_RING_BYTES;
    memcpy(message, guest->channel->ring + offset, sizeof(*message));
    *payload = guest->channel->ring + offset + sizeof(*message);
    guest->position += channel_message_bytes(message->payload_bytes);
    if (channel_message_bytes(message->payload_bytes) > CHANNEL_RING_BYTES - offset ||
        guest->position > guest->known_written || message->slot >= CHANNEL_SLOTS) {
        *message = (struct channel_message){.type = CHANNEL_DAMAGED};
    } else if (message->type == CHANNEL_RUN) {
        guest->last_generation[message->slot] = message->slot_generation;
    }
    return true;
}

int guest_wait_status(const struct guest *guest)
{
    return guest->wait_status;
}

void guest_free(struct guest *guest)
{
    if (guest->pid != 0) {
        kill(guest->pid, SIGKILL);
        reap(guest, 0);
    }
    if (guest->channel) {
        shmdt(guest->channel);
    }
    g_free(guest);
}
