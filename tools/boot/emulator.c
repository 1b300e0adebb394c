#include "boot/emulator.h"

#include "boot/firmware.h"
#include "qemu/system/plugin.h"
#include "support/child.h"
#include "support/own_files.h"
#include "tree/guest_tree.h"

#include <inttypes.h>
#include <signal.h>

enum {
    QEMU_INSTRUCTIONS_PER_SECOND = 1000000000,
    BASE_MEMORY_MIB = 1536,
    MEMORY_MIB_PER_CPU = 32,
    /* The archive, its files, and room for them to be copied. */
    MEMORY_PER_INITRD_BYTE = 4,
    SECONDS_TO_SHUT_DOWN = 20,
};

/*
 * TRBE refuses to work with KPTI. The crypto tests take a third of a boot, and the test of jitter
 * entropy a fifth. The rest turns every kind of failure into an exit.
 */
static const char kernel_options[] =
    "console=ttyAMA0 earlycon printk.time=1 rdinit=/cssim/init nokaslr kpti=off cryptomgr.notests "
    "initcall_blacklist=jent_mod_init panic=-1 oops=panic "
    "sysctl.kernel.softlockup_panic=1 sysctl.kernel.hung_task_panic=1 "
    "sysctl.kernel.panic_on_rcu_stall=1";

G_GNUC_PRINTF(3, 4)
static void add(GStrvBuilder *command, const char *option, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strv_builder_add_many(command, option, value, NULL);
}

static const char *cpu_model(const struct emulator_options *options)
{
    if (options->architecture == &architecture_arm64) {
        return "neoverse-n1";
    }
    return description_count(options->description, CSSIM_KIND_PTM) ? "cortex-a15" : "cortex-a7";
}

static void add_machine(GStrvBuilder *command, const struct emulator_options *options)
{
    const struct boot_request *request = options->request;
    size_t cpus = description_count(options->description, CSSIM_KIND_CPU);
    uint64_t cycles_per_count = description_setting(options->description, CSSIM_KIND_CPU, "clock") /
                                description_timestamp_hertz(options->description);

    /* QEMU's GICv3 cannot wake a CPU that Linux has powered down. */
    const char *gic =
        guest_tree_has_idle_state(options->description) ? "gic-version=2" : "gic-version=3";

    /* Debian's armhf kernel reaches no address above 4 GiB. */
    add(command, "-machine", "virt,%s,dtb-randomness=off,acpi=off,virtualization=%s",
        options->architecture == &architecture_armhf ? "gic-version=2,highmem=off" : gic,
        request->level == 2 ? "on" : "off");
    /* perf reads timestamps as counts of the CPU's timer. */
    add(command, "-cpu", "%s,cntfrq=%" PRIu64, cpu_model(options),
        QEMU_INSTRUCTIONS_PER_SECOND / cycles_per_count);
    if (request->midr) {
        add(command, "-global", "arm-cpu.midr=%" PRId64, request->midr);
    }
    add(command, "-smp", "%zu", cpus);
    add(command, "-m", "%" PRIu64 "M",
        request->firmware ? FIRMWARE_RAM_BYTES >> 20
                          : BASE_MEMORY_MIB + MEMORY_MIB_PER_CPU * cpus +
                                (MEMORY_PER_INITRD_BYTE * options->initrd_bytes >> 20));
    /* A guest that waits for the host must let real time pass, or its timeouts run out at once. */
    add(command, "-icount", "shift=0,sleep=%s",
        options->is_interactive || request->share ? "on" : "off");
    add(command, "-rtc", "clock=vm,base=2025-01-01T00:00:00");
    add(command, "-seed", "%d", request->seed);
    add(command, "-device", "cssim,seed=%d", request->seed);
    g_strv_builder_add_many(command, "-nodefaults", "-no-user-config", "-display", "none",
                            "-no-reboot", NULL);
    add(command, "-kernel", "%s", options->kernel);
    if (request->gdb_port) {
        add(command, "-gdb", "tcp:127.0.0.1:%d", request->gdb_port);
        g_strv_builder_add(command, "-S");
    }
}

static void add_linux(GStrvBuilder *command, const struct emulator_options *options)
{
    const struct boot_request *request = options->request;
    g_autofree char *appended =
        request->appended ? g_strjoinv(" ", request->appended) : g_strdup("");

    add(command, "-initrd", "/proc/self/fd/%d", BOOT_FILE_INITRD);
    add(command, "-append", "%s%s%s %s", kernel_options,
        options->is_interactive ? " loglevel=5" : " panic_on_warn=1",
        request->no_vhe ? " kvm-arm.mode=nvhe" : "", appended);
}

/* The console is firmware's standard output, and is only a log of Linux's. */
static void add_console(GStrvBuilder *command, const struct emulator_options *options)
{
    enum boot_file file = options->request->firmware ? BOOT_FILE_OUTPUT : BOOT_FILE_CONSOLE;

    if (options->is_interactive || options->request->firmware) {
        add(command, "-chardev", "%s,id=fd%d,logfile=/proc/self/fd/%d,logappend=on",
            options->is_interactive ? "stdio,signal=off,mux=on" : "cssim-output", file,
            BOOT_FILE_CONSOLE);
    } else {
        add(command, "-chardev", "cssim-output,id=fd%d", file);
    }
    add(command, "-serial", "chardev:fd%d", file);
}

static void add_channels(GStrvBuilder *command, const struct emulator_options *options)
{
    static const enum boot_file ports[] = {BOOT_FILE_REPORT, BOOT_FILE_OUTPUT, BOOT_FILE_ERRORS};

    /* Without ioeventfd, a write is done on the CPU's own thread, and so repeats. */
    add(command, "-device", "virtio-serial-pci,ioeventfd=off,max_ports=%zu",
        G_N_ELEMENTS(ports) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(ports); i++) {
        add(command, "-chardev", "cssim-output,id=fd%d", ports[i]);
        add(command, "-device", "virtserialport,chardev=fd%d,nr=%zu", ports[i], i + 1);
    }
    if (options->request->share) {
        g_autoptr(GString) path = g_string_new(options->request->share);
        g_string_replace(path, ",", ",,", 0);
        add(command, "-fsdev", "local,id=share,security_model=none,multidevs=remap,path=%s",
            path->str);
        add(command, "-device", "virtio-9p-pci,fsdev=share,mount_tag=share");
    }
}

static bool start(const struct emulator_options *options, GPid *pid, GError **error)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_autofree char *qemu = g_build_filename(options->qemu_folder, "qemu-system-aarch64", NULL);
    g_autofree char *plugin = own_file("cssim-plugin.so");
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), PLUGIN_PATH_VARIABLE, plugin, true);
    int targets[BOOT_FILE_COUNT];

    for (int i = 0; i < BOOT_FILE_COUNT; i++) {
        targets[i] = i;
    }
    g_strv_builder_add(command, qemu);
    add_machine(command, options);
    add_console(command, options);
    if (options->request->firmware) {
        /* This only makes the instructions trap. The adapter answers them. */
        add(command, "-semihosting-config", "enable=on,userspace=on,target=native");
    } else {
        add_linux(command, options);
        add_channels(command, options);
    }
    g_auto(GStrv) argv = g_strv_builder_end(command);
    return g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)argv, (const char *const *)environment,
        G_SPAWN_DO_NOT_REAP_CHILD | (options->is_interactive ? G_SPAWN_CHILD_INHERITS_STDIN : 0),
        child_prepare, NULL, -1, -1, options->files[BOOT_FILE_MESSAGES],
        options->files + BOOT_FILE_PLAN, targets + BOOT_FILE_PLAN, BOOT_FILE_COUNT - BOOT_FILE_PLAN,
        pid, NULL, NULL, NULL, error);
}

struct watch {
    GPid pid;
    struct emulator_end *end;
    gint64 deadline;
    bool was_asked_to_end;
};

static void note_end(GPid pid, gint wait_status, void *data)
{
    struct watch *watch = data;

    (void)pid;
    watch->end->wait_status = wait_status;
    child_forward_signals(watch->pid = 0);
}

/* QEMU cannot shut down while, say, nobody reads the guest's output. */
static gboolean keep_deadline(void *data)
{
    struct watch *watch = data;
    gint64 now = g_get_monotonic_time();

    if (watch->pid == 0 ||
        (now < watch->deadline && (watch->was_asked_to_end || !child_last_signal()))) {
        return G_SOURCE_CONTINUE;
    }
    kill(watch->pid, watch->was_asked_to_end ? SIGKILL : SIGTERM);
    watch->end->has_timed_out = !child_last_signal();
    watch->was_asked_to_end = true;
    watch->deadline = now + (gint64)SECONDS_TO_SHUT_DOWN * G_USEC_PER_SEC;
    return G_SOURCE_CONTINUE;
}

bool emulator_run(const struct emulator_options *options, struct emulator_end *end, GError **error)
{
    enum {
        POLL_MILLISECONDS = 100
    };
    double timeout = options->request->timeout;
    struct watch watch = {.end = end,
                          .deadline = timeout > 0 ? g_get_monotonic_time() +
                                                        (gint64)(timeout * G_USEC_PER_SEC)
                                                  : G_MAXINT64};

    *end = (struct emulator_end){0};
    if (!start(options, &watch.pid, error)) {
        return false;
    }
    child_forward_signals(watch.pid);
    g_child_watch_add(watch.pid, note_end, &watch);
    guint timer = g_timeout_add(POLL_MILLISECONDS, keep_deadline, &watch);
    while (watch.pid != 0) {
        g_main_context_iteration(NULL, true);
    }
    g_source_remove(timer);
    return true;
}
