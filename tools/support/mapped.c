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
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);

    g_mapped_file_unref(((GList *)link)->data);
    g_queue_delete_link(&files, link);
}

GBytes *mapped_bytes(GMappedFile *file)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);

    g_queue_push_tail(&files, g_mapped_file_ref(file));
    return g_bytes_new_with_free_func(g_mapped_file_get_contents(file),
                                      g_mapped_file_get_length(file), forget, files.tail);
}

void mapped_note_progress(size_t bytes)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);

    progress += bytes;
    if (progress < RESIDENT_BYTES) {
        return;
    }
    progress = 0;
    for (const GList *link = files.head; link; link = link->next) {
        madvise(g_mapped_file_get_contents(link->data), g_mapped_file_get_length(link->data),
                MADV_DONTNEED);
    }
}
