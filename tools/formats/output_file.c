#include "formats/output_file.h"

#include "formats/draft.h"

#include <errno.h>
#include <glib/gstdio.h>

static void output_file_free(struct output_file *file)
{
    int reason = errno;

    g_clear_pointer(&file->draft, draft_free);
    g_free(file->place);
    g_free(file);
    errno = reason;
}

struct output_file *output_file_open(const char *path)
{
    struct output_file *file = g_new0(struct output_file, 1);
    GStatBuf earlier;
    bool exists = g_lstat(path, &earlier) == 0;

    file->place = g_strdup(path);
    if (exists && !S_ISREG(earlier.st_mode)) {
        file->stream = fopen(path, "we");
    } else if ((file->draft = draft_new(path, false)) &&
               (!exists || g_chmod(file->draft->path, earlier.st_mode & 0777) == 0)) {
        file->stream = fopen(file->draft->path, "we");
    }
    if (!file->stream) {
        g_clear_pointer(&file, output_file_free);
    }
    return file;
}

bool output_file_close(struct output_file *file)
{
    bool is_whole = !ferror(file->stream);

    is_whole = fclose(file->stream) == 0 && is_whole &&
               (!file->draft || rename(file->draft->path, file->place) == 0);
    output_file_free(file);
    return is_whole;
}

void output_file_discard(struct output_file *file)
{
    (void)fclose(file->stream);
    output_file_free(file);
}

bool output_file_put(const char *path, const char *text)
{
    struct output_file *file = output_file_open(path);

    if (file) {
        (void)fputs(text, file->stream);
    }
    return file && output_file_close(file);
}
