/* The replayer's own header is not C++. */
#include "recorded_run.h"

#include "record/replayer.h"

struct replayer *recorded_run_open(const char *path, char *output, char **settings,
                                   const struct machine_host *host)
{
    g_autoptr(GError) error = NULL;
    struct replayer *run = replayer_new(
        path, &(struct trace_request){.output = output, .settings = settings, .host = host},
        &error);

    if (!run) {
        say("%s", error->message);
    }
    return run;
}

bool recorded_run_play(struct replayer *run)
{
    g_autoptr(GError) error = NULL;

    if (!replayer_run(run, &error)) {
        say("%s", error->message);
    }
    return error == NULL;
}

struct cssim_platform_config recorded_run_config(const struct replayer *run)
{
    return description_config(replayer_description(run));
}

void recorded_run_close(struct replayer *run)
{
    replayer_free(run);
}
