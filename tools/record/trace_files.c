#include "record/trace_files.h"

#include "formats/frames.h"

static void free_file(void *data)
{
    struct trace_file *file = data;

    run_directory_close(file->files->run, &file->file, NULL);
    g_free(file);
}

struct trace_files *trace_files_new(const struct run_directory *run, struct perf_writer *perf)
{
    struct trace_files *files = g_new(struct trace_files, 1);

    *files = (struct trace_files){run, perf, g_ptr_array_new_with_free_func(free_file)};
    return files;
}

static bool write_both(void *context, const void *data, size_t size, GError **error)
{
    struct trace_file *file = context;

    return run_directory_write(file->files->run, file->file, data, size, error) &&
           (!file->files->perf || perf_writer_trace(file->files->perf, data, size, error));
}

struct trace_file *trace_files_add(struct trace_files *files, const struct trace_source *source,
                                   GError **error)
{
    g_autofree char *path = snapshot_buffer_path(source->buffer);
    struct trace_file *file = g_new(struct trace_file, 1);

    *file = (struct trace_file){files, *source, run_directory_create(files->run, path, error)};
    g_ptr_array_add(files->buffers, file);
    if (file->file && !files->background) {
        files->background = background_writer_new(write_both, file);
    }
    return file->file ? file : NULL;
}

void trace_file_append(struct trace_file *file, const void *data, size_t size)
{
    struct trace_files *files = file->files;

    if (file == files->buffers->pdata[0]) {
        background_writer_append(files->background, data, size);
    } else if (!files->failure) {
        run_directory_write(files->run, file->file, data, size, &files->failure);
    }
    file->size += size;
}

/*
 * perf drops what OpenCSD still holds when its queue fills in a record's last frame. So a record
 * takes in the first frame of the next too, which on ETMv4 and ETE is no more than a sync.
 */
static void write_held_record(struct trace_file *file)
{
    const struct trace_source *source = &file->first_source;
    bool overlaps = !source->is_raw && !source_is_armv7(source) &&
                    file->size - file->fragment_start >= FRAME_BYTES;

    if (file->held_size > 0) {
        perf_writer_aux(file->files->perf, source, file->fragment_start - file->held_size,
                        file->held_size + (overlaps ? FRAME_BYTES : 0), file->held_is_truncated);
    }
    file->held_size = 0;
}

void trace_file_end_fragment(struct trace_file *file, bool truncated)
{
    if (file->files->perf && file->size > file->fragment_start) {
        write_held_record(file);
        file->held_size = file->size - file->fragment_start;
        file->held_is_truncated = truncated;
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
    for (guint i = 0; i < files->buffers->len; i++) {
        write_held_record(files->buffers->pdata[i]);
    }
    bool written = trace_files_check(files, error) &&
                   (!files->background ||
                    background_writer_finish(g_steal_pointer(&files->background), error));

    for (guint i = 0; written && i < files->buffers->len; i++) {
        struct trace_file *file = files->buffers->pdata[i];
        written = (i == 0 || !files->perf ||
                   perf_writer_add_queue(files->perf, &file->first_source, file->file, file->size,
                                         error)) &&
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
