#include "formats/run_directory.h"

#include "formats/stats.h"
#include "qemu/user/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/file.h>

struct run_directory {
    char *name;  /* as the user gave it */
    char *place; /* NULL in a process that has joined */
    char *draft;
    int draft_lock;
};

#define SINK_FOLDER "sinks/(etb|tmc_et[bfr]|tpiu|trbe)\\d+"

/* All that a run holds, and what its readers leave behind in it. */
static const char own_files[] =
    "^(stats\\.json|perf\\.data|console\\.log|tpiu\\d+\\.port|flow|"
    "findings\\.json|coverage\\.txt|"
    "sinks|" SINK_FOLDER "|(" SINK_FOLDER "/)?(snapshot|"
    "(snapshot/)?trc_pkt_lister\\.ppl|snapshot/(snapshot|trace|(cpu|et[me]|stm)\\d+)\\.ini|"
    "snapshot/(code|et[meb]|stm|tmc_et[bfr]|trbe|tpiu)\\d+\\.bin)|"
    "flow/(events\\.zst|marks|symbols|platform\\.dtb))$";

static bool cannot_write(const struct run_directory *run, GError **error)
{
    int reason = errno;
    bool is_full = reason == ENOSPC || reason == EDQUOT || reason == EFBIG;

    return fail(error, "cannot write %s: %s; %s", run->name, g_strerror(reason),
                is_full ? "make room, choose another place with -o, or keep less trace with -m"
                        : "choose another place with -o");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    (void)remove(path);
    return 0;
}

static void remove_tree(const char *path)
{
    enum {
        OPEN_FOLDERS = 8
    };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* The first entry of a run that cssim did not put there. */
static char *find_foreign(const char *place)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(names, g_strdup(""));
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(place, names->pdata[i], NULL);
        g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
        for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
            char *name = g_build_filename(names->pdata[i], entry, NULL);
            if (!g_regex_match_simple(own_files, name, G_REGEX_RAW, 0)) {
                return name;
            }
            g_ptr_array_add(names, name);
        }
    }
    return NULL;
}

static bool can_replace(const struct run_directory *run, GError **error)
{
    GStatBuf status;

    if (g_lstat(run->place, &status) != 0) {
        return true;
    }
    g_autoptr(GDir) entries = g_dir_open(run->place, 0, NULL);
    if (entries && !g_dir_read_name(entries)) {
        return true;
    }
    if (!entries || !stats_exist(run->place)) {
        return fail(error, "%s exists and is not a run directory; choose another name with -o",
                    run->name);
    }
    g_autofree char *foreign = find_foreign(run->place);
    return !foreign || fail(error,
                            "%s holds %s, which replacing the run would delete; move it, or choose "
                            "another name with -o",
                            run->name, foreign);
}

/* Returns a descriptor that holds the lock, or -1 if a live run holds it. */
static int lock_draft(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(fd);
        return -1;
    }
    return fd;
}

/* A run that was killed leaves its draft. A live one takes its lock before it makes any folder. */
static void remove_dead_drafts(const char *parent, const char *prefix)
{
    g_autoptr(GDir) entries = g_dir_open(parent, 0, NULL);

    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(entry, prefix)) {
            continue;
        }
        g_autofree char *path = g_build_filename(parent, entry, NULL);
        g_autofree char *flow = g_build_filename(path, RUN_FLOW, NULL);
        int lock = g_file_test(flow, G_FILE_TEST_IS_DIR) ? lock_draft(path) : -1;
        if (lock >= 0) {
            remove_tree(path);
            close(lock);
        }
    }
}

static bool make_draft(struct run_directory *run, GError **error)
{
    static const char *const folders[] = {RUN_FLOW, RUN_SNAPSHOT};
    g_autofree char *parent = g_path_get_dirname(run->place);
    g_autofree char *base = g_path_get_basename(run->place);
    g_autofree char *prefix = g_strdup_printf(".%.200s" CHANNEL_DRAFT_MARK, base);
    g_autofree char *draft = g_strdup_printf("%s/%sXXXXXX", parent, prefix);

    remove_dead_drafts(parent, prefix);
    if (g_mkdir_with_parents(parent, 0777) != 0 || !g_mkdtemp_full(draft, 0777)) {
        return cannot_write(run, error);
    }
    run->draft = g_steal_pointer(&draft);
    run->draft_lock = lock_draft(run->draft);
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *folder = g_build_filename(run->draft, folders[i], NULL);
        if (g_mkdir(folder, 0777) != 0) {
            return cannot_write(run, error);
        }
    }
    return true;
}

struct run_directory *run_directory_begin(const char *path, GError **error)
{
    AUTO(run_directory) run = g_new0(struct run_directory, 1);
    g_autofree char *resolved = realpath(path, NULL);
    g_autofree char *working = realpath(".", NULL);

    run->name = g_strdup(path);
    run->place = resolved ? g_strdup(resolved) : g_canonicalize_filename(path, working);
    run->draft_lock = -1;
    if (!can_replace(run, error)) {
        return NULL;
    }
    size_t length = strlen(run->place);
    if (working && g_str_has_prefix(working, run->place) && strchr("/", working[length])) {
        (void)fail(error, "'%s' holds the working directory; choose another name with -o", path);
        return NULL;
    }
    return make_draft(run, error) ? g_steal_pointer(&run) : NULL;
}

const char *run_directory_draft(const struct run_directory *run)
{
    return run->draft;
}

struct run_directory *run_directory_join(const char *path, const char *draft)
{
    struct run_directory *run = g_new(struct run_directory, 1);

    *run = (struct run_directory){g_strdup(path), NULL, g_strdup(draft), -1};
    return run;
}

struct run_directory *run_directory_nest(const struct run_directory *run, const char *folder,
                                         GError **error)
{
    g_autofree char *draft = g_build_filename(run->draft, folder, NULL);
    g_autofree char *snapshot = g_build_filename(draft, RUN_SNAPSHOT, NULL);

    return g_mkdir_with_parents(snapshot, 0777) == 0 || cannot_write(run, error)
               ? run_directory_join(run->name, draft)
               : NULL;
}

FILE *run_directory_create(const struct run_directory *run, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(run->draft, name ? name : "scratch", NULL);
    FILE *file = fopen(path, "w+e");

    if (!file) {
        cannot_write(run, error);
    } else if (!name) {
        g_unlink(path);
    }
    return file;
}

bool run_directory_write(const struct run_directory *run, FILE *file, const void *data, size_t size,
                         GError **error)
{
    return size == 0 || fwrite(data, size, 1, file) == 1 || cannot_write(run, error);
}

bool run_directory_rewind(const struct run_directory *run, FILE *file, GError **error)
{
    return fseek(file, 0, SEEK_SET) == 0 || cannot_write(run, error);
}

bool run_directory_close(const struct run_directory *run, FILE **file, GError **error)
{
    FILE *closing = g_steal_pointer(file);

    return !closing || fclose(closing) == 0 || cannot_write(run, error);
}

bool run_directory_put_bytes(const struct run_directory *run, const char *name, GBytes *bytes,
                             GError **error)
{
    FILE *file = run_directory_create(run, name, error);
    bool written = file && run_directory_write(run, file, g_bytes_get_data(bytes, NULL),
                                               g_bytes_get_size(bytes), error);

    return run_directory_close(run, &file, written ? error : NULL) && written;
}

bool run_directory_put(const struct run_directory *run, const char *name, const char *text,
                       GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    return run_directory_put_bytes(run, name, bytes, error);
}

/* For a file system that cannot exchange two names. Leaves the old run under the draft's name. */
static bool exchange_in_steps(const struct run_directory *run)
{
    g_autofree char *aside = g_strconcat(run->draft, "-old", NULL);

    if (rename(run->place, aside) != 0) {
        return false;
    }
    bool moved = rename(run->draft, run->place) == 0;
    return rename(aside, moved ? run->draft : run->place) == 0 && moved;
}

bool run_directory_commit(struct run_directory *run, GError **error)
{
    if (rename(run->draft, run->place) == 0) {
        g_clear_pointer(&run->draft, g_free);
        return true;
    }
    /* The traced program, or someone else, may have put something there in the meantime. */
    if (!can_replace(run, error)) {
        g_autofree char *spare = g_strconcat(run->place, "-XXXXXX", NULL);
        if (g_mkdtemp(spare) && rename(run->draft, spare) == 0) {
            g_prefix_error(error, "the run is in %s, because ", spare);
        }
        return false;
    }
    return renameat2(AT_FDCWD, run->draft, AT_FDCWD, run->place, RENAME_EXCHANGE) == 0 ||
           (errno == EINVAL && exchange_in_steps(run)) || cannot_write(run, error);
}

void run_directory_free(struct run_directory *run)
{
    if (run->draft && run->place) {
        remove_tree(run->draft);
    }
    if (run->draft_lock >= 0) {
        close(run->draft_lock);
    }
    g_free(run->name);
    g_free(run->place);
    g_free(run->draft);
    g_free(run);
}

bool run_directory_require_apart(const char *input, const char *output, GError **error)
{
    g_autofree char *read = realpath(input, NULL);
    g_autofree char *written = realpath(output, NULL);
    g_autofree char *inside = g_strconcat(written, "/", NULL);

    return !read || !written || (strcmp(read, written) != 0 && !g_str_has_prefix(read, inside)) ||
           fail(error,
                "writing %s would replace %s, which is being read; choose another name with -o",
                output, input);
}

GBytes *run_directory_read(const char *path, const char *name, GError **error)
{
    g_autofree char *file = g_build_filename(path, name, NULL);
    g_autofree char *resolved = realpath(file, NULL);

    if (!resolved) {
        (void)fail(error, "cannot read %s: %s", file, g_strerror(errno));
        return NULL;
    }
    g_autofree char *root = realpath(path, NULL);
    g_autofree char *inside = g_strconcat(root, "/", NULL);
    if (!g_str_has_prefix(resolved, inside) || !g_file_test(resolved, G_FILE_TEST_IS_REGULAR)) {
        (void)fail(error, "%s is not a plain file inside the run directory", file);
        return NULL;
    }
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(resolved, false, error);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}
