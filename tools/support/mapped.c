#include "support/mapped.h"

#include <sys/mman.h>

enum {
    RESIDENT_BYTES = 2 << 20
};

static GMutex lock;
static GQueue files;
static size_t progress;

static void forget(void *link)
{
    g_mutex_lock(&lock);
    g_mapped_file_unref(((GList *)link)->data);
    g_queue_delete_link(&files, link);
    g_mutex_unlock(&lock);
}

GBytes *mapped_bytes(GMappedFile *file)
{
    g_mutex_lock(&lock);
    g_queue_push_tail(&files, g_mapped_file_ref(file));
    GList *link = files.tail;
    g_mutex_unlock(&lock);
    return g_bytes_new_with_free_func(g_mapped_file_get_contents(file),
                                      g_mapped_file_get_length(file), forget, link);
}

void mapped_note_progress(size_t bytes)
{
    g_mutex_lock(&lock);
    progress += bytes;
    if (progress >= RESIDENT_BYTES) {
        progress = 0;
        for (const GList *link = files.head; link; link = link->next) {
            madvise(g_mapped_file_get_contents(link->data), g_mapped_file_get_length(link->data),
                    MADV_DONTNEED);
        }
    }
    g_mutex_unlock(&lock);
}
