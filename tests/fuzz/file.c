#include "targets.h"

#include <string.h>
#include <zstd.h>

/* The program's own, renamed by the build. */
int cssim_main(int argc, char **argv);

/* Changes to compressed bytes would get no further than the decompressor. */
static GBytes *content_for(const char *path, const uint8_t *data, size_t size)
{
    if (!g_str_has_suffix(path, ".zst")) {
        return g_bytes_new(data, size);
    }
    size_t room = ZSTD_compressBound(size);
    void *packed = g_malloc(room);
    return g_bytes_new_take(packed, ZSTD_compress(packed, room, data, size, 1));
}

void fuzz_file(char **arguments, const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) content = content_for(*arguments, data, size);
    const char *bytes = g_bytes_get_data(content, &size);

    g_assert_true(g_file_set_contents_full(*arguments, bytes ? bytes : "", (gssize)size,
                                           G_FILE_SET_CONTENTS_NONE, 0644, NULL));
    for (char **next = arguments; *next;) {
        g_autoptr(GPtrArray) command = g_ptr_array_new();
        g_ptr_array_add(command, "cssim");
        for (next++; *next && strcmp(*next, "+") != 0; next++) {
            g_ptr_array_add(command, *next);
        }
        g_ptr_array_add(command, NULL);
        cssim_main((int)command->len - 1, (char **)command->pdata);
    }
}
