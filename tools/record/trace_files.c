#include "record/trace_files.h"

static bool write_both(void *context, const void *data, size_t size, GError **error)
{
    struct trace_files *files = context;

    return run_directory_write(files->run, files->snapshot_trace, data, size, error) &&
           perf_writer_trace(files->perf, data, size, error);
}

struct trace_files *trace_files_new(const struct run_directory *run, struct perf_writer *perf,
                                    GError **error)
{
    struct trace_files *files = g_new0(struct trace_files, 1);

    files->run = run;
    files->perf = perf;
    if (!(files->snapshot_trace = run_directory_create(run, SNAPSHOT_TRACE, error))) {
        trace_files_free(files);
        return NULL;
    }
    files->background = background_writer_new(write_both, files);
    return files;
}

void trace_files_append(struct trace_files *files, const void *data, size_t size)
{
    background_writer_append(files->background, data, size);
    files->size += size;
}

void trace_files_end_fragment(struct trace_files *files, bool truncated)
{
    if (files->size > files->fragment_start) {
        perf_writer_aux(files->perf, files->fragment_start, files->size - files->fragment_start,
                        truncated);
        files->fragment_start = files->size;
    }
}

bool trace_files_finish(struct trace_files *files, GError **error)
{
    return background_writer_finish(g_steal_pointer(&files->background), error) &&
           run_directory_close(files->run, &files->snapshot_trace, error) &&
           perf_writer_finish(files->perf, error);
}

void trace_files_free(struct trace_files *files)
{
    if (files->background) {
        background_writer_finish(files->background, NULL);
    }
    run_directory_close(files->run, &files->snapshot_trace, NULL);
    perf_writer_free(files->perf);
    g_free(files);
}
