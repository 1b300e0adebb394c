#include "support/input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static GBytes *cannot_read(const char *name, GError **error)
{
    (void)fail(error, "cannot read %s: %s", name, g_strerror(errno));
    return NULL;
}

GBytes *input_read_descriptor(int descriptor, const char *name, size_t most, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char piece[64 << 10];

    for (ssize_t size = 1; size > 0 && text->len <= most;) {
        if ((size = read(descriptor, piece, sizeof(piece))) < 0) {
            return cannot_read(name, error);
        }
        g_string_append_len(text, piece, size);
    }
    return g_string_free_to_bytes(g_steal_pointer(&text));
}

GBytes *input_read(const char *path, size_t most, GError **error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0) {
        return cannot_read(path, error);
    }
    GBytes *bytes = input_read_descriptor(descriptor, path, most, error);
    close(descriptor);
    return bytes;
}
