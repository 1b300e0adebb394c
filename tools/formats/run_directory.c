#include "formats/run_directory.h"

#include "formats/draft.h"
#include "formats/stats.h"
#include "formats/symbols.h"
#include "support/mapped.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>

struct run_directory {
    char *name;  /* as the user gave it */
    char *place; /* NULL in a process that has joined */
    char *draft;
    struct draft *own_draft; /* NULL there too */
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

    return fail(error, "cannot write %s: %s; %schoose another place with -o", run->name,
                g_strerror(reason), is_full ? "make room, or " : "");
}

/* The first entry of a run that cssim did not put there. */
static char *find_foreign(const char *place)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(names, g_strdup(""));
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(place, names->pdata[i], NULL);
        g_autoptr(GDir) entries =
            g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(path, 0, NULL);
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

static bool make_draft(struct run_directory *run, GError **error)
{
    static const char *const folders[] = {RUN_FLOW, RUN_SNAPSHOT};
    g_autofree char *parent = g_path_get_dirname(run->place);

    if (g_mkdir_with_parents(parent, 0777) != 0 ||
        !(run->own_draft = draft_new(run->place, true))) {
        return cannot_write(run, error);
    }
    run->draft = g_strdup(run->own_draft->path);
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

    *run = (struct run_directory){g_strdup(path), NULL, g_strdup(draft)};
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
    /* Not a draft's name, so that a kill in between leaves it to be found. */
    g_autofree char *aside = g_strconcat(run->place, "-old-XXXXXX", NULL);

    if (!g_mkdtemp(aside) || rename(run->place, aside) != 0) {
        return false;
    }
    bool moved = rename(run->draft, run->place) == 0;
    return rename(aside, moved ? run->draft : run->place) == 0 && moved;
}

bool run_directory_commit(struct run_directory *run, GError **error)
{
    if (rename(run->draft, run->place) == 0) {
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
    g_clear_pointer(&run->own_draft, draft_free);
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

/* These are parsed in memory. Others have limits of their readers' own, or are only streamed. */
static bool is_within_limit(const char *name, const char *file, size_t size, GError **error)
{
    static const struct {
        const char *ending;
        size_t most_mib;
    } limits[] = {{".json", 8}, {FLOW_SYMBOLS, 128}};

    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        if (g_str_has_suffix(name, limits[i].ending) && size > limits[i].most_mib << 20) {
            return fail(error, "%s is over %zu MiB, which is the limit for such a file", file,
                        limits[i].most_mib);
        }
    }
    return true;
}

GBytes *run_directory_read(const char *path, const char *name, GError **error)
{
    g_autofree char *file = g_build_filename(path, name, NULL);
    g_autofree char *resolved = realpath(file, NULL);

    if (!resolved) {
        g_set_error(error, G_FILE_ERROR, (gint)g_file_error_from_errno(errno), "cannot read %s: %s",
                    file, g_strerror(errno));
        return NULL;
    }
    g_autofree char *root = realpath(path, NULL);
    g_autofree char *inside = g_strconcat(root, "/", NULL);
    if (!g_str_has_prefix(resolved, inside) || !g_file_test(resolved, G_FILE_TEST_IS_REGULAR)) {
        (void)fail(error, "%s is not a plain file inside the run directory", file);
        return NULL;
    }
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(resolved, false, error);
    return mapped && is_within_limit(name, file, g_mapped_file_get_length(mapped), error)
               ? mapped_bytes(mapped)
               : NULL;
}
