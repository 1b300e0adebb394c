#include "record/trace_files.h"

static void free_file(void *data)
{
    struct trace_file *file = data;

    run_directory_close(file->files->run, &file->file, NULL);
    g_async_queue_unref(file->ends);
    g_free(file);
}

struct trace_files *trace_files_new(const struct run_directory *run, struct perf_writer *perf)
{
    struct trace_files *files = g_new(struct trace_files, 1);

    *files = (struct trace_files){run, perf, g_ptr_array_new_with_free_func(free_file)};
    return files;
}

static bool write_for_perf(struct trace_file *file, const uint8_t *data, size_t size,
                           GError **error)
{
    const uint64_t end = file->written + size;

    for (void *next; (next = g_async_queue_try_pop(file->ends));) {
        if (GPOINTER_TO_SIZE(next) > end) {
            g_async_queue_push_front(file->ends, next);
            break;
        }
        const size_t part = GPOINTER_TO_SIZE(next) - file->written;
        if (!perf_queue_write(file->queue, data, part, error) ||
            !perf_queue_pad(file->queue, error)) {
            return false;
        }
        data += part;
        file->written += part;
    }
    size = end - file->written;
    file->written = end;
    return perf_queue_write(file->queue, data, size, error);
}

static bool write_both(void *context, const void *data, size_t size, GError **error)
{
    struct trace_file *file = context;

    return run_directory_write(file->files->run, file->file, data, size, error) &&
           (!file->queue || write_for_perf(file, data, size, error));
}

struct trace_file *trace_files_add(struct trace_files *files, const struct trace_source *source,
                                   GError **error)
{
    g_autofree char *path = snapshot_buffer_path(source->buffer);
    struct trace_file *file = g_new(struct trace_file, 1);

    *file = (struct trace_file){files, *source, run_directory_create(files->run, path, error),
                                .ends = g_async_queue_new()};
    g_ptr_array_add(files->buffers, file);
    if (!file->file ||
        (files->perf && !(file->queue = perf_writer_add_queue(files->perf, source, error)))) {
        return NULL;
    }
    if (!files->background) {
        files->background = background_writer_new(write_both, file);
    }
    return file;
}

void trace_file_append(struct trace_file *file, const void *data, size_t size)
{
    struct trace_files *files = file->files;

    if (file == files->buffers->pdata[0]) {
        background_writer_append(files->background, data, size);
    } else if (!files->failure) {
        write_both(file, data, size, &files->failure);
    }
    file->size += size;
}

void trace_file_end_fragment(struct trace_file *file, bool truncated)
{
    if (file->queue && file->size > file->fragment_start) {
        perf_queue_record(file->queue, file->size - file->fragment_start, truncated);
        g_async_queue_push(file->ends, GSIZE_TO_POINTER(file->size));
        file->fragment_start = file->size;
    }
}

bool trace_files_check(struct trace_files *files, GError **error)
{
    if (files->failure) {
        g_propagate_error(error, g_error_copy(files->failure));
        return false;
    }
    return !files->background || background_writer_check(files->background, error);
}

bool trace_files_finish(struct trace_files *files, GError **error)
{
    bool written = trace_files_check(files, error) &&
                   (!files->background ||
                    background_writer_finish(g_steal_pointer(&files->background), error));

    for (guint i = 0; written && i < files->buffers->len; i++) {
        struct trace_file *file = files->buffers->pdata[i];
        written = (!file->queue || write_for_perf(file, (const uint8_t *)"", 0, error)) &&
                  run_directory_close(files->run, &file->file, error);
    }
    return written && (!files->perf || perf_writer_finish(files->perf, error));
}

void trace_files_free(struct trace_files *files)
{
    if (files->background) {
        background_writer_finish(files->background, NULL);
    }
    g_ptr_array_unref(files->buffers);
    g_clear_error(&files->failure);
    g_clear_pointer(&files->perf, perf_writer_free);
    g_free(files);
}
