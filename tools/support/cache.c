#include "support/cache.h"

#include <string.h>

char *cache_qemu(enum qemu_target target, GError **error)
{
    const char *name = target == QEMU_USER ? "user" : "system";
    const char *chosen = g_getenv("CSSIM_CACHE");
    g_autofree char *cache = chosen && *chosen
                                 ? g_canonicalize_filename(chosen, NULL)
                                 : g_build_filename(g_get_user_cache_dir(), "cssim", NULL);
    g_autofree char *folder = g_strdup_printf(
        "%s/qemu-%s/%s", cache, name, target == QEMU_USER ? CSSIM_QEMU_USER_ID : CSSIM_QEMU_SYSTEM_ID);
    const char *command[] = {CSSIM_SETUP_FOLDER "/qemu", name, NULL};

    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                     NULL, NULL, NULL);
    }
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        (void)fail(error, "there is no QEMU build in %s; run tools/quickstart", folder);
        return NULL;
    }
    return g_steal_pointer(&folder);
}

char *cache_qemu_version(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "VERSION", NULL);
    char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : g_strdup("unknown");
}
