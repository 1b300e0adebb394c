#include "boot/preparation.h"

#include "tree/guest_tree.h"
#include "tree/settings.h"

#include <string.h>

enum {
    IMAGE_MAGIC_OFFSET = 0x38,
    LAST_PORT = 65535,
    LONGEST_TIMEOUT = 1000000000,
};

/* One instruction a nanosecond, as QEMU counts time. */
static const char *const pace[] = {"cpu*.clock=1G", "cpu*.ipc=1", "cpu*.branch-penalty=0",
                                   "cpu*.exception-penalty=0"};

static bool has_magic(GBytes *file, size_t offset, const char *magic)
{
    const void *bytes = g_bytes_get_region(file, 1, offset, strlen(magic));
    return bytes && memcmp(bytes, magic, strlen(magic)) == 0;
}

static bool check_kernel(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        return fail(error, "--kernel %s: there is no such file; give arch/arm64/boot/Image", path);
    }
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, false, error);
    g_autoptr(GBytes) file = mapped ? g_mapped_file_get_bytes(mapped) : NULL;

    /* Plain, gzipped, or inside an EFI decompressor. */
    return file &&
           (has_magic(file, IMAGE_MAGIC_OFFSET, "ARMd") || has_magic(file, 0, "\x1F\x8B") ||
            has_magic(file, 4, "zimg") ||
            fail(error, "--kernel %s: it is no arm64 kernel image; give arch/arm64/boot/Image",
                 path));
}

bool preparation_check(const struct boot_request *request, GError **error)
{
    if (request->level != 1 && request->level != 2) {
        return fail(error, "--el %d: the kernel runs at 1 or 2", request->level);
    }
    if (request->no_vhe && request->level != 2) {
        return fail(error, "--no-vhe is a way to run at EL2; add --el 2");
    }
    if (request->seed < 0) {
        return fail(error, "--seed %d: give a number from 0", request->seed);
    }
    if (request->gdb_port < 0 || request->gdb_port > LAST_PORT) {
        return fail(error, "--gdb %d: give a TCP port, such as 1234", request->gdb_port);
    }
    if (!(request->timeout >= 0 && request->timeout <= LONGEST_TIMEOUT)) {
        return fail(error, "--timeout %g: give a number of seconds, or 0 for none",
                    request->timeout);
    }
    if (request->share && !g_file_test(request->share, G_FILE_TEST_IS_DIR)) {
        return fail(error, "--share %s: there is no such folder", request->share);
    }
    if (!g_regex_match_simple("^[a-z][a-z-]*$", request->suite, G_REGEX_RAW, 0)) {
        return fail(error, "--suite %s: give the name of a Debian release, such as forky",
                    request->suite);
    }
    return !request->kernel || check_kernel(request->kernel, error);
}

struct description *preparation_load_platform(const struct boot_request *request, GError **error)
{
    AUTO(description) description = description_load(request->platform, request->cpus, NULL, error);
    size_t cpus = description ? description_count(description, CSSIM_KIND_CPU) : 0;

    if (description && (cpus == 0 || cpus > DESCRIPTION_MOST_CPUS)) {
        (void)fail(error, "%s has %zu CPUs, and boot takes 1 to %d; use --cpus", request->platform,
                   cpus, DESCRIPTION_MOST_CPUS);
        return NULL;
    }
    for (size_t i = 0; description && i < G_N_ELEMENTS(pace); i++) {
        settings_apply(description, pace[i], NULL);
    }
    if (!description) {
        return NULL;
    }
    const struct cssim_node_config paced = *description_node(description, 0);
    if (!settings_apply_all(description, request->settings, error)) {
        return NULL;
    }
    for (size_t cpu = 0; cpu < cpus; cpu++) {
        if (memcmp(description_node(description, cpu)->settings, paced.settings,
                   sizeof(paced.settings)) != 0) {
            (void)fail(error, "in a boot every CPU runs one instruction a nanosecond; to give the "
                              "trace less time, lower bus.clock");
            return NULL;
        }
    }
    guest_tree_place(description);
    return g_steal_pointer(&description);
}
