#include "tree/source.h"

#include <errno.h>
#include <gio/gio.h>
#include <glib/gstdio.h>
#include <libfdt.h>
#include <string.h>
#include <sys/resource.h>

enum {
    LARGEST_TREE_MIB = 16,
    MOST_NODES = 1 << 14,
    MOST_PROPERTIES = 1 << 17,
    DEEPEST_NESTING = 64,
    DTC_MEMORY_MIB = 1024,
    DTC_SECONDS = 30,
};

static bool no_such_platform(const char *name, int reason, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (const struct preset *preset = presets; preset->name; preset++) {
        g_string_append_printf(names, "%s, ", preset->name);
    }
    return fail(error, "platform %s: %s; give %sor a .dts or .dtb file", name, g_strerror(reason),
                names->str);
}

static GBytes *read_file(const char *path, GError **error)
{
    GStatBuf status;
    char *contents;
    gsize size;

    if (g_stat(path, &status) != 0) {
        no_such_platform(path, errno, error);
        return NULL;
    }
    if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_TREE_MIB << 20) {
        (void)fail(error, "platform %s: a device tree is a plain file of at most %d MiB", path,
                   LARGEST_TREE_MIB);
        return NULL;
    }
    return g_file_get_contents(path, &contents, &size, error) ? g_bytes_new_take(contents, size)
                                                              : NULL;
}

/* The text without a byte-order mark, after a line marker that puts the file's name in errors. */
static GBytes *text_for_dtc(const char *path, GBytes *source, GError **error)
{
    gsize size;
    const char *bytes = g_bytes_get_data(source, &size);
    g_autofree char *escaped_path = g_strescape(path, NULL);

    if (size == 0 || memchr(bytes, '\0', size)) {
        (void)fail(error, "%s is neither a compiled device tree nor UTF-8 source text", path);
        return NULL;
    }
    char *text = g_strdup_printf("# 1 \"%s\"\n%s", escaped_path,
                                 g_str_has_prefix(bytes, "\xEF\xBB\xBF") ? bytes + 3 : bytes);
    return g_bytes_new_take(text, strlen(text));
}

/* A source can include a file that has no end. */
static void limit_dtc(void *unused)
{
    const rlim_t memory = (rlim_t)DTC_MEMORY_MIB << 20;

    (void)unused;
    setrlimit(RLIMIT_AS, &(struct rlimit){memory, memory});
    alarm(DTC_SECONDS);
}

static GBytes *compile(const char *path, GBytes *source, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *working = g_get_current_dir();
    g_autoptr(GBytes) text = text_for_dtc(path, source, error);
    g_autoptr(GBytes) tree = NULL;
    g_autoptr(GBytes) complaints = NULL;

    if (!text) {
        return NULL;
    }
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                                  G_SUBPROCESS_FLAGS_STDERR_PIPE);
    /* dtc looks first in its working directory, which must not hide a file beside the source. */
    g_subprocess_launcher_set_cwd(launcher, folder);
    g_subprocess_launcher_set_child_setup(launcher, limit_dtc, NULL, NULL);
    g_autoptr(GSubprocess) dtc =
        g_subprocess_launcher_spawn(launcher, NULL, "dtc", "-q", "-Wno-graph_endpoint", "-I", "dts",
                                    "-O", "dtb", "-i", working, "-", NULL);
    if (!dtc) {
        (void)fail(error, "%s needs dtc; install the package device-tree-compiler", path);
        return NULL;
    }
    if (!g_subprocess_communicate(dtc, text, NULL, &tree, &complaints, error)) {
        return NULL;
    }
    if (!g_subprocess_get_successful(dtc)) {
        g_autofree char *reason =
            g_strndup(g_bytes_get_data(complaints, NULL), g_bytes_get_size(complaints));
        if (!reason || !*reason || strstr(reason, "alloc()")) {
            (void)fail(error, "dtc cannot compile %s within the limits of %d MiB and %d s", path,
                       DTC_MEMORY_MIB, DTC_SECONDS);
            return NULL;
        }
        bool needs_cpp = strstr(g_bytes_get_data(source, NULL), "#include") != NULL;
        (void)fail(error, "dtc cannot compile %s: %s%s", path,
                   g_strdelimit(g_strstrip(reason), "\n", ' '),
                   needs_cpp ? "; a tree with #include must go through cpp first" : "");
        return NULL;
    }
    return tree_source_check(path, tree, error);
}

const struct preset *preset_find(const char *name)
{
    for (const struct preset *preset = presets; preset->name; preset++) {
        if (g_strcmp0(preset->name, name) == 0) {
            return preset;
        }
    }
    return NULL;
}

GBytes *tree_source_read(const char *name, GError **error)
{
    const struct preset *preset = preset_find(name);

    if (preset) {
        return g_bytes_new(preset->tree, preset->size);
    }
    g_autoptr(GBytes) contents = read_file(name, error);
    if (!contents) {
        return NULL;
    }
    gsize size;
    const void *bytes = g_bytes_get_data(contents, &size);
    if (size < sizeof(fdt32_t) || fdt_magic(bytes) != FDT_MAGIC) {
        return compile(name, contents, error);
    }
    return tree_source_check(name, contents, error);
}

static bool check_shape(const char *name, const void *tree, GError **error)
{
    int nodes = 0;
    int properties = 0;
    int depth = 0;
    int property;

    for (int offset = 0; offset >= 0 && depth >= 0; offset = fdt_next_node(tree, offset, &depth)) {
        fdt_for_each_property_offset(property, tree, offset)
        {
            properties++;
        }
        if (depth > DEEPEST_NESTING) {
            return fail(error, "%s: nodes nest at most %d deep", name, DEEPEST_NESTING);
        }
        if (++nodes > MOST_NODES || properties > MOST_PROPERTIES) {
            return fail(error, "%s: a device tree has at most %d nodes and %d properties", name,
                        MOST_NODES, MOST_PROPERTIES);
        }
    }
    return true;
}

GBytes *tree_source_check(const char *name, GBytes *tree, GError **error)
{
    gsize size;
    const void *bytes = g_bytes_get_data(tree, &size);

    if (size > LARGEST_TREE_MIB << 20) {
        (void)fail(error, "%s: a device tree has at most %d MiB", name, LARGEST_TREE_MIB);
        return NULL;
    }
    int status =
        size < sizeof(struct fdt_header) ? -FDT_ERR_TRUNCATED : fdt_check_full(bytes, size);

    if (status != 0) {
        (void)fail(error, "%s is a damaged device tree (%s); compile it again", name,
                   fdt_strerror(status));
        return NULL;
    }
    return check_shape(name, bytes, error) ? g_bytes_ref(tree) : NULL;
}
