#include "verify/jobs.h"

#include "support/child.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* How far jobs may run ahead of a slow one. Each holds a file open. */
    WINDOW = 256
};

struct job {
    pid_t pid; /* 0 once it has ended */
    int file;
    int wait_status;
};

static bool start(const struct jobs *jobs, guint index, struct job *job, GError **error)
{
    (void)fflush(NULL);
    job->file = memfd_create("result", MFD_CLOEXEC);
    job->pid = job->file < 0 ? -1 : fork();
    if (job->pid == 0) {
        GString *out = g_string_new(NULL);
        child_prepare(NULL);
        jobs->work(jobs->context, index, out);
        _exit(write(job->file, out->str, out->len) == (ssize_t)out->len ? 0 : STATUS_ERROR);
    }
    if (job->pid < 0) {
        (void)fail(error, "cannot start a process: %s; try a smaller -j", g_strerror(errno));
        close(job->file);
    }
    return job->pid > 0;
}

static void prepare(const struct jobs *jobs, guint index)
{
    if (jobs->prepare && index < jobs->count) {
        jobs->prepare(jobs->context, index);
    }
}

static bool hand_over(const struct jobs *jobs, guint index, const struct job *job)
{
    g_autoptr(GString) result =
        g_string_set_size(g_string_new(NULL), (gsize)lseek(job->file, 0, SEEK_END));

    if (job->wait_status == 0 &&
        pread(job->file, result->str, result->len, 0) == (ssize_t)result->len) {
        return jobs->take(jobs->context, index, result, NULL);
    }
    g_autofree char *death =
        WIFSIGNALED(job->wait_status)
            ? g_strdup_printf("cssim died: %s", strsignal(WTERMSIG(job->wait_status)))
            : g_strdup_printf("cssim died with status %d", WEXITSTATUS(job->wait_status));
    return jobs->take(jobs->context, index, NULL, death);
}

/* Returns how many jobs have ended: 1, or 0 for a process that is none of them. */
static guint wait_for_one(struct job *window, guint taken, guint started)
{
    int wait_status;
    pid_t pid = wait(&wait_status);

    for (guint i = taken; i < started; i++) {
        if (window[i % WINDOW].pid == pid) {
            window[i % WINDOW].pid = 0;
            window[i % WINDOW].wait_status = wait_status;
            return 1;
        }
    }
    return 0;
}

bool jobs_run(const struct jobs *jobs, GError **error)
{
    struct job window[WINDOW] = {0};
    guint started = 0;
    guint taken = 0;
    guint running = 0;
    bool has_failed = false;

    /* Where it is ignored, there would be no status to wait for. */
    (void)signal(SIGCHLD, SIG_DFL);
    prepare(jobs, 0);
    for (bool goes_on = true; goes_on && !has_failed && taken < jobs->count;) {
        if (started < jobs->count && running < jobs->at_once && started - taken < WINDOW) {
            has_failed = !start(jobs, started, &window[started % WINDOW], error);
            started += !has_failed;
            running += !has_failed;
            prepare(jobs, started);
        } else if (window[taken % WINDOW].pid == 0) {
            goes_on = hand_over(jobs, taken, &window[taken % WINDOW]);
            close(window[taken++ % WINDOW].file);
        } else {
            running -= wait_for_one(window, taken, started);
        }
    }
    for (; taken < started; taken++) {
        const struct job *job = &window[taken % WINDOW];
        if (job->pid > 0) {
            kill(job->pid, SIGKILL);
            waitpid(job->pid, NULL, 0);
        }
        close(job->file);
    }
    return !has_failed;
}
