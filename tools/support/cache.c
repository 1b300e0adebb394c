#include "support/cache.h"

#include <string.h>

char *cache_qemu(GError **error)
{
    const char *chosen = g_getenv("CSSIM_CACHE");
    g_autofree char *cache = chosen && *chosen
                                 ? g_canonicalize_filename(chosen, NULL)
                                 : g_build_filename(g_get_user_cache_dir(), "cssim", NULL);
    g_autofree char *folder = g_build_filename(cache, "qemu", CSSIM_QEMU_BUILD_ID, NULL);
    const char *command[] = {CSSIM_SETUP_FOLDER "/qemu", NULL};
    int status = 0;

    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                     NULL, &status, NULL);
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
