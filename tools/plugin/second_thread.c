#include "plugin/second_thread.h"

#include <glib.h>

enum {
    POLLING_MICROSECONDS = 1000
};

struct task {
    second_thread_job *job;
    void *data;
};

/* Each thread sends the other a task, or sends back the one that it was sent, once that is done. */
struct second_thread {
    GAsyncQueue *to_first;
    GAsyncQueue *to_second;
    struct task task;
    bool is_busy;
};

/* Polls at first: in a virtual machine, waking an idle core can cost more than a job saves. */
static struct task *receive(GAsyncQueue *queue)
{
    const gint64 end = g_get_monotonic_time() + POLLING_MICROSECONDS;

    while (g_async_queue_length(queue) <= 0 && g_get_monotonic_time() < end) {
        g_thread_yield();
    }
    return g_async_queue_pop(queue);
}

/* Does the tasks that come in, until `awaited` comes back. */
static void serve(GAsyncQueue *in, GAsyncQueue *out, const struct task *awaited)
{
    for (struct task *task; (task = receive(in)) != awaited;) {
        task->job(task->data);
        g_async_queue_push(out, task);
    }
}

static void *serve_for_ever(void *data)
{
    const struct second_thread *thread = data;

    serve(thread->to_second, thread->to_first, NULL);
    return NULL;
}

struct second_thread *second_thread_new(void)
{
    struct second_thread *thread = g_new(struct second_thread, 1);

    *thread = (struct second_thread){g_async_queue_new(), g_async_queue_new()};
    g_thread_unref(g_thread_new("models", serve_for_ever, thread));
    return thread;
}

bool second_thread_is_busy(const struct second_thread *thread)
{
    return thread->is_busy;
}

void second_thread_start(struct second_thread *thread, second_thread_job *job, void *data)
{
    thread->task = (struct task){job, data};
    thread->is_busy = true;
    g_async_queue_push(thread->to_second, &thread->task);
}

void second_thread_wait(struct second_thread *thread)
{
    if (thread->is_busy) {
        serve(thread->to_first, thread->to_second, &thread->task);
        thread->is_busy = false;
    }
}

void second_thread_ask(struct second_thread *thread, second_thread_job *job, void *data)
{
    struct task task = {job, data};

    g_async_queue_push(thread->to_first, &task);
    serve(thread->to_second, thread->to_first, &task);
}
