/*
 * GLib orders threads with futexes, which TSan cannot see. The linker sends the program's calls
 * through these, which tell it.
 */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
 * readability-identifier-naming) */
#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name

WRAPPED(g_async_queue_push);
WRAPPED(g_async_queue_push_front);
WRAPPED(g_async_queue_pop);
WRAPPED(g_mutex_lock);
WRAPPED(g_mutex_unlock);
WRAPPED(g_thread_pool_new);
WRAPPED(g_thread_pool_push);
WRAPPED(g_thread_pool_free);

void __wrap_g_async_queue_push(GAsyncQueue *queue, void *item)
{
    __tsan_release(item);
    __real_g_async_queue_push(queue, item);
}

void __wrap_g_async_queue_push_front(GAsyncQueue *queue, void *item)
{
    __tsan_release(item);
    __real_g_async_queue_push_front(queue, item);
}

void *__wrap_g_async_queue_pop(GAsyncQueue *queue)
{
    void *item = __real_g_async_queue_pop(queue);

    __tsan_acquire(item);
    return item;
}

void __wrap_g_mutex_lock(GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

void __wrap_g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

struct pool_work {
    GFunc run;
    void *context;
};

static void run_task(void *task, void *context)
{
    struct pool_work *work = context;

    __tsan_acquire(task);
    work->run(task, work->context);
    __tsan_release(work);
}

GThreadPool *__wrap_g_thread_pool_new(GFunc run, void *context, int threads, gboolean is_exclusive,
                                      GError **error)
{
    struct pool_work *work = g_new(struct pool_work, 1);

    *work = (struct pool_work){run, context};
    return __real_g_thread_pool_new(run_task, work, threads, is_exclusive, error);
}

gboolean __wrap_g_thread_pool_push(GThreadPool *pool, void *task, GError **error)
{
    __tsan_release(task);
    return __real_g_thread_pool_push(pool, task, error);
}

void __wrap_g_thread_pool_free(GThreadPool *pool, gboolean is_immediate, gboolean waits)
{
    struct pool_work *work = pool->user_data;

    __real_g_thread_pool_free(pool, is_immediate, waits);
    __tsan_acquire(work);
    g_free(work);
}

const char *__tsan_default_options(void);

const char *__tsan_default_options(void)
{
    return "ignore_noninstrumented_modules=1:halt_on_error=1";
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
 * readability-identifier-naming) */
