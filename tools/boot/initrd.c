#include "boot/initrd.h"

#include "formats/elf_file.h"
#include "support/own_files.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/sendfile.h>

enum {
    LARGEST_ADDITION_MIB = 1024,
    /* 2025-01-01, as for the guest's own files. */
    FIXED_TIME = 1735689600,
};

struct initrd {
    struct archive *archive;
    GString *settings;
    const struct architecture *architecture;
    GRegex *module_name;
    uint64_t added_bytes;
    unsigned entries;
    unsigned copies;
};

static bool put(struct initrd *initrd, const char *name, mode_t mode, const void *data, size_t size,
                GError **error)
{
    struct archive_entry *entry = archive_entry_new();

    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, mode);
    archive_entry_set_mtime(entry, FIXED_TIME, 0);
    archive_entry_set_nlink(entry, 1);
    archive_entry_set_ino(entry, ++initrd->entries);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_entry_copy_symlink(entry, S_ISLNK(mode) ? data : NULL);
    bool written = archive_write_header(initrd->archive, entry) >= ARCHIVE_WARN &&
                   (size == 0 || archive_write_data(initrd->archive, data, size) >= 0);
    archive_entry_free(entry);
    return written ||
           fail(error, "cannot make the guest's files: %s", archive_error_string(initrd->archive));
}

static bool put_folder(struct initrd *initrd, const char *name, GError **error)
{
    return put(initrd, name, S_IFDIR | 0755, NULL, 0, error);
}

static bool put_file(struct initrd *initrd, const char *name, const char *path,
                     const struct stat *status, GError **error)
{
    if (S_ISLNK(status->st_mode)) {
        g_autofree char *target = g_file_read_link(path, error);
        return target && put(initrd, name, status->st_mode, target, 0, error);
    }
    if (S_ISDIR(status->st_mode)) {
        return put(initrd, name, status->st_mode, NULL, 0, error);
    }
    if (!S_ISREG(status->st_mode)) {
        return fail(error, "%s is no plain file, folder or link", path);
    }
    initrd->added_bytes += (uint64_t)status->st_size;
    if (initrd->added_bytes > (uint64_t)LARGEST_ADDITION_MIB << 20) {
        return fail(error,
                    "at most %d MiB can be added to the guest; strip the files, or use --share",
                    LARGEST_ADDITION_MIB);
    }
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    return file && put(initrd, name, status->st_mode, g_mapped_file_get_contents(file),
                       g_mapped_file_get_length(file), error);
}

typedef bool visitor(struct initrd *initrd, const char *name, const FTSENT *file, GError **error);

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* In a fixed order. Only a link that `path` itself names is followed. */
static bool walk(struct initrd *initrd, const char *name, const char *path, visitor *visit,
                 GError **error)
{
    char *roots[] = {(char *)path, NULL};
    FTS *walker = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    bool succeeded = walker || fail(error, "cannot read '%s': %s", path, g_strerror(errno));

    for (FTSENT *file; succeeded && (file = fts_read(walker));) {
        g_autofree char *inner = g_build_filename(name, file->fts_path + strlen(path), NULL);
        if (file->fts_info == FTS_NS || file->fts_info == FTS_DNR || file->fts_info == FTS_ERR) {
            succeeded =
                fail(error, "cannot read %s: %s", file->fts_path, g_strerror(file->fts_errno));
        } else if (file->fts_info != FTS_DP) {
            succeeded = visit(initrd, inner, file, error);
        }
    }
    if (walker) {
        fts_close(walker);
    }
    return succeeded;
}

static bool copy_entry(struct initrd *initrd, const char *name, const FTSENT *file, GError **error)
{
    return put_file(initrd, name, file->fts_path, file->fts_statp, error);
}

static void add_line(struct initrd *initrd, const char *start, const char *const *words)
{
    g_string_append(initrd->settings, start);
    for (; *words; words++) {
        g_autofree char *quoted = g_shell_quote(*words);
        g_string_append_printf(initrd->settings, " %s", quoted);
    }
    g_string_append_c(initrd->settings, '\n');
}

static bool copy_to(struct initrd *initrd, const char *path, const char *destination,
                    GError **error)
{
    g_autofree char *name = g_strdup_printf("/cssim/copy%u", initrd->copies++);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *base = g_path_get_basename(absolute);

    add_line(initrd, "place", (const char *[]){name, destination, base, NULL});
    return walk(initrd, name + 1, path, copy_entry, error);
}

static bool add_copy(struct initrd *initrd, const char *text, GError **error)
{
    const char *colon = g_file_test(text, G_FILE_TEST_EXISTS) ? NULL : strrchr(text, ':');
    g_autofree char *path = g_strndup(text, colon ? (size_t)(colon - text) : strlen(text));

    if (!copy_to(initrd, path, colon && colon[1] ? colon + 1 : "./", error)) {
        g_prefix_error(error, "--copy %s: ", text);
        return false;
    }
    return true;
}

static bool require_architecture(const struct initrd *initrd, const char *path, GError **error)
{
    const struct architecture *wanted = initrd->architecture;
    AUTO(elf_file) file = elf_file_open(path, error);

    return file && (elf_file_architecture(file) == wanted ||
                    fail(error, "%s is not built for %s; build it with ARCH=%s CROSS_COMPILE=%s-",
                         path, wanted->name, wanted->kernel, wanted->triplet));
}

static bool copy_module(struct initrd *initrd, const char *name, const FTSENT *file, GError **error)
{
    g_autofree char *base = g_path_get_basename(file->fts_path);

    (void)name;
    if (file->fts_info != FTS_F || !g_regex_match(initrd->module_name, base, 0, NULL)) {
        return true;
    }
    g_autofree char *place = g_build_filename("cssim/modules", base, NULL);
    return (!g_str_has_suffix(base, ".ko") ||
            require_architecture(initrd, file->fts_path, error)) &&
           put_file(initrd, place, file->fts_path, file->fts_statp, error);
}

static bool add_modules(struct initrd *initrd, const char *path, GError **error)
{
    bool added = put_folder(initrd, "cssim/modules", error);
    unsigned before = initrd->entries;

    if (!added || !walk(initrd, "", path, copy_module, error) ||
        (initrd->entries == before &&
         !fail(error,
               "it holds no .ko file; give the folder where they were built or installed"))) {
        g_prefix_error(error, "--modules %s: ", path);
        return false;
    }
    return true;
}

/* A program, or the folder where it was built, whose shell tests then come too. */
static bool add_perf(struct initrd *initrd, const char *path, GError **error)
{
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *program = g_build_filename(path, is_folder ? "perf" : NULL, NULL);
    g_autofree char *tests = g_build_filename(path, "tests/shell", NULL);

    if (!require_architecture(initrd, program, error) ||
        !copy_to(initrd, program, "/usr/bin/perf", error) ||
        (g_file_test(tests, G_FILE_TEST_IS_DIR) &&
         !copy_to(initrd, tests, "/cssim/perf-core/tests/shell", error))) {
        g_prefix_error(error, "--perf %s: ", path);
        return false;
    }
    return true;
}

static bool add_own_files(struct initrd *initrd, const struct boot_request *request, GError **error)
{
    bool added = !request->perf || add_perf(initrd, request->perf, error);

    for (char **path = request->modules; added && path && *path; path++) {
        added = add_modules(initrd, *path, error);
    }
    for (char **text = request->copies; added && text && *text; text++) {
        added = add_copy(initrd, *text, error);
    }
    return added;
}

static bool add_all(struct initrd *initrd, const struct boot_request *request, GBytes *script,
                    GError **error)
{
    static const char *const run_script[] = {"bash", "/cssim/script", NULL};

    /* The driver checker names callers by the later list, whatever the options. */
    g_string_printf(initrd->settings, "bare=%d share=%d symbols_before=%d symbols_after=1\n",
                    request->bare, request->share != NULL,
                    request->register_log || request->checks.strict);
    add_line(initrd, "set --", script ? run_script : (const char *const *)request->arguments);
    g_autofree char *init = own_file("platforms/guest/init");
    return put_folder(initrd, "cssim", error) &&
           walk(initrd, "cssim/init", init, copy_entry, error) &&
           (!script || put(initrd, "cssim/script", S_IFREG | 0644, g_bytes_get_data(script, NULL),
                           g_bytes_get_size(script), error)) &&
           add_own_files(initrd, request, error) &&
           put(initrd, "cssim/settings", S_IFREG | 0644, initrd->settings->str,
               initrd->settings->len, error);
}

bool initrd_write(int fd, const struct boot_request *request,
                  const struct architecture *architecture, GBytes *script, GError **error)
{
    g_autoptr(GString) settings = g_string_new(NULL);
    g_autoptr(GRegex) module_name = g_regex_new("\\.ko(\\.(xz|zst|gz))?$", G_REGEX_RAW, 0, NULL);
    struct initrd initrd = {archive_write_new(), settings, architecture, module_name};

    archive_write_set_format_cpio_newc(initrd.archive);
    archive_write_open_fd(initrd.archive, fd);
    bool written = add_all(&initrd, request, script, error);
    bool closed = archive_write_free(initrd.archive) == ARCHIVE_OK;
    return written &&
           (closed || fail(error, "cannot make the guest's files: %s", g_strerror(errno)));
}

bool initrd_add_root(int fd, const char *guest_folder, uint64_t *size, GError **error)
{
    g_autofree char *path = g_build_filename(guest_folder, "root.cpio", NULL);
    int root = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t copied = root;

    while (copied >= 0 && (copied = sendfile(fd, root, NULL, INT32_MAX)) > 0) {
    }
    bool succeeded = copied == 0 || fail(error, "cannot copy %s: %s", path, g_strerror(errno));
    if (root >= 0) {
        close(root);
    }
    *size = (uint64_t)lseek(fd, 0, SEEK_CUR);
    return succeeded;
}
