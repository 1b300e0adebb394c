#include "support/cache.h"

#include "support/own_files.h"

#include <string.h>

char *cache_qemu(enum qemu_target target, GError **error)
{
    static const char *const names[] = {"user", "armhf", "system"};
    const char *name = names[target];
    const char *chosen = g_getenv("CSSIM_CACHE");
    g_autofree char *cache = chosen && *chosen
                                 ? g_canonicalize_filename(chosen, NULL)
                                 : g_build_filename(g_get_user_cache_dir(), "cssim", NULL);
    g_autofree char *folder =
        g_strdup_printf("%s/qemu-%s/%s", cache, name,
                        target == QEMU_SYSTEM ? CSSIM_QEMU_SYSTEM_ID : CSSIM_QEMU_USER_ID);
    g_autofree char *script = own_file("tools/setup/qemu");
    const char *command[] = {script, name, NULL};

    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                     NULL, NULL, NULL);
    }
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        g_autofree char *packages = own_file("tools/setup/packages");
        (void)fail(error, "there is no QEMU build in %s; '%s run' installs what one needs", folder,
                   packages);
        return NULL;
    }
    return g_steal_pointer(&folder);
}

char *cache_guest(const struct architecture *architecture, const char *suite,
                  char *const *package_lists, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *script = own_file("tools/setup/guest");
    g_autofree char *folder = NULL;
    int status;

    g_strv_builder_add_many(builder, script, architecture == &architecture_armhf ? "--armhf" : NULL,
                            NULL);
    g_strv_builder_add(builder, suite);
    for (; package_lists && *package_lists; package_lists++) {
        g_auto(GStrv) names = g_strsplit_set(*package_lists, ", ", -1);
        for (char **name = names; *name; name++) {
            if (!g_regex_match_simple("^([a-z0-9][a-z0-9+.-]+)?$", *name, G_REGEX_RAW, 0)) {
                (void)fail(error, "--packages: '%s' is not the name of a Debian package", *name);
                return NULL;
            }
            g_strv_builder_add_many(builder, **name ? *name : NULL, NULL);
        }
    }
    g_auto(GStrv) command = g_strv_builder_end(builder);
    if (!g_spawn_sync(NULL, command, NULL, 0, NULL, NULL, &folder, NULL, &status, error)) {
        return NULL;
    }
    if (status != 0) {
        (void)fail(error, "the guest could not be made");
        return NULL;
    }
    return g_strchomp(g_steal_pointer(&folder));
}

char *cache_qemu_version(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "VERSION", NULL);
    char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : g_strdup("unknown");
}
