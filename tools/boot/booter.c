#include "boot/booter.h"

#include "boot/firmware.h"
#include "boot/initrd.h"
#include "boot/preparation.h"
#include "boot/register_log.h"
#include "boot/verdict.h"
#include "formats/draft.h"
#include "formats/output_file.h"
#include "formats/summary.h"
#include "formats/symbols.h"
#include "record/provenance.h"
#include "support/cache.h"
#include "support/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_SCRIPT_MIB = 256
};

struct booter {
    const struct boot_request *request;
    struct description *description;
    struct elf_file *firmware; /* NULL for Linux */
    struct run_directory *run;
    FILE *register_log;
    struct output_file *log_file; /* owns that, unless it is our standard output or error */
    GBytes *script;
    char *qemu_folder;
    char *guest_folder;
    int files[BOOT_FILE_COUNT]; /* 0 until opened */
};

static void booter_free(struct booter *booter)
{
    for (size_t i = 0; i < BOOT_FILE_COUNT; i++) {
        if (booter->files[i] > 0) {
            close(booter->files[i]);
        }
    }
    if (booter->log_file) {
        output_file_discard(booter->log_file);
    } else if (booter->register_log) {
        (void)fclose(booter->register_log);
    }
    g_clear_pointer(&booter->description, description_free);
    g_clear_pointer(&booter->run, run_directory_free);
    g_clear_pointer(&booter->firmware, elf_file_free);
    g_bytes_unref(booter->script);
    g_free(booter->qemu_folder);
    g_free(booter->guest_folder);
    g_free(booter);
}
DEFINE_AUTO(booter)

/* They are in memory, so that even a kill leaves nothing behind. */
static bool open_files(struct booter *b, GError **error)
{
    for (int i = BOOT_FILE_MESSAGES; i < BOOT_FILE_COUNT; i++) {
        b->files[i] = i >= BOOT_FILE_OUTPUT
                          ? fcntl(i == BOOT_FILE_OUTPUT ? STDOUT_FILENO : STDERR_FILENO,
                                  F_DUPFD_CLOEXEC, BOOT_FILE_COUNT)
                          : memfd_create("cssim", MFD_CLOEXEC);
        if (b->files[i] < 0) {
            return fail(error, "cannot open a file for QEMU: %s", g_strerror(errno));
        }
    }
    return true;
}

static GBytes *read_bytes(const struct booter *b, enum boot_file file)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(b->files[file], false, NULL);
    return mapped ? g_mapped_file_get_bytes(mapped) : g_bytes_new(NULL, 0);
}

static char *read_text(const struct booter *b, enum boot_file file)
{
    g_autoptr(GBytes) bytes = read_bytes(b, file);
    return g_bytes_get_size(bytes)
               ? g_utf8_make_valid(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes))
               : g_strdup("");
}

/* With no command and no terminal, the shell's commands are on standard input. */
static bool read_script(struct booter *b, GError **error)
{
    if (b->request->arguments[0] || isatty(STDIN_FILENO)) {
        return true;
    }
    b->script =
        input_read_descriptor(STDIN_FILENO, "standard input", LARGEST_SCRIPT_MIB << 20, error);
    if (!b->script) {
        return false;
    }
    if (g_bytes_get_size(b->script) > LARGEST_SCRIPT_MIB << 20) {
        return fail(error, "the script on standard input is over %d MiB, which is the limit",
                    LARGEST_SCRIPT_MIB);
    }
    return g_bytes_get_size(b->script) > 0 ||
           fail(error, "there is no terminal for a shell; give a command after --");
}

static bool cannot_write_log(const struct booter *b, GError **error)
{
    return fail(error, "--log-registers %s: %s", b->request->register_log, g_strerror(errno));
}

static bool open_register_log(struct booter *b, GError **error)
{
    struct stat log;
    struct stat stream;
    bool exists = stat(b->request->register_log, &log) == 0;

    for (int fd = STDOUT_FILENO; exists && fd <= STDERR_FILENO; fd++) {
        if (fstat(fd, &stream) == 0 && stream.st_dev == log.st_dev && stream.st_ino == log.st_ino) {
            /* With one position in the file, neither writes over the other. */
            b->register_log = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, BOOT_FILE_COUNT), "w");
            return b->register_log || cannot_write_log(b, error);
        }
    }
    b->log_file = output_file_open(b->request->register_log);
    b->register_log = b->log_file ? b->log_file->stream : NULL;
    return b->register_log || cannot_write_log(b, error);
}

static bool write_plan(const struct booter *b, GError **error)
{
    static char *const none[] = {NULL};
    const struct attachment_request *waves = &b->request->attachments;
    g_autoptr(GVariant) plan = g_variant_ref_sink(g_variant_new(
        BOOT_PLAN_FORMAT, description_pack(b->description), b->run ? b->request->output : "",
        b->run ? run_directory_draft(b->run) : "", b->register_log != NULL,
        waves->vcd ? waves->vcd : "", waves->vcd_cycles ? waves->vcd_cycles : "-",
        waves->components ? waves->components : none, b->request->step, b->firmware != NULL,
        b->request->gdb_port != 0, waves->faults ? waves->faults : none));
    size_t size = g_variant_get_size(plan);

    /* For a short write, which sets none. */
    errno = EFBIG;
    return write(b->files[BOOT_FILE_PLAN], g_variant_get_data(plan), size) == (ssize_t)size ||
           fail(error, "cannot hand the platform to QEMU: %s", g_strerror(errno));
}

/* Mistakes come to light before the cache is filled, which can take minutes. */
static bool prepare(struct booter *b, GError **error)
{
    const struct boot_request *request = b->request;

    return preparation_check(request, error) &&
           attachment_request_check(&request->attachments, request->output, error) &&
           check_request_validate(&request->checks, request->output, error) &&
           (!request->firmware || (b->firmware = firmware_open(request->firmware, error))) &&
           (b->description = preparation_load_platform(request, b->firmware, error)) &&
           open_files(b, error) &&
           (b->firmware ||
            (read_script(b, error) &&
             initrd_write(b->files[BOOT_FILE_INITRD], request,
                          preparation_architecture(b->description), b->script, error))) &&
           (!request->output || (b->run = run_directory_begin(request->output, error))) &&
           (!request->register_log || open_register_log(b, error)) && write_plan(b, error) &&
           (b->firmware ||
            (b->guest_folder = cache_guest(preparation_architecture(b->description), request->suite,
                                           request->packages, error))) &&
           (b->qemu_folder = cache_qemu(QEMU_SYSTEM, error));
}

static bool write_register_log(struct booter *b, const struct report *report, GError **error)
{
    g_autoptr(GBytes) accesses = read_bytes(b, BOOT_FILE_REGISTERS);
    bool is_written = register_log_write(b->register_log, accesses, b->description, report);

    if (is_written && b->log_file) {
        b->register_log = NULL;
        is_written = output_file_close(g_steal_pointer(&b->log_file));
    }
    return is_written || cannot_write_log(b, error);
}

static bool write_run(const struct booter *b, const struct report *report,
                      const struct verdict *verdict, const char *console, GError **error)
{
    g_autoptr(json_object) stats = stats_read(run_directory_draft(b->run), NULL);

    if (!stats) {
        /* A failure of cssim's own, such as a bad --component, has a message that says it all. */
        if (verdict->status != STATUS_OWN_FAILURE) {
            say("QEMU did not shut down in order, so %s is not written", b->request->output);
        }
        return verdict->message || fail(error, "the run is incomplete; this is a fault in cssim");
    }
    g_autofree char *qemu_version = cache_qemu_version(b->qemu_folder);
    g_autofree char *symbols = report_list_symbols(report);
    json_object *versions = json_object_object_get(stats, "versions");
    stats_set_text(versions, "qemu", qemu_version);
    if (!b->firmware) {
        stats_set_text(versions, "guest", report->release ? report->release : "unknown");
        stats_set_text(versions, "suite", b->request->suite);
    }
    stats_set_number(stats, "seed", (uint64_t)b->request->seed);
    stats_set_command(stats, b->request->arguments, verdict->status);
    if (!run_directory_put(b->run, RUN_CONSOLE, console, error) ||
        !run_directory_put(b->run, FLOW_SYMBOLS, symbols, error) ||
        !run_directory_put_bytes(b->run, FLOW_PLATFORM, b->description->tree, error) ||
        !stats_write(b->run, stats, error) || !run_directory_commit(b->run, error)) {
        return false;
    }
    summary_print(b->request->output, stats);
    return true;
}

/* There are no results only if QEMU did not shut down in order, which the verdict reports. */
static bool report_checks(const struct booter *b, const struct report *report,
                          struct verdict *verdict, GError **error)
{
    g_autofree char *text = read_text(b, BOOT_FILE_CHECKS);
    g_autoptr(json_object) results = json_tokener_parse(text);
    bool has_failed = false;
    bool written = !results || check_report(results, &b->request->checks,
                                            (struct caller_namer){report, register_log_name_caller},
                                            b->run, &has_failed, error);

    if (has_failed && verdict->status == STATUS_OK) {
        *verdict = (struct verdict){STATUS_FINDINGS, g_strdup(CHECK_FAILURE)};
    }
    return written;
}

static bool conclude(struct booter *b, const struct emulator_options *options,
                     const struct emulator_end *end, int *status, GError **error)
{
    g_autofree char *console = read_text(b, BOOT_FILE_CONSOLE);
    g_autofree char *messages = read_text(b, BOOT_FILE_MESSAGES);
    g_autofree char *reported = read_text(b, BOOT_FILE_REPORT);
    g_autofree char *symbols = b->firmware ? firmware_list_symbols(b->firmware) : NULL;
    AUTO(report) report = report_parse(g_strconcat(reported, symbols, NULL));
    struct verdict verdict = verdict_make(options, end, report, console, messages);
    bool written = report_checks(b, report, &verdict, error) &&
                   (!b->register_log || write_register_log(b, report, error)) &&
                   (!b->run || write_run(b, report, &verdict, console, error));

    if (b->request->attachments.vcd) {
        draft_remove_dead(b->request->attachments.vcd);
    }
    verdict_print(&verdict, console);
    g_free(verdict.message);
    *status = verdict.status;
    return written;
}

bool boot(const struct boot_request *request, int *status, GError **error)
{
    AUTO(booter) b = g_new0(struct booter, 1);
    struct emulator_end end;

    b->request = request;
    if (!prepare(b, error)) {
        return false;
    }
    g_autofree char *debian_kernel =
        b->firmware ? NULL : g_build_filename(b->guest_folder, "Image", NULL);
    struct emulator_options options = {
        .request = request,
        .description = b->description,
        .architecture = preparation_architecture(b->description),
        .qemu_folder = b->qemu_folder,
        .kernel = b->firmware       ? request->firmware
                  : request->kernel ? request->kernel
                                    : debian_kernel,
        .is_interactive = request->is_interactive || (!request->arguments[0] && !b->script),
        .files = b->files,
    };
    if (request->gdb_port) {
        say("waiting for gdb: target remote 127.0.0.1:%d", request->gdb_port);
    } else if (options.is_interactive) {
        say("booting; Ctrl-A x ends the guest at any time");
    }
    return (b->firmware || initrd_add_root(b->files[BOOT_FILE_INITRD], b->guest_folder,
                                           &options.initrd_bytes, error)) &&
           emulator_run(&options, &end, error) && conclude(b, &options, &end, status, error);
}
